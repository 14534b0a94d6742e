"""Which estimator points along the true policy gradient, and does that predict how well it learns?

An estimator is a function from a `Batch` of games to a weight for each step. To try your own, add it to `ESTIMATORS`.
To train with it too, add its name to `RATES`. The picture goes to advantages.png. With --tune, the rates are tuned.
"""

import functools
import sys
import tomllib

import numpy as np
import torch
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from scipy import signal, stats
from torch import nn

import dungeon_agents

GAMES = 256  # in a batch
GROUP = 8
TILE_SET = tomllib.loads(dungeon_agents.tiles.generate(board="2x2", seed=0))
TASKS = {
    "dice alone": ("dungeon-dice", None, {"players": 1, "max_turns": 100}),
    "dice duel": ("dungeon-dice", "heuristic", {"players": 2, "max_turns": 200}),
    "tiles 2x2": ("mysterious-dungeons", None, {"tile_set": TILE_SET}),
}


def reinforce(batch):
    return batch.to_come


def rloo(batch):
    """Each step gets its game's return, less the mean of the group's other games."""
    others = (batch.returns.sum(axis=1, keepdims=True) - batch.returns) / (GROUP - 1)
    return batch.for_each_step(batch.returns - others)


def grpo_undivided(batch):
    return batch.for_each_step(batch.returns - batch.returns.mean(axis=1, keepdims=True))


def grpo(batch):
    deviations = batch.returns.std(axis=1, keepdims=True)
    return grpo_undivided(batch) / batch.for_each_step(deviations + 1e-4)


def step_groups(batch):
    """Adds to `grpo_undivided` how a step did beside the group's steps from the same position."""
    _, alike = np.unique(batch.rows * GAMES + batch.episodes // GROUP, return_inverse=True)
    means = np.bincount(alike, batch.to_come) / np.bincount(alike)
    return grpo_undivided(batch) + batch.to_come - means[alike]


def gae(batch, critic, lam):
    values = batch.learned_values if critic == "learned" else batch.truth.values[batch.rows]
    next_values = np.where(batch.is_last, 0, np.roll(values, -1))
    return batch.discounted_sums(batch.rewards + next_values - values, lam)


def exact_advantages(batch):
    """Only the positions and the actions are sampled."""
    return batch.truth.advantages[batch.rows, batch.actions]


ESTIMATORS = {}  # each name has a function, and whether its groups share their luck
for name, function in [
    ("REINFORCE", reinforce),
    ("RLOO", rloo),
    ("GRPO undivided", grpo_undivided),
    ("GRPO", grpo),
    ("step groups", step_groups),
]:
    ESTIMATORS[name] = function, False
    ESTIMATORS[f"{name}, shared luck"] = function, True
for critic in ("learned", "exact"):
    for lam in (1, 0.95, 0.8, 0.5, 0):
        ESTIMATORS[f"GAE({lam}), {critic} critic"] = functools.partial(gae, critic=critic, lam=lam), False
ESTIMATORS["exact advantages"] = exact_advantages, False

TRUE_GRADIENT = "true gradient"
RATES = {  # of Adam, for each task in turn, from --tune
    "REINFORCE": (0.025, 0.01, 0.025),
    "GRPO": (0.025, 0.004, 0.025),
    "GRPO, shared luck": (0.06, 0.025, 0.06),
    "step groups, shared luck": (0.06, 0.01, 0.025),
    "GAE(0.8), learned critic": (0.025, 0.025, 0.06),
    "exact advantages": (0.06, 0.06, 0.06),
    TRUE_GRADIENT: (0.15, 0.06, 0.06),
}


class Task:
    def __init__(self, game, against, rules):
        self.model = dungeon_agents.exact_model(game, against, **rules)
        self.collect = functools.partial(dungeon_agents.collect, game, against=against, values=False, **rules)
        features = dungeon_agents.encoding("one-hot", game, **rules)(self.model.observations)
        self.features = features.compress(features.min(axis=0) < features.max(axis=0), axis=1)  # those that vary
        self.masks = torch.as_tensor(self.model.masks)


def small_network(inputs, outputs):
    return nn.Sequential(nn.Linear(inputs, 32), nn.Tanh(), nn.Linear(32, outputs))


class Agent:
    """A policy and a critic. With `act` and `probabilities`, it is a player."""

    def __init__(self, task, seed, rate):
        torch.manual_seed(seed)
        self.task = task
        self.generator = np.random.default_rng(seed)
        self.policy = small_network(task.features.shape[1], task.masks.shape[1])
        self.optimiser = torch.optim.Adam(self.policy.parameters(), rate, maximize=True)
        self.critic = small_network(task.features.shape[1], 1)
        self.critic_optimiser = torch.optim.Adam(self.critic.parameters(), 0.02)

    def logits(self, rows, masks):
        return torch.where(masks, self.policy(torch.from_numpy(self.task.features[rows])), -1e9)

    def values_of(self, rows):
        return self.critic(torch.from_numpy(self.task.features[rows]))[:, 0]

    @torch.no_grad()
    def probabilities(self, observations, masks):
        return self.logits(self.task.model.rows(observations), torch.as_tensor(masks)).softmax(dim=1).numpy()

    def act(self, observations, masks):
        sums = self.probabilities(observations, masks).cumsum(axis=1)
        return (sums > sums[:, -1:] * self.generator.random((len(sums), 1))).argmax(axis=1)

    @functools.cached_property
    @torch.no_grad()
    def table(self):
        """The policy at every position."""
        return self.logits(slice(None), self.task.masks).softmax(dim=1).numpy()

    @functools.cached_property
    def truth(self):
        return self.task.model.evaluate(self.table)

    def gradient(self, rows, weights):
        """Of the sum of the log-probabilities of some positions' actions, each times its weight."""
        log_probabilities = self.logits(rows, self.task.masks[rows]).log_softmax(dim=1)
        weights = torch.as_tensor(weights, dtype=torch.float32)
        return torch.autograd.grad(log_probabilities, list(self.policy.parameters()), weights)

    def true_gradient(self):
        return self.gradient(slice(None), self.truth.visits[:, None] * self.table * self.truth.advantages)

    def estimated_gradient(self, batch, estimator):
        rows, places = batch.distinct_rows
        weights = np.zeros((len(rows), self.task.masks.shape[1]))
        np.add.at(weights, (places, batch.actions), estimator(batch) / GAMES)
        return self.gradient(rows, weights)

    def improve(self, gradient):
        for parameter, part in zip(self.policy.parameters(), gradient, strict=True):
            parameter.grad = part
        self.optimiser.step()
        for outdated in ("table", "truth"):
            vars(self).pop(outdated, None)

    def fit_critic(self, batch):
        targets = torch.as_tensor(batch.to_come, dtype=torch.float32)
        for steps in self.generator.integers(len(targets), size=(8, 512)):
            values = self.values_of(batch.rows[steps])
            self.critic_optimiser.zero_grad()
            nn.functional.mse_loss(values, targets[steps]).backward()
            self.critic_optimiser.step()


class Batch:
    """An agent's games. `returns` has a row for each group, and the other arrays have one for each step."""

    def __init__(self, agent, shared_luck):
        self.agent = agent
        seed = agent.generator.integers(2**63)
        data = agent.task.collect(agent, episodes=GAMES, group=GROUP, shared_luck=shared_luck, seed=seed).arrays
        rows = agent.task.model.rows(data["observations"])
        moved = rows >= 0  # a rival can win before the agent's first move
        self.rows = rows[moved]  # of the model
        self.actions = data["actions"][moved]
        self.rewards = data["rewards"][moved]
        self.episodes = data["episodes"][moved]
        self.is_last = (data["terminated"] | data["truncated"])[moved]
        self.returns = np.bincount(data["episodes"], data["rewards"]).reshape(-1, GROUP)
        self.to_come = self.discounted_sums(self.rewards, 1)
        self.distinct_rows = np.unique(self.rows, return_inverse=True)

    @property
    def truth(self):
        return self.agent.truth

    @functools.cached_property
    @torch.no_grad()
    def learned_values(self):
        return self.agent.values_of(self.rows).numpy()

    def for_each_step(self, by_game):
        return np.broadcast_to(by_game, self.returns.shape).ravel()[self.episodes]

    def discounted_sums(self, numbers, discount):
        """From each step to the end of its game: the sum to the end of the batch, less what later games add to it."""
        sums = np.append(signal.lfilter([1], [1, -discount], numbers[::-1].astype(float))[::-1], 0)
        next_games = np.searchsorted(self.episodes, self.episodes, side="right")
        return sums[:-1] - discount ** (next_games - np.arange(len(numbers))) * sums[next_games]


def with_interval(statistic, count):
    """A statistic of some batches, given by their numbers, and the ends of its 95% interval by the jackknife."""
    batches = np.arange(count)
    without_one = [statistic(np.delete(batches, left_out)) for left_out in batches]
    return statistic(batches) + np.array([0, -1.96, 1.96]) * np.std(without_one) * (count - 1) ** 0.5


def bias_in_degrees(estimates, truth):
    """The angle between the truth and the mean of some estimates, less what their noise adds to it."""
    along = estimates @ truth
    across = estimates - np.outer(along, truth)
    products = across @ across.T

    def squared_tangent(batches):
        pairs = products[np.ix_(batches, batches)]
        mean_product = (pairs.sum() - pairs.trace()) / (pairs.size - len(pairs))  # of two different batches
        return mean_product / along[batches].mean() ** 2

    return np.degrees(np.arctan(with_interval(squared_tangent, len(estimates)).clip(min=0) ** 0.5))


def judged(estimates, unbiased, truth):
    """How one estimator's gradients, a row for each batch, compare with the true one, whose length is 1.

    The errors of an `unbiased` estimator on the same batches are a control variate, which sharpens the bias.
    """
    along = estimates @ truth
    cosines = along / np.linalg.norm(estimates, axis=1)
    deviations = estimates - estimates.mean(axis=0)
    squares = (deviations**2).sum(axis=1) * len(estimates) / (len(estimates) - 1)
    errors = unbiased - truth
    shared_noise = errors * (deviations * errors).sum() / ((errors - errors.mean(axis=0)) ** 2).sum()
    count = len(estimates)
    return {
        "cosine": with_interval(lambda batches: cosines[batches].mean(), count),
        "bias in degrees": bias_in_degrees(estimates - shared_noise, truth),
        "length": with_interval(lambda batches: along[batches].mean(), count),
        "variance": with_interval(lambda batches: squares[batches].mean() / along[batches].mean() ** 2, count),
    }


def measure(agent, batches):
    """Judges each estimator at the agent's policy. The critic has seen 20 other batches."""
    for _ in range(20):
        agent.fit_critic(Batch(agent, shared_luck=False))
    truth = flat(agent.true_gradient())
    length = np.linalg.norm(truth)
    estimates = {name: np.empty((batches, len(truth))) for name in ESTIMATORS}
    for number in range(batches):
        by_luck = {shared_luck: Batch(agent, shared_luck) for shared_luck in (False, True)}
        for name, (estimator, shared_luck) in ESTIMATORS.items():
            estimates[name][number] = flat(agent.estimated_gradient(by_luck[shared_luck], estimator)) / length
    unbiased = {False: estimates["RLOO"], True: estimates["RLOO, shared luck"]}
    return {
        name: judged(estimates[name], unbiased[shared_luck], truth / length)
        for name, (_, shared_luck) in ESTIMATORS.items()
    }


def flat(gradient):
    return torch.cat([part.ravel() for part in gradient]).double().numpy()


def late_agent(task):
    """It has followed the true gradient until a quarter of its first regret was left."""
    agent = Agent(task, seed=0, rate=0.01)
    enough = agent.truth.regret / 4
    while agent.truth.regret > enough:
        agent.improve(agent.true_gradient())
    return agent


def train(task, name, rate, seed, updates):
    """The exact regret at the start, and after each fifth of the updates."""
    agent = Agent(task, seed, rate)
    regrets = [agent.truth.regret]
    for update in range(1, updates + 1):
        if name == TRUE_GRADIENT:
            agent.improve(agent.true_gradient())
        else:
            estimator, shared_luck = ESTIMATORS[name]
            batch = Batch(agent, shared_luck)
            agent.improve(agent.estimated_gradient(batch, estimator))
            if "learned_values" in vars(batch):  # the estimator has read them
                agent.fit_critic(batch)
        if update % (updates // 5) == 0:
            regrets.append(agent.truth.regret)
    return regrets


def tune(tasks=tuple(TASKS), updates=30, rates=(0.004, 0.01, 0.025, 0.06, 0.15), seeds=(101, 102)):
    """Prints the final regret at each rate, on seeds that `main` does not use."""
    for title in tasks:
        task = Task(*TASKS[title])
        for name in RATES:
            regrets = [np.mean([train(task, name, rate, seed, updates)[-1] for seed in seeds]) for rate in rates]
            print(f"{title}, {name}: {rates[np.argmin(regrets)]} is best.", *np.round(regrets, 3), flush=True)


def print_measures(title, measures):
    print(f"\n{title:28}", *(f"{heading:24}" for heading in measures["GRPO"]))
    for name, row in measures.items():
        print(
            f"{name:28}",
            *("{:z.3g} ({:z.3g} to {:z.3g})".format(*numbers.round(4)).ljust(24) for numbers in row.values()),
        )


def print_regrets(title, curves, measures):
    print(f"\n{title}: the final regret")
    for name, regrets in curves.items():
        finals = regrets[:, -1]
        print(f"{name:28} {finals.mean():.3f} ± {stats.t.ppf(0.975, len(finals) - 1) * stats.sem(finals):.3f}")
    sampled = [name for name in curves if name != TRUE_GRADIENT]
    for stage, by_name in measures.items():
        cosines = [by_name[name]["cosine"][0] for name in sampled]
        ranks = stats.spearmanr(cosines, [-curves[name][:, -1].mean() for name in sampled])
        print(f"rank correlation of the {stage} cosine with the final score: {ranks.statistic:z.2f}")


def draw(measures, curves, updates, out):
    figure = Figure((13, 10), layout="constrained")
    panels = figure.subplots(2, len(measures), height_ratios=(3, 2), squeeze=False)
    for (above, below), title in zip(panels.T, measures, strict=True):
        for (stage, by_name), marker in zip(measures[title].items(), "os", strict=True):
            means, lows, _ = np.transpose([row["cosine"] for row in by_name.values()])
            above.errorbar(means, list(by_name), xerr=means - lows, fmt=marker, label=f"{stage} policy")
        above.set(title=title, xlabel="cosine of one batch's gradient with the truth", xlim=(0, 1.04))
        above.invert_yaxis()
        above.grid(alpha=0.3)
        above.tick_params(labelleft=above is panels[0, 0])
        for (name, regrets), marker in zip(curves[title].items(), "os^Dvx+*<>ph", strict=False):
            points = np.linspace(0, updates, regrets.shape[1])
            below.semilogy(points, regrets.mean(axis=0), marker=marker, label=name)
            below.fill_between(points, regrets.min(axis=0), regrets.max(axis=0), alpha=0.12)
        below.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        below.yaxis.set_major_formatter("{x:g}")
        below.minorticks_off()
        below.set(xlabel=f"updates, of {GAMES} games each")
    panels[0, -1].legend()
    panels[1, 0].set_ylabel("exact regret: the mean and range of the seeds")
    figure.legend(*panels[1, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(out, dpi=100)


def main(tasks=tuple(TASKS), batches=100, updates=30, seeds=(1, 2, 3, 4, 5), out="advantages.png"):
    measures = {title: {} for title in tasks}
    curves = {title: {} for title in tasks}
    for title in tasks:
        task = Task(*TASKS[title])
        for stage, agent in {"early": Agent(task, seed=0, rate=0), "late": late_agent(task)}.items():
            measures[title][stage] = measure(agent, batches)
            print_measures(f"{title}, {stage} ({agent.truth.regret:.2f})", measures[title][stage])
        for name, rates in RATES.items():
            rate = rates[list(TASKS).index(title)]
            curves[title][name] = np.array([train(task, name, rate, seed, updates) for seed in seeds])
        print_regrets(title, curves[title], measures[title])
    draw(measures, curves, updates, out)
    return measures, curves


if __name__ == "__main__":
    torch.set_num_threads(1)  # networks this small gain nothing from more
    if "--tune" in sys.argv:
        tune()
    else:
        main()
