"""The built-in learners and their settings. Nothing here imports torch, so a config can be read without it."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator

from dungeon_envs._api import FLAG, Checked, InputError, choose, real, real_from, shown, whole_from

from .._common.user_code import CODE_NAME
from .._players.encodings import NAMES as ENCODINGS
from .._players.move_network.description import Layers

MOVE_PPO, PPO, DQN = "move-ppo", "ppo", "dqn"
NONE = "None"  # how a config writes None, which TOML lacks

Share = Annotated[float, real_from(0, 1)]
Weight = Annotated[float, real_from(0, 1e30)]
Count = Annotated[int, whole_from(1, 2**20)]


class MovePPOSettings(Checked):
    envs: Annotated[int, whole_from(1, 2**20)] = 512  # games played at once
    rollout_steps: Annotated[int, whole_from(1, 4096)] = 16  # steps of each game between updates
    batch_size: Annotated[int, whole_from(1, 2**20)] = 1024
    epochs: Annotated[int, whole_from(1, 100)] = 1  # passes over each rollout
    learning_rate: Annotated[float, real_from(0, 1e30)] = 8e-3  # falls evenly to 0 over the budget
    gamma: Share = 1.0
    gae_lambda: Share = 0.7
    clip_range: Annotated[float, real_from(0, 10)] = 0.2
    entropy: Annotated[float, real_from(0, 100)] = 0.15  # the bonus's weight; falls evenly to a tenth
    value_weight: Annotated[float, real_from(0, 1000)] = 10.0
    max_grad_norm: Annotated[float, real_from(0, 1e30)] = 0.5
    shortlist: Annotated[int, whole_from(2, 256)] = 4  # how many of the likeliest moves are sampled from
    surprise_weight: Share = 0.4  # 1 trusts the sampled return in full, and 0 the critic alone
    shaping: Share = 0.0  # the share of the reward that is the change in points still to be had
    move_values: Annotated[bool, FLAG] = True  # False judges a move by its sampled return alone, as plain PPO does


def _number_or_schedule(value: object) -> float | str:
    return value if isinstance(value, str) and CODE_NAME.fullmatch(value) else real(value, 0, 1e30)


def _unless_none(value: object) -> Any:
    return None if value is None or str(value).lower() == "none" else _number_or_schedule(value)


def _policy_keywords(value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"must be a table of keys and values, not {shown(value)}")
    return {"net_arch": [128, 128], "activation_fn": "ReLU", **value}


Schedule = Annotated[float | str, BeforeValidator(_number_or_schedule)]


class PPOSettings(Checked):
    """The keywords of `MaskablePPO`, with defaults that suit these games, and `anneal`."""

    policy: str = "MlpPolicy"
    learning_rate: Schedule = 2e-3
    anneal: Annotated[bool, FLAG] = True  # whether a learning rate that is a number falls evenly to 0
    n_steps: Count = 16
    batch_size: Annotated[int, whole_from(2, 2**20)] = 1024
    n_epochs: Count = 2
    gamma: Share = 1.0
    gae_lambda: Share = 0.9
    clip_range: Schedule = 0.2
    clip_range_vf: Annotated[float | str | None, BeforeValidator(_unless_none)] = None
    normalize_advantage: Annotated[bool, FLAG] = True
    ent_coef: Weight = 0.01
    vf_coef: Weight = 0.5
    max_grad_norm: Weight = 0.5
    target_kl: Annotated[float | None, BeforeValidator(_unless_none)] = None
    rollout_buffer_class: str | None = None
    rollout_buffer_kwargs: dict[str, Any] | None = None
    policy_kwargs: Annotated[dict[str, Any], BeforeValidator(_policy_keywords)] = _policy_keywords({})


class DQNSettings(Checked):
    layers: Layers = (128, 128)
    learning_rate: Weight = 1e-3  # falls evenly to 0
    gamma: Share = 1.0
    n_step: Annotated[int, whole_from(1, 64)] = 1  # rewards that a target sums before it trusts the network
    buffer_size: Annotated[int, whole_from(1, 10**9)] = 2**16
    batch_size: Count = 512
    gradient_steps: Count = 1  # after each step of all the games
    tau: Share = 0.02  # how far the target network moves towards the trained one at each gradient step
    final_epsilon: Share = 0.05
    exploration_share: Share = 0.2  # of the budget, over which epsilon falls from 1
    max_grad_norm: Weight = 10.0


class BuiltIn(NamedTuple):
    location: str
    settings: type[Checked]


BUILT_IN = {
    MOVE_PPO: BuiltIn("dungeon_agents._learners.move_ppo.learner:MovePPO", MovePPOSettings),
    PPO: BuiltIn("dungeon_agents._learners.ppo.learner:PPO", PPOSettings),
    DQN: BuiltIn("dungeon_agents._learners.dqn.learner:DQN", DQNSettings),
}


def read_learner_name(name: object) -> str:
    if isinstance(name, str) and CODE_NAME.fullmatch(name.strip()) and not name.partition(":")[0].endswith(".py"):
        return name.strip()
    try:
        return choose(name, BUILT_IN, "learner")
    except ValueError as error:
        raise InputError(f"{error} Your own is named as module:Class, such as my_learner:Mine.") from None


def for_playing(learner: str, hyperparameters: Mapping[str, Any]) -> dict[str, Any]:
    """Those that a player may depend on."""
    return {key: value for key, value in hyperparameters.items() if learner != PPO or key.startswith("policy")}


def code_names(learner: str, encoding: str, hyperparameters: Mapping[str, Any]) -> list[str]:
    """All that would be imported. Only `ppo` takes classes and functions as hyperparameters."""
    names = [name for name in (learner, encoding) if name not in (*BUILT_IN, *ENCODINGS)]
    return names + [text for text in texts_in(hyperparameters) if learner == PPO and CODE_NAME.fullmatch(text)]


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from texts_in(inner)
