"""Between this project and users' own Stable-Baselines3 code."""

from typing import TYPE_CHECKING, Any

from dungeon_envs._api import Array, GameBatch, InputError, PathLike, find_game, require

from .._contracts.learner_support import MOVE_PPO, PPO
from .._players.encodings import RAW
from .._players.loading import Loading, find_player
from .._players.move_network.description import read_policy
from .._players.names import POLICY_FILE, runs_code
from .._players.recipe import USUAL_NUM_ENVS
from .._training.config.settings import Config
from .._training.devices import find_device, on_this_machine
from .._training.run_folder import checkpoints
from .._training.run_folder import folder as runs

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
    """A run of `move-ppo` or `ppo` as a model to train further, at a tenth of its first rate and entropy bonus.

    It has the latest weights and optimiser. By default it plays the run's game against the first of its `opponents`.
    """
    require("train", "an SB3 model")
    import torch

    folder = runs.RunFolder.existing(run)
    config = on_this_machine(folder.config())
    if config.learner not in (MOVE_PPO, PPO) or config.learners_code() or config.encoding != RAW:
        raise InputError(
            f"{run}: to_sb3 takes a run of move-ppo, or of ppo with the raw encoding and no classes of your own. To "
            "train this one further, use --resume with a larger budget, or the setting init."
        )
    if env is None:
        if runs_code(config.opponents[0]):
            raise InputError(f'{run}: its opponent "{config.opponents[0]}" runs code. Pass an env of your own.')
        games = config.games_at_once(USUAL_NUM_ENVS)
        env = make_sb3_vec_env(config.game, games, opponents=config.opponents[0], **config.rules)

    states: list[Any] = []
    checkpoints.restore_newest(folder.path / runs.CHECKPOINTS, lambda stored: states.append(stored.learner))
    weights = read_policy(folder.path / POLICY_FILE)[1]
    with torch.random.fork_rng(devices=[]):
        build = _move_model if config.learner == MOVE_PPO else _plain_model
        return build(config, env, weights, states[0] if states else None)


def _move_model(config: Config, env: "VecEnv", weights: dict[str, Array], state: Any) -> "MaskablePPO":
    from .._learners.move_ppo.network import import_adam
    from .._learners.move_ppo.sb3_model import MovePPO
    from .._learners.move_ppo.sb3_policy import MovePolicy

    ppo = config.ppo
    model = MovePPO(
        MovePolicy,
        env,
        learning_rate=ppo.learning_rate * _FURTHER_TRAINING,
        n_steps=ppo.rollout_steps,
        batch_size=ppo.batch_size,
        n_epochs=ppo.epochs,
        gamma=ppo.gamma,
        gae_lambda=ppo.gae_lambda,
        clip_range=ppo.clip_range,
        ent_coef=ppo.entropy * _FURTHER_TRAINING,
        vf_coef=ppo.value_weight,
        max_grad_norm=ppo.max_grad_norm,
        shortlist=ppo.shortlist,
        shaping=ppo.shaping,
        surprise_weight=ppo.surprise_weight,
        move_values=ppo.move_values,
        policy_kwargs={"game": config.game, **dict(config.network), "rivals": config.rules["players"] > 1},
        device=find_device(config.device),
    )
    model.policy.scorer.load_arrays(state["weights"] if state else weights)
    if state:
        import_adam(model.policy.scorer, model.policy.optimizer, state["adam"])
    return model


def _plain_model(config: Config, env: "VecEnv", weights: dict[str, Array], state: Any) -> "MaskablePPO":
    from .._learners.ppo.learner import build_model, load_model

    gentler = {key: config.hyperparameters[key] * _FURTHER_TRAINING for key in ("learning_rate", "ent_coef")}
    model = build_model(env, find_device(config.device), config.hyperparameters | gentler)
    load_model(model, state or {"weights": weights})
    return model
