"""Plain sb3-contrib on the Gymnasium id: Dungeon Dice against the heuristic."""

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.env_util import make_vec_env

import dungeon_agents
import dungeon_envs  # noqa: F401 (registers the ids)


def main(steps=40_000):
    env = make_vec_env("DungeonDice-v0", n_envs=32, seed=0)
    # The plain EvalCallback would drop the masks.
    callback = MaskableEvalCallback(
        make_vec_env("DungeonDice-v0", n_envs=10, seed=100), n_eval_episodes=50, eval_freq=500
    )
    model = MaskablePPO("MlpPolicy", env, n_steps=64, batch_size=256, n_epochs=4, learning_rate=2e-3, gamma=1.0, seed=0)
    model.learn(steps, callback=callback)

    trained = dungeon_agents.evaluate("dungeon-dice", dungeon_agents.from_sb3(model), against="heuristic")
    baseline = dungeon_agents.evaluate("dungeon-dice", "random", against="heuristic")
    print(f"win rate against the heuristic: {trained.mean:.3f}; random play: {baseline.mean:.3f}")
    return trained, baseline


if __name__ == "__main__":
    main()
