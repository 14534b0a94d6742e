"""The settings of `move-ppo`, and its policy files and player, which need no torch."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Annotated, Any

from dungeon_envs._api import FLAG, Game, InputError, Rules, real_from, whole_from

from ..._contracts.learner_support import Count, LearnerSupport, Share, Weight
from ..._contracts.policies import Description, Weights
from ..._players.move_network.description import MoveDescription, Network
from ..._players.move_network.inputs import features_of
from ..._players.move_network.player import PolicyPlayer, SamplingPolicyPlayer


class MovePPOSettings(Network):
    """The settings of the updates, beside those of the network."""

    rollout_steps: Annotated[int, whole_from(1, 4096)] = 16  # steps of each game between updates
    batch_size: Count = 1024
    epochs: Annotated[int, whole_from(1, 100)] = 1  # passes over each rollout
    learning_rate: Weight = 8e-3  # falls evenly to 0 over the budget
    gamma: Share = 1.0
    gae_lambda: Share = 0.7
    clip_range: Annotated[float, real_from(0, 10)] = 0.2
    entropy: Annotated[float, real_from(0, 100)] = 0.15  # the bonus's weight; falls evenly to a tenth
    value_weight: Annotated[float, real_from(0, 1000)] = 10.0
    max_grad_norm: Weight = 0.5
    shortlist: Annotated[int, whole_from(2, 256)] = 4  # how many of the likeliest moves are sampled from
    surprise_weight: Share = 0.4  # 1 trusts the sampled return in full, and 0 the critic alone
    shaping: Share = 0.0  # the share of the reward that is the change in points still to be had
    move_values: Annotated[bool, FLAG] = True  # False judges a move by its sampled return alone, as plain PPO does


class MovePPOSupport(LearnerSupport):
    location = f"{__package__}.learner:MovePPO"
    sb3_model = f"{__package__}.sb3_model:to_sb3"
    description = MoveDescription
    has_own_features = True
    num_envs = 512
    init_settings = tuple(Network.model_fields)

    def check_fits(self, game: Game[Any], rules: Rules, hyperparameters: Mapping[str, Any]) -> None:
        if features_of(game).potential is None and hyperparameters["shaping"]:
            raise InputError(f"shaping: {game.name} has no shaped reward. Set it to 0.")

    def getting_ready(self, game: Game[Any]) -> AbstractContextManager[Callable[[], object]]:
        from .compiling_ahead import compiling_ahead

        return compiling_ahead(game)

    def settings_of(self, description: Description) -> dict[str, Any]:
        return description.network.model_dump() if isinstance(description, MoveDescription) else {}

    def describe(self, fields: Mapping[str, Any]) -> Description:
        settings = fields["hyperparameters"]
        network = {key: settings[key] for key in Network.model_fields if key in settings}
        training = fields["training"] | {"shaping": settings["shaping"]}
        return MoveDescription.read({**fields, "network": network, "training": training})

    def player_without_torch(self, name: str, description: Description, weights: Weights, sample: bool) -> PolicyPlayer:
        assert isinstance(description, MoveDescription)
        return (SamplingPolicyPlayer if sample else PolicyPlayer)(name, description, weights)


SUPPORT = MovePPOSupport(MovePPOSettings)
