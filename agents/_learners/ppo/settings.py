"""The settings of `ppo`. Unlike any other learner's, they may be classes and functions."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

from dungeon_envs._api import FLAG, Checked, InputError, quoted, real, whole_from

from ..._common.user_code import CODE_NAME
from ..._contracts.learner_support import Count, Layers, LearnerSupport, Share, Weight

USUAL_CONVOLUTIONS = (32, 32, 32)


class _ConvKeywords(Checked):
    convolutions: Layers = USUAL_CONVOLUTIONS
    gated: Annotated[bool, FLAG] = False


def _number_or_schedule(value: object) -> float | str:
    return value if isinstance(value, str) and CODE_NAME.fullmatch(value) else real(value, 0, 1e30)


def _unless_none(value: object) -> Any:
    return None if value is None or str(value).lower() == "none" else _number_or_schedule(value)


def _policy_keywords(value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"must be a section of keys and values, not {quoted(value)}")
    keywords = {"net_arch": [128, 128], "activation_fn": "ReLU", **value}
    of_convolutions = {key: keywords[key] for key in _ConvKeywords.model_fields if key in keywords}
    return keywords | _ConvKeywords.read(of_convolutions).model_dump(mode="json", include=set(of_convolutions))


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


class PPOSupport(LearnerSupport):
    location = f"{__package__}.learner:PPO"
    sb3_model = f"{__package__}.learner:to_sb3"
    revision = 3
    takes_code = True
    schedules = ("learning_rate", "clip_range", "clip_range_vf")

    def harmless_name(self, place: str, code: object) -> str | None:
        is_torchs = isinstance(code, type) and code.__module__ == "torch.nn.modules.activation"
        return getattr(code, "__name__", None) if is_torchs and place.endswith("policy_kwargs.activation_fn") else None

    def for_playing(self, hyperparameters: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in hyperparameters.items() if key.startswith("policy")}


SUPPORT = PPOSupport(PPOSettings)
