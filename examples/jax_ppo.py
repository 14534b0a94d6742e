"""Masked PPO in JAX, compiled from end to end: Dungeon Dice for two, by self-play. Needs the extra [jax]."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import optax

import dungeon_agents
from dungeon_envs import dungeon_dice_v0

ENVS = 512
ROLLOUT = 16
MINIBATCHES = 8
LAMBDA = 0.8
CLIP = 0.2
env = dungeon_dice_v0.jax_env(players=2)


def new_network(key):
    sizes = [*env.observation_shape, 128, 128, env.num_actions + 1]  # the last output is the value
    shapes = itertools.pairwise(sizes)
    spreads = [0.2, 0.1, 0.001]
    layers = zip(jax.random.split(key, 3), shapes, spreads, strict=True)
    return [(spread * jax.random.normal(key, shape), jnp.zeros(shape[1])) for key, shape, spread in layers]


def forward(network, observations, masks):
    """Each action's log chance, and the value for the player to move."""
    units = observations
    for weights, bias in network[:-1]:
        units = jax.nn.relu(units @ weights + bias)
    outputs = units @ network[-1][0] + network[-1][1]
    return jax.nn.log_softmax(jnp.where(masks, outputs[..., :-1], -1e8)), outputs[..., -1]


def step_or_restart(state, action, key):
    """What `pgx.experimental.auto_reset` does."""
    step_key, init_key = jax.random.split(key)
    after = env.step(state, action, step_key)
    ended = after.terminated | after.truncated
    return jax.tree.map(lambda new, old: jnp.where(ended, new, old), env.init(init_key), after), after.rewards, ended


def collect(network, states, key):
    def play(states, key):
        action_key, env_key = jax.random.split(key)
        log_probabilities, values = forward(network, states.observation, states.legal_action_mask)
        actions = jax.random.categorical(action_key, log_probabilities)
        after, rewards, ended = jax.vmap(step_or_restart)(states, actions, jax.random.split(env_key, ENVS))
        # A turn has several steps, so the next value changes its sign only when the other player is to move.
        sign = jnp.where(after.current_player == states.current_player, 1, -1) * ~ended
        games = jnp.arange(ENVS)
        seen = (states.observation, states.legal_action_mask, actions, log_probabilities[games, actions])
        return after, (seen, values, rewards[games, states.current_player], sign)

    def look_back(later, step):
        advantage, next_value = later
        value, reward, sign = step
        advantage = reward + sign * (next_value + LAMBDA * advantage) - value
        return (advantage, value), advantage

    states, (seen, values, rewards, signs) = jax.lax.scan(play, states, jax.random.split(key, ROLLOUT))
    last = (jnp.zeros(ENVS), forward(network, states.observation, states.legal_action_mask)[1])
    advantages = jax.lax.scan(look_back, last, (values, rewards, signs), reverse=True)[1]
    return states, (*seen, advantages, advantages + values)


def loss(network, batch):
    observations, masks, actions, old_log_probabilities, advantages, returns = batch
    log_probabilities, values = forward(network, observations, masks)
    ratios = jnp.exp(log_probabilities[jnp.arange(len(actions)), actions] - old_log_probabilities)
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    gain = jnp.minimum(ratios * advantages, ratios.clip(1 - CLIP, 1 + CLIP) * advantages)
    entropy = -(jnp.exp(log_probabilities) * log_probabilities).sum(axis=1)
    return ((values - returns) ** 2 - gain - 0.02 * entropy).mean()


def train(key, updates):
    optimiser = optax.adam(optax.linear_schedule(4e-3, 0, updates * MINIBATCHES))

    def learn(learner, batch):
        network, averages = learner
        changes, averages = optimiser.update(jax.grad(loss)(network, batch), averages)
        return (optax.apply_updates(network, changes), averages), None

    def update(carried, key):
        learner, states = carried
        play_key, order_key = jax.random.split(key)
        states, rollout = collect(learner[0], states, play_key)
        rows = jax.random.permutation(order_key, ENVS * ROLLOUT).reshape(MINIBATCHES, -1)
        batches = [column.reshape(-1, *column.shape[2:])[rows] for column in rollout]
        return (jax.lax.scan(learn, learner, batches)[0], states), None

    network_key, env_key, key = jax.random.split(key, 3)
    network = new_network(network_key)
    states = jax.vmap(env.init)(jax.random.split(env_key, ENVS))
    learner = (network, optimiser.init(network))
    (learner, _), _ = jax.lax.scan(update, (learner, states), jax.random.split(key, updates))
    return learner[0]


class Player:
    def __init__(self, network):
        self.network = network

    def act(self, observations, masks):
        return np.asarray(forward(self.network, observations, masks)[0].argmax(axis=1))


def main(steps=500_000):
    network = jax.jit(train, static_argnums=1)(jax.random.key(0), steps // (ENVS * ROLLOUT))
    trained = dungeon_agents.evaluate("dungeon-dice", Player(network), against="optimal", exact=True)
    baseline = dungeon_agents.evaluate("dungeon-dice", "random", against="optimal", exact=True)
    print(f"wins against perfect play: {trained.mean:.4f}; random play: {baseline.mean:.4f}; the most possible: 0.5")
    return trained, baseline


if __name__ == "__main__":
    main()
