"""OpenSpiel's own DQN and MCTS, unchanged, on a short game of Dungeon Dice.

Needs the extra [openspiel], and torch and dm-tree for that DQN.
"""

import numpy as np
import pyspiel
from open_spiel.python import rl_environment
from open_spiel.python.algorithms import mcts
from open_spiel.python.pytorch import dqn

import dungeon_agents
import dungeon_envs.openspiel  # noqa: F401 (registers the games)

RULES = {"players": 2, "goal": 2}


def train_dqn(game, episodes):
    env = rl_environment.Environment(game)
    env.seed(0)
    np.random.seed(0)  # noqa: NPY002 (its DQN draws from this generator)
    sizes = env.observation_spec()["info_state"][0], env.action_spec()["num_actions"]
    settings = {"optimizer_str": "adam", "learning_rate": 2e-3, "learn_every": 8, "update_target_network_every": 200}
    agents = [dqn.DQN(seat, *sizes, epsilon_decay_duration=2 * episodes, **settings) for seat in range(2)]
    for _ in range(episodes):
        step = env.reset()
        while not step.last():
            step = env.step([agents[step.current_player()].step(step).action])
        for agent in agents:
            agent.step(step)
    return agents[0]


def main(episodes=2000, searched_games=30):
    game = pyspiel.load_game("python_dungeon_dice", RULES)
    generator = np.random.RandomState(0)
    bot = mcts.MCTSBot(game, 2, 20, mcts.RandomRolloutEvaluator(1, generator), solve=False, random_state=generator)

    def score(player, **how):
        return dungeon_agents.evaluate("dungeon-dice", player, against="optimal", **how, **RULES)

    searching = score(dungeon_agents.from_openspiel(bot, "dungeon-dice", **RULES), episodes=searched_games)
    trained = score(dungeon_agents.from_openspiel(train_dqn(game, episodes), "dungeon-dice", **RULES), exact=True)
    baseline = score("random", exact=True)
    print("MCTS wins {:.2f} against perfect play ({:.2f} to {:.2f})".format(searching.mean, *searching.interval))
    print(f"DQN wins {trained.mean:.4f}, and random play {baseline.mean:.4f}")
    return trained, baseline


if __name__ == "__main__":
    main()
