"""Between this project and users' own Stable-Baselines3 code."""

from typing import TYPE_CHECKING, Any

from dungeon_envs._api import GameBatch, PathLike, find_game

from .._extras import require
from .._players.loading import find_player, runs_code
from .._training import checkpoints, runs
from .._training.devices import on_this_machine

if TYPE_CHECKING:
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import VecEnv

_FURTHER_TRAINING = 0.1  # of the config's learning rate and entropy bonus


def make_sb3_vec_env(
    game: str,
    num_envs: int = 1,
    *,
    seed: int | None = None,
    reward: str | None = None,
    on_illegal: str = "forfeit",
    opponents: Any = "heuristic",
    seat: int | None = None,
    threads: int = 1,
    render_mode: str | None = None,
    max_episode_steps: int | None = None,
    **rules: Any,
) -> "VecEnv":
    """A native `VecEnv` with masks. `opponents` may also hold any name that `load` takes."""
    require("train", "an SB3 env")
    from .vec_env import NativeVecEnv

    found = find_game(game)
    checked = found.read_rules(rules, beside=make_sb3_vec_env)
    listed = isinstance(opponents, list | tuple)
    players = [find_player(one, found, checked, seed) for one in (opponents if listed else [opponents])]
    lineup = players if listed else players[0]
    batch = GameBatch(
        found,
        checked,
        num_envs,
        reward=reward,
        on_illegal=on_illegal,
        opponents=lineup,
        seat=seat,
        threads=threads,
        max_episode_steps=max_episode_steps,
    )
    env = NativeVecEnv(batch, render_mode)
    if seed is not None:
        env.seed(seed)
    return env


def to_sb3(run: PathLike, env: "VecEnv | None" = None) -> "MaskablePPO":
    """A run's latest weights and optimiser as a model to train further, at a tenth of its first learning rate.

    By default it plays the run's game against the first of its `opponents`.
    """
    require("train", "an SB3 model")
    from .._network.policy_file import read_policy
    from .._players.loading import POLICY_FILE
    from .._training.state import build_model, grouped, load_optimiser

    folder = runs.RunFolder.existing(run)
    config = on_this_machine(folder.config())
    if env is None:
        if runs_code(config.opponents[0]):
            raise ValueError(f'{run}: its opponent "{config.opponents[0]}" runs code. Pass an env of your own.')
        env = make_sb3_vec_env(config.game, config.ppo.envs, opponents=config.opponents[0], **config.rules)
    gentler = {name: getattr(config.ppo, name) * _FURTHER_TRAINING for name in ("learning_rate", "entropy")}
    model = build_model(config.model_copy(update={"ppo": config.ppo.model_copy(update=gentler)}), env)
    found = checkpoints.restore_newest(
        folder.path / runs.CHECKPOINTS, lambda _, arrays: load_optimiser(model, config, grouped(arrays))
    )
    if not found:
        model.policy.scorer.load_arrays(read_policy(folder.path / POLICY_FILE)[1])
    return model
