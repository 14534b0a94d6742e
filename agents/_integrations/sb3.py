"""Between this project and users' own Stable-Baselines3 code."""

import pkgutil
from typing import TYPE_CHECKING, Any

from dungeon_envs._api import GameBatch, InputError, PathLike, find_game, is_list, require

from .._common.generators import GENERATORS_LOCK
from .._common.spelling import as_option
from .._contracts.policies import RAW
from .._contracts.registry import LEARNERS, learner_support
from .._players.loading import Loading, find_player
from .._players.policy_files import POLICY_FILE, read_policy
from .._training.devices import find_device, on_this_machine
from .._training.run_folder import checkpoints
from .._training.run_folder.folder import CHECKPOINTS, RunFolder
from .._training.seeding import globals_kept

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
    """Make a Stable-Baselines3 `VecEnv` that steps all its games in one compiled call.

    It offers masks to `MaskablePPO`, and reports episodes without a `VecMonitor`.

    Args:
        game: The game's name or env id.
        num_envs: The number of games.
        seed: Seeds the games and the opponents.
        reward: As for the Gymnasium `Env`.
        on_illegal: As for the Gymnasium `Env`.
        opponents: A player, a name that `load` takes, or a list with one for each other seat.
        seat: Your seat, or None to draw one for each episode.
        threads: Splits the batch over so many cores.
        render_mode: As for the Gymnasium `Env`.
        max_episode_steps: Truncates an episode after so many of your steps.
        **rules: The game's rule options.

    Raises:
        ValueError: An option is unknown, or its value does not fit.
        ImportError: The extra `[train]` is not installed.
    """
    require("train", "an SB3 env")
    from .vec_env import NativeVecEnv

    found = find_game(game)
    checked = found.read_rules(rules, beside=make_sb3_vec_env)
    listed = is_list(opponents)
    players = [find_player(one, found, checked, Loading(seed)) for one in (opponents if listed else [opponents])]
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
    """Turn a run into a `MaskablePPO` model to train further.

    The model has the run's latest weights and optimiser, and a tenth of its first learning rate and entropy bonus.

    Args:
        run: The folder of a run of `move-ppo`, or of `ppo` on raw observations.
        env: The env to train in. By default it is the run's game, against the first of the run's `opponents`.

    Raises:
        ValueError: The run has another learner or encoding, or classes of your own. Or its opponent would run code, and
            there is no `env`.
    """
    require("train", "an SB3 model")
    folder = RunFolder.existing(run)
    config = on_this_machine(folder.config())
    if config.support.sb3_model is None or config.learners_code() or config.encoding != RAW:
        fitting = " or ".join(name for name in LEARNERS if learner_support(name).sb3_model)
        raise InputError(
            f"{run}: to_sb3 takes a run of {fitting}, with the raw encoding and no classes of your own. To train this "
            f"one further, use {as_option('resume', True)} with a larger budget, or the setting init."
        )
    if env is None:
        opponent = config.opponents[0]
        if opponent.runs_code:
            raise InputError(f'{run}: its opponent "{opponent}" runs code. Pass an env of your own.')
        env = make_sb3_vec_env(config.game, config.games_at_once(), opponents=opponent.name, **config.rules)

    state = {"weights": read_policy(folder.path / POLICY_FILE)[1]}
    checkpoints.restore_newest(folder.path / CHECKPOINTS, lambda stored: state.update(stored.learner))
    build = pkgutil.resolve_name(config.support.sb3_model)
    task = {"game": config.game, "players": config.rules["players"]}
    with GENERATORS_LOCK, globals_kept(find_device(config.device)):
        model: MaskablePPO = build(
            env, find_device(config.device), config.hyperparameters, state, _FURTHER_TRAINING, **task
        )
    return model
