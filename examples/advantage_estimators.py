"""Is my estimator right? The bias and variance of advantage estimates, against the exact advantages of Dungeon Dice.

All values are chances of winning, so a game pays 1 or 0. The picture goes to advantages.png.
"""

import numpy as np
import torch
from matplotlib.figure import Figure
from torch import nn

import dungeon_agents

GAME, PLAYER, MATCH = "dungeon-dice", "noisy:0.2:heuristic", {"against": "heuristic", "goal": 4}
LAMBDAS, GROUP_SIZES = (0, 0.2, 0.4, 0.6, 0.8, 0.9, 1), (2, 4, 8, 16, 64)
MEASURES = ("squared bias", "squared bias between the actions of a position", "variance")


def play(episodes, seed):
    data = dungeon_agents.collect(GAME, PLAYER, episodes=episodes, seed=seed, values=False, **MATCH).arrays
    data["is_last"] = data["terminated"] | data["truncated"]
    data["wins"] = (data["rewards"][data["is_last"]] + 1) / 2  # one for each episode
    return data


def learnt_critic(data, observations):
    """A small network, fitted to the results of some other games. Gives its values of `observations`."""
    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(observations.shape[1], 64), nn.Tanh(), nn.Linear(64, 1), nn.Flatten(0))
    inputs, results = torch.as_tensor(data["observations"]), torch.as_tensor(data["wins"][data["episodes"]])
    optimiser = torch.optim.Adam(network.parameters(), lr=3e-3)
    for rows in torch.randint(len(inputs), (1500, 512)):
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(network(inputs[rows]), results[rows]).backward()
        optimiser.step()
    return network(torch.as_tensor(observations)).sigmoid().detach().numpy()


def gae(data, values, lam):
    """With no discount. Each pass adds the errors that lie one step further ahead."""
    errors = np.where(data["is_last"], data["wins"][data["episodes"]], np.roll(values, -1)) - values
    estimates = errors
    for _ in range(np.bincount(data["episodes"]).max()):
        estimates = errors + lam * np.roll(estimates, -1) * ~data["is_last"]
    return estimates


def group_baseline(data, size, normalised):
    """As in GRPO: every move gets its game's result less the mean of a group of games from the same seat.

    Dividing by the group's deviation changes the unit, so the deviation of all games is multiplied back in.
    """
    wins, seats = data["wins"], data["seats"][data["is_last"]]
    advantages, deviation = np.empty(len(wins)), wins.std()
    for seat in np.unique(seats):
        games = np.flatnonzero(seats == seat)
        for group in np.array_split(games, len(games) // size):
            scale = deviation / (wins[group].std() + 1e-4) if normalised else 1
            advantages[group] = (wins[group] - wins[group].mean()) * scale
    return advantages[data["episodes"]]


def variance_within(errors, groups):
    """The mean, over the rows, of an unbiased variance within each row's group."""
    counts = np.bincount(groups)[groups]
    spread = errors - np.bincount(groups, errors)[groups] / counts
    return np.mean(spread**2 * counts / (counts - 1))


def measure(errors, positions, moves):
    """A bias that all actions of a position share is only a baseline, and does not turn the policy's gradient."""
    variance = variance_within(errors, moves)
    return np.mean(errors**2) - variance, variance_within(errors, positions) - variance, variance


def draw(results, out):
    figure = Figure((12, 7), layout="constrained")
    panels = figure.subplots(2, len(MEASURES), sharey="col")
    for name, by_setting in results.items():
        is_gae = name.startswith("GAE")
        for axes, title, line in zip(
            panels[0 if is_gae else 1], MEASURES, np.transpose([*by_setting.values()]), strict=True
        ):
            axes.plot(list(by_setting), line, marker="o" if axes.lines else "s", label=name)
            axes.set(title=title, xlabel="λ" if is_gae else "games in a group")
    for axes in panels[1]:
        axes.set_xscale("log")
        axes.set_xticks(GROUP_SIZES, map(str, GROUP_SIZES))
        axes.minorticks_off()
    for axes in panels[:, 0]:
        axes.legend()
    figure.savefig(out, dpi=100)


def main(episodes=40_000, out="advantages.png"):
    table, data = dungeon_agents.exact_values(GAME, PLAYER, **MATCH), play(episodes, seed=1)
    rows = table.rows(data["observations"])  # -1 where the rival won before the player's first move
    exact = table.action_values[rows, data["actions"]] - table.values[rows]
    _, moves, counts = np.unique(rows * 100 + data["actions"], return_inverse=True, return_counts=True)
    used = (rows >= 0) & (counts[moves] > 1)  # a variance needs a move that was made twice

    def judged(estimates):
        return measure((estimates - exact)[used], rows[used], moves[used])

    critics = {"perfect": table.values, "learnt": learnt_critic(play(2000, seed=2), table.observations)}
    results = {
        f"GAE, {name} critic": {lam: judged(gae(data, values[rows], lam)) for lam in LAMBDAS}
        for name, values in critics.items()
    }
    for name, normalised in (("group mean", False), ("group mean and deviation (GRPO)", True)):
        results[name] = {size: judged(group_baseline(data, size, normalised)) for size in GROUP_SIZES}
    print(f"From {used.sum():,} of {len(used):,} decisions: {'; '.join(MEASURES)}")
    for name, by_setting in results.items():
        for setting, numbers in by_setting.items():
            print(f"{name:32}{setting:5}", *(f"{number:z9.5f}" for number in numbers))
    draw(results, out)
    return results


if __name__ == "__main__":
    main()
