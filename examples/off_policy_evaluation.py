"""Off-policy evaluation: several policies' win rates from one dataset of Dungeon Dice, against their exact ones.

Each estimator runs on separate parts of the dataset, of growing size. The picture goes to off-policy.png.
"""

import numpy as np
from matplotlib.figure import Figure

import dungeon_agents

GAME = "dungeon-dice"
RULES = {"goal": 2}
AGAINST = "heuristic"
BEHAVIOUR = "noisy:0.4:heuristic"
TARGETS = ("optimal", "heuristic", "noisy:0.2:optimal", "random")
SIZES = (100, 300, 1000, 3000, 10_000)
MOST_PARTS = 30


def steps_of(data, target):
    """What the estimators need of each row, as one array of records. A win pays 1, and a loss 0."""
    player = dungeon_agents.load(f"noisy:0:{target}", GAME, **RULES)  # with no noise, it tells the player's own choice
    rows = np.arange(len(data["actions"]))
    probabilities = player.probabilities(data["observations"], data["masks"])[rows, data["actions"]]
    is_last = data["terminated"] | data["truncated"]
    as_bytes = data["observations"].view(f"V{data['observations'][0].nbytes}").ravel()
    _, positions = np.unique(as_bytes, return_inverse=True)
    _, moves = np.unique(positions * data["masks"].shape[1] + data["actions"], return_inverse=True)
    columns = {
        "episode": data["episodes"],
        "time": rows - np.searchsorted(data["episodes"], data["episodes"]),
        "position": positions,
        "move": moves,
        "reward": np.where(is_last, (data["rewards"].astype(float) + 1) / 2, 0),
        "target": probabilities,
        "ratio": probabilities / data["probabilities"][rows, data["actions"]],
        "is_last": is_last,
    }
    return np.rec.fromarrays(list(columns.values()), names=list(columns)).view(np.ndarray)


def by_episode(steps, column, padding):
    """A row for each episode, and a column for each time."""
    episodes = np.cumsum(steps["time"] == 0) - 1
    table = np.full((episodes[-1] + 1, steps["time"].max() + 1), float(padding))
    table[episodes, steps["time"]] = column
    return table


def weights_of(steps):
    return by_episode(steps, steps["ratio"], 1).cumprod(axis=1)


def importance_sampling(steps):
    return np.mean(weights_of(steps)[:, -1] * by_episode(steps, steps["reward"], 0).sum(axis=1))


def weighted_importance_sampling(steps):
    return importance_sampling(steps) / max(weights_of(steps)[:, -1].mean(), 1e-12)


def fit_q(steps, asked):
    """Fitted Q evaluation with a table. Gives Q and V for the rows `asked`. A move never seen gets the mean result."""
    usual = steps["reward"][steps["is_last"]].mean()
    moves, firsts, counts = np.unique(steps["move"], return_index=True, return_counts=True)
    q, v = (np.full(1 + max(steps[name].max(), asked[name].max()), usual) for name in ("move", "position"))
    for _ in range(40):
        targets = np.where(steps["is_last"], steps["reward"], v[np.roll(steps["position"], -1)])
        q[moves] = np.bincount(steps["move"], targets)[moves] / counts
        v = usual + np.bincount(steps["position"][firsts], steps["target"][firsts] * (q[moves] - usual), len(v))
    return q[asked["move"]], v[asked["position"]]


def fitted_q(steps):
    return fit_q(steps, steps[steps["time"] == 0])[1].mean()


def doubly_robust(steps):
    """The weighted kind. Each half of the episodes gets its Q from the other half, so that Q's errors cancel."""
    q, v = np.empty((2, len(steps)))
    is_even = steps["episode"] % 2 == 0
    for half in (is_even, ~is_even):
        q[half], v[half] = fit_q(steps[~half], steps[half])
    errors = np.where(steps["is_last"], steps["reward"], np.roll(v, -1)) - q
    weights = weights_of(steps)
    corrections = (weights * by_episode(steps, errors, 0)).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-12)
    return v[steps["time"] == 0].mean() + corrections.sum()


ESTIMATORS = (importance_sampling, weighted_importance_sampling, fitted_q, doubly_robust)


def errors_of(steps, truth, sizes):
    """For each estimator and size, the root mean square error over the parts."""
    errors = {}
    for size in sizes:
        starts = np.searchsorted(steps["episode"], np.arange(0, steps["episode"][-1] + 2, size)[: MOST_PARTS + 1])
        parts = np.split(steps, starts[1:])[:-1]
        for estimator in ESTIMATORS:
            squares = [(estimator(part) - truth) ** 2 for part in parts]
            errors.setdefault(estimator.__name__.replace("_", " "), []).append(np.sqrt(np.mean(squares)))
    return errors


def main(episodes=100_000, out="off-policy.png"):
    data = dungeon_agents.collect(GAME, BEHAVIOUR, AGAINST, episodes=episodes, values=False, **RULES).arrays
    figure = Figure((13, 4), layout="constrained")
    sizes = [size for size in SIZES if size <= episodes]
    results = {}
    for axes, target in zip(figure.subplots(1, len(TARGETS), sharey=True), TARGETS, strict=True):
        truth = dungeon_agents.evaluate(GAME, target, AGAINST, exact=True, **RULES).mean
        results[target] = errors_of(steps_of(data, target), truth, sizes)
        print(f"{target} wins {truth:.4f}. Errors with {', '.join(map(str, sizes))} episodes:")
        for (name, errors), marker in zip(results[target].items(), "os^D", strict=True):
            print(f"  {name:30}", *(f"{error:.4f}" for error in errors))
            axes.loglog(sizes, errors, marker=marker, label=name)
        axes.set(title=f"{target}: wins {truth:.4f}", xlabel=f"episodes of {BEHAVIOUR}")
    figure.axes[0].set_ylabel("root mean square error")
    figure.axes[0].legend()
    figure.savefig(out, dpi=100)
    return results


if __name__ == "__main__":
    main()
