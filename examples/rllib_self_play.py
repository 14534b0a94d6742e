"""RLlib's multi-agent PPO on the PettingZoo AEC env: both seats of Dungeon Dice train one policy."""

from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune.registry import register_env

import dungeon_agents
from dungeon_agents.rllib import MaskedPPOModule, local_ray
from dungeon_envs import dungeon_dice_v0


@local_ray(num_cpus=1)  # a plain ray.init() would ask the clouds' metadata addresses where it runs
def main(steps=48_000):
    register_env("dungeon-dice", lambda options: PettingZooEnv(dungeon_dice_v0.env(**options)))
    algorithm = (
        PPOConfig()
        .environment("dungeon-dice", env_config={"players": 2})
        .env_runners(num_env_runners=0, num_envs_per_env_runner=16)
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda agent, episode, **_: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(MaskedPPOModule), model_config={"fcnet_hiddens": [64, 64]})
        .training(train_batch_size_per_learner=4000, minibatch_size=256, num_epochs=4, lr=2e-3, gamma=1.0, lambda_=0.9)
        .debugging(seed=0)
        .build_algo()
    )
    for _ in range(steps // 4000):
        algorithm.train()

    trained = dungeon_agents.evaluate("dungeon-dice", algorithm.get_module("shared"), against="heuristic")
    baseline = dungeon_agents.evaluate("dungeon-dice", "random", against="heuristic")
    print(f"win rate against the heuristic: {trained.mean:.3f}; random play: {baseline.mean:.3f}")
    algorithm.stop()
    return trained, baseline


if __name__ == "__main__":
    main()
