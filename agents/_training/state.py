"""Everything that a run's future depends on, and one update of it."""

import collections
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from dungeon_envs._api import Array, GameBatch, export_games, import_games, require_memory

from .._integrations.vec_env import NativeVecEnv
from .._learners.move_ppo.method import MovePPO
from .._learners.move_ppo.network import MovePolicy
from .._network.arithmetic import Weights
from .._network.moves import features_of
from .._network.policy_file import Description, check_weights
from .config import Config
from .devices import find_device
from .opponents import OpponentPool

_GAMES, _WEIGHTS, _CURVE, _RESULT = range(4)
_LAST_ENTROPY_SHARE = 0.1


def stream(seed: int, purpose: int) -> int:
    """A 64-bit seed for one purpose, so that training never meets the games of `evaluate --seed N`."""
    return int(np.random.SeedSequence(seed, spawn_key=(purpose,)).generate_state(1, np.uint64)[0])


def grouped(arrays: Mapping[str, Array]) -> dict[str, dict[str, Array]]:
    """ "a/b" as ["a"]["b"]."""
    groups: dict[str, dict[str, Array]] = collections.defaultdict(dict)
    for name, array in arrays.items():
        group, _, rest = name.partition("/")
        groups[group][rest] = array
    return groups


def build_model(config: Config, env: Any) -> MovePPO:
    ppo, (game, rules) = config.ppo, config.game_and_rules()
    move_bytes = 4 * (features_of(game).sizes.features + int(env.action_space.n) // 4)
    needed = 3 * ppo.envs * ppo.rollout_steps * ppo.shortlist * move_bytes
    needed += 12 * min(ppo.batch_size, ppo.envs * ppo.rollout_steps) * ppo.shortlist * sum(config.network.layers)
    require_memory(needed, f"a rollout of {ppo.envs:,} envs and {ppo.rollout_steps:,} steps", "Lower ppo.envs.")
    with torch.random.fork_rng(devices=[]):
        return MovePPO(
            MovePolicy,
            env,
            learning_rate=ppo.learning_rate,
            n_steps=ppo.rollout_steps,
            batch_size=ppo.batch_size,
            n_epochs=ppo.epochs,
            gamma=ppo.gamma,
            gae_lambda=ppo.gae_lambda,
            clip_range=ppo.clip_range,
            ent_coef=ppo.entropy,
            vf_coef=ppo.value_weight,
            max_grad_norm=ppo.max_grad_norm,
            shortlist=ppo.shortlist,
            shaping=ppo.shaping,
            surprise_weight=ppo.surprise_weight,
            policy_kwargs={"game": game.name, "layers": config.network.layers, "rivals": rules.players > 1},
            device=find_device(config.device),
        )


def load_optimiser(model: MovePPO, config: Config, groups: Mapping[str, dict[str, Array]]) -> None:
    """The weights of a checkpoint, and Adam's averages for each."""
    for group in ("weights", "adam.exp_avg", "adam.exp_avg_sq"):
        check_weights(groups[group], config.game, config.network)
    model.policy.scorer.load_arrays(groups["weights"])
    for name, weight in model.policy.scorer.named_parameters():
        model.policy.optimizer.state[weight] = {
            part: torch.tensor(groups[f"adam.{part}"][name], dtype=torch.float32, device=weight.device)
            for part in ("step", "exp_avg", "exp_avg_sq")
        }


class Learner:
    def __init__(self, config: Config, opponents: list[Any]) -> None:
        self.config, (game, rules) = config, config.game_and_rules()
        self.curve_seed, self.result_seed = stream(config.seed, _CURVE), stream(config.seed, _RESULT)
        self.batch = GameBatch(game, rules, config.ppo.envs, on_illegal="raise", copy=False)
        self.env = NativeVecEnv(self.batch)
        self.model = build_model(config, self.env)
        self.model.generator = np.random.default_rng(stream(config.seed, _WEIGHTS))
        self.model.policy.scorer.initialise(self.model.generator)
        self.description = Description(
            env_id=game.env_id, rules=config.rules, observation_size=len(self.batch.low), network=config.network
        )
        self.pool = OpponentPool(self.batch, opponents, config.self_play, self.description)
        self.updates = 0

    @property
    def steps(self) -> int:
        return self.model.num_timesteps

    def weights(self) -> Weights:
        return {name: weight.copy() for name, weight in self.model.policy.scorer.arrays().items()}

    def update(self, progress: float) -> None:
        """One rollout and its epochs, with the schedules at `progress`, from 0 to 1."""
        model, ppo = self.model, self.config.ppo
        self.pool.before_rollout(self.updates, model.policy.scorer.arrays(), model.generator)
        if not self.batch.started:
            self.env.seed(stream(self.config.seed, _GAMES))
            model._last_obs = self.env.reset()  # noqa: SLF001
        model.lr_schedule = lambda _: ppo.learning_rate * (1 - progress)
        model.ent_coef = ppo.entropy * (1 - (1 - _LAST_ENTROPY_SHARE) * progress)
        left = ppo.rollout_steps if self.config.steps is None else -((self.steps - self.config.steps) // ppo.envs)
        model.collect_rollouts(self.env, None, None, max(min(ppo.rollout_steps, left), 1))
        with model.timing("update"):
            model.train()
        if not all(weight.isfinite().all() for weight in model.policy.parameters()):
            raise FloatingPointError("the weights are NaN or infinite")
        self.updates += 1

    def export(self) -> tuple[dict[str, Any], dict[str, Array]]:
        policy, (pool, snapshots) = self.model.policy, self.pool.export()
        groups = {"weights": self.weights(), "games": export_games(self.batch), "snapshots": snapshots}
        for name, weight in policy.scorer.named_parameters():
            for part, value in policy.optimizer.state[weight].items():
                groups.setdefault(f"adam.{part}", {})[name] = value.cpu().numpy()  # type: ignore[index]
        state = {"steps": self.steps, "updates": self.updates, "generator": self.model.generator.bit_generator.state}
        return state | pool, {
            f"{group}/{name}": array for group, arrays in groups.items() for name, array in arrays.items()
        }

    def restore(self, state: dict[str, Any], arrays: Mapping[str, Array]) -> None:
        groups, model = grouped(arrays), self.model
        snapshots: dict[str, Weights] = dict(grouped(groups["snapshots"]))
        for weights in snapshots.values():
            check_weights(weights, self.config.game, self.config.network)
        self.pool.restore(state, snapshots)
        import_games(self.batch, groups["games"])
        out = self.batch.fresh_outputs()
        self.batch.look(out)
        model._last_obs = out.observations  # noqa: SLF001
        model.num_timesteps, self.updates = int(state["steps"]), int(state["updates"])
        model.generator.bit_generator.state = state["generator"]
        load_optimiser(model, self.config, groups)
