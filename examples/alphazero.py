"""AlphaZero with true chance, on mctx: Dungeon Dice for two, by self-play. Needs the extra [jax], and mctx."""

import argparse
import functools
import itertools
import math

import jax
import jax.numpy as jnp
import mctx
import numpy as np
import optax

import dungeon_agents
from dungeon_envs import dungeon_dice_v0

GAMES = 32
ROLLOUT = 16
MINIBATCHES = 16
LAMBDA = 0.7
SIMULATIONS = 32
TREES_AT_ONCE = 16


def is_over(states):
    return states.terminated | states.truncated


def reward_of(states, seats):
    return states.rewards[jnp.arange(len(seats)), seats]


def new_network(env, key):
    sizes = [7 * env.observation_shape[0], 128, 128, env.num_actions + 1]  # the last output is the value
    layers = zip(jax.random.split(key, 3), itertools.pairwise(sizes), [0.2, 0.1, 0.001], strict=True)
    return [(spread * jax.random.normal(key, shape), jnp.zeros(shape[1])) for key, shape, spread in layers]


def forward(network, observations):
    """Each action's logit, and the observer's value. It takes afterstates too."""
    units = (observations[..., None] - np.arange(7)).clip(0, 1).reshape(len(observations), -1)  # a number as a tally
    for weights, bias in network[:-1]:
        units = jax.nn.relu(units @ weights + bias)
    outputs = units @ network[-1][0] + network[-1][1]
    return outputs[:, :-1], outputs[:, -1]


class Learnt:
    """A critic: what the search asks at its leaves. Values are for whoever is to move in `states`, from -1 to 1."""

    def __init__(self, env, network):
        self.env = env
        self.network = network

    def logits_and_values(self, states):
        return forward(self.network, states.observation)

    def move_values(self, states, actions, after):
        values = forward(self.network, jax.vmap(self.env.observe)(after, states.current_player))[1]
        return reward_of(after, states.current_player) + values * ~is_over(after)


class Perfect:
    """A critic with the solver's values, and no liking for any action."""

    def __init__(self, env, solution):
        self.solution = solution
        self.opening = env.init(jax.random.key(0)).observation

    def solve(self, observations):
        chances = self.solution.action_values(np.array(observations).reshape(-1, len(self.opening)))
        return (2 * np.nan_to_num(chances) - 1).astype(np.float32).reshape(*observations.shape[:-1], -1)

    def action_values(self, states):
        # mctx also asks about rows whose answers it will not use. The solver gets a position that it knows for those.
        known = jnp.where((states.is_chance | is_over(states))[:, None], self.opening, states.observation)
        shape = jax.ShapeDtypeStruct(states.legal_action_mask.shape, jnp.float32)
        return jax.pure_callback(self.solve, shape, known, vmap_method="broadcast_all")

    def logits_and_values(self, states):
        return jnp.zeros(states.legal_action_mask.shape), self.action_values(states).max(axis=1)

    def move_values(self, states, actions, after):
        return self.action_values(states)[jnp.arange(len(actions)), actions]


def search(env, critic, states, key, simulations=SIMULATIONS, noise=0.0):
    """The share of the visits that each action got, and the mean value that it led to.

    mctx backs up one number, and pays nothing on a decision's edge. So an afterstate carries its mover, and the edge of
    chance after it pays for both the move and the outcome. It flips the sign only if the other player is then to move.
    """

    def judge(states):
        logits, values = critic.logits_and_values(states)
        return jnp.where(states.legal_action_mask, logits, -1e9), values * ~is_over(states)

    def decide(_, key, actions, states):
        after = jax.vmap(env.play)(states, actions)
        # mctx visits the likeliest outcomes first, so it could never reach those that this leaves out of its tree.
        chances, outcomes = jax.lax.top_k(jax.vmap(env.chance_probabilities)(after), simulations)
        values = critic.move_values(states, actions, after) * ~is_over(states)
        output = mctx.DecisionRecurrentFnOutput(chance_logits=jnp.log(chances), afterstate_value=values)
        return output, (after, states.current_player, outcomes)

    def roll(_, key, choices, carried):
        after, movers, outcomes = carried
        states = jax.vmap(env.resolve)(after, outcomes[jnp.arange(len(choices)), choices])
        rewards = reward_of(after, movers) + reward_of(states, movers)
        signs = jnp.where(states.current_player == movers, 1.0, -1.0) * ~is_over(states)
        logits, values = judge(states)
        return mctx.ChanceRecurrentFnOutput(action_logits=logits, value=values, reward=rewards, discount=signs), states

    logits, values = judge(states)
    root = mctx.RootFnOutput(prior_logits=logits, value=values, embedding=states)
    illegal = ~states.legal_action_mask
    found = mctx.stochastic_muzero_policy(None, key, root, decide, roll, simulations, illegal, dirichlet_fraction=noise)
    summary = found.search_tree.summary()
    return summary.visit_probs, jnp.where(summary.visit_probs > 0, summary.qvalues, -jnp.inf)


def self_play(env, network, states, key):
    """A rollout's observations, each with the targets of its policy and its value."""

    def restart_if_over(state, key):
        return jax.tree.map(functools.partial(jnp.where, is_over(state)), env.init(key), state)

    def play(states, key):
        search_key, action_key, roll_key, start_key = jax.random.split(key, 4)
        shares, values = search(env, Learnt(env, network), states, search_key, noise=0.25)
        actions = jax.random.categorical(action_key, jnp.log(shares))
        movers = states.current_player
        after = jax.vmap(env.play)(states, actions)
        chances = jax.vmap(env.chance_probabilities)(after)
        rolled = jax.vmap(env.resolve)(after, jax.random.categorical(roll_key, jnp.log(chances)))
        signs = jnp.where(rolled.current_player == movers, 1, -1) * ~is_over(rolled)
        seen = (states.observation, jax.vmap(env.observe)(after, movers), states.legal_action_mask, shares)
        rewards = reward_of(after, movers) + reward_of(rolled, movers)
        states = jax.vmap(restart_if_over)(rolled, jax.random.split(start_key, GAMES))
        return states, (seen, values.max(axis=1), values[jnp.arange(GAMES), actions], rewards, signs)

    def look_back(next_target, step):
        best, chosen, reward, sign = step
        move_target = reward + sign * next_target
        target = best + LAMBDA * (move_target - chosen)  # from the best move, so that exploring does not drag it down
        return target, (target, move_target)

    states, (seen, *steps) = jax.lax.scan(play, states, jax.random.split(key, ROLLOUT))
    _, targets = jax.lax.scan(look_back, forward(network, states.observation)[1], steps, reverse=True)
    return states, [column.reshape(ROLLOUT * GAMES, *column.shape[2:]) for column in (*seen, *targets)]


def loss(network, batch):
    observations, afterstates, masks, shares, targets, move_targets = batch
    logits, values = forward(network, observations)
    surprise = optax.softmax_cross_entropy(jnp.where(masks, logits, -1e9), shares)
    return (0.2 * surprise + (values - targets) ** 2 + (forward(network, afterstates)[1] - move_targets) ** 2).mean()


def train(env, key, updates):
    optimiser = optax.adam(optax.linear_schedule(3e-3, 0, updates * MINIBATCHES))

    def learn(learner, batch):
        network, averages = learner
        changes, averages = optimiser.update(jax.grad(loss)(network, batch), averages)
        return (optax.apply_updates(network, changes), averages), None

    def update(carried, key):
        learner, states = carried
        play_key, order_key = jax.random.split(key)
        states, rollout = self_play(env, learner[0], states, play_key)
        rows = jax.random.permutation(order_key, GAMES * ROLLOUT).reshape(MINIBATCHES, -1)
        return (jax.lax.scan(learn, learner, [column[rows] for column in rollout])[0], states), None

    network_key, env_key, key = jax.random.split(key, 3)
    network = new_network(env, network_key)
    states = jax.vmap(env.init)(jax.random.split(env_key, GAMES))
    learner = (network, optimiser.init(network))
    (learner, _), _ = jax.lax.scan(update, (learner, states), jax.random.split(key, updates))
    return learner[0]


class Greedy:
    def __init__(self, network):
        self.network = network

    def act(self, observations, masks):
        return np.where(masks, forward(self.network, observations)[0], -np.inf).argmax(axis=1)


class Searcher:
    """Plays the move of the highest mean value. Its trees break ties alike, so its answers can be scored exactly."""

    def __init__(self, env, critic, simulations=SIMULATIONS):
        def choose(observation):
            states = jax.vmap(env.from_observation)(observation[None])
            return search(env, critic, states, jax.random.key(0), simulations)[1].argmax()

        self.choose = jax.jit(jax.vmap(choose))

    def act(self, observations, masks):
        parts = math.ceil(len(masks) / TREES_AT_ONCE)
        padded = np.resize(observations, (parts, TREES_AT_ONCE, observations.shape[1]))
        return np.concatenate([self.choose(part) for part in padded])[: len(masks)]


def losses_with_perfect_leaves(count=4_000, simulations=64):
    """The chance of winning that a decision loses, at positions that `heuristic` meets under the usual rules."""
    env = dungeon_dice_v0.jax_env(players=2)
    solution = dungeon_agents.solve("dungeon-dice")
    table = dungeon_agents.exact_values("dungeon-dice", "heuristic", against="optimal")
    rows = np.random.default_rng(0).choice(len(table), count, p=table.visits / table.visits.sum())
    values = table.best_action_values[rows]
    losses = {}
    players = {
        "search": Searcher(env, Perfect(env, solution), simulations),
        "heuristic": dungeon_agents.load("heuristic", "dungeon-dice"),
    }
    for name, player in players.items():
        actions = player.act(table.observations[rows], table.masks[rows])
        each = losses[name] = np.nanmax(values, axis=1) - values[np.arange(count), actions]
        print(f"{name} loses {each.mean():.5f} ± {1.96 * each.std() / count**0.5:.5f} a decision")
    return losses


def main(goal=3, steps=40_000):
    env = dungeon_dice_v0.jax_env(players=2, goal=goal)
    network = jax.jit(train, static_argnums=(0, 2))(env, jax.random.key(0), steps // (GAMES * ROLLOUT))
    players = {"random play": "random", "without search": Greedy(network)}
    players["with search"] = Searcher(env, Learnt(env, network))
    reports = {}
    for name, player in players.items():
        report = dungeon_agents.evaluate("dungeon-dice", player, against="optimal", exact=True, goal=goal)
        print(f"{name}: wins {report.mean:.4f} against perfect play; exploitability {report.exploitability:.4f}")
        reports[name] = report
    return reports["with search"], reports["random play"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--goal", type=int, default=3, help="a low one, since the exact figures search every position")
    parser.add_argument("--steps", type=int, default=40_000, help="of self-play, each with a search")
    parser.add_argument("--perfect-leaves", action="store_true", help="do not train: try the search on exact values")
    arguments = parser.parse_args()
    if arguments.perfect_leaves:
        losses_with_perfect_leaves()
    else:
        main(arguments.goal, arguments.steps)
