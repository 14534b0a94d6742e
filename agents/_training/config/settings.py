"""The settings of a training run."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, PlainSerializer, PlainValidator, model_validator

from dungeon_envs._api import (
    FLAG,
    Checked,
    Game,
    InputError,
    Rules,
    find_game,
    list_of,
    normalised,
    quoted,
    real_from,
    whole,
    whole_from,
)

from ..._contracts.learner_support import Count, LearnerSupport, Share
from ..._contracts.policies import RAW
from ..._contracts.registry import DEFAULT_LEARNER, learner_support, read_learner_name, support_for
from ..._players.encodings import read_encoding_name
from ..._players.learner_factory import code_names
from ..._players.names import parse_player
from ..._players.spec import PlayerSpec

FORMAT_VERSION = 3
BUDGET = ("steps", "seconds")
MACHINE = ("device", "threads", "checkpoint_seconds")  # settings that a run may change when it resumes
_USUAL_NUM_ENVS = 256


def _device(name: object) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"cpu|auto|mps|(cuda|xpu)(:\d+)?", normalised(name)):
        raise InputError(f'must be "cpu", "cuda", "cuda:1", "xpu", "mps" or "auto", not {quoted(name)}')
    return normalised(name)


def _player(name: object) -> PlayerSpec:
    if isinstance(name, PlayerSpec):
        return name
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"must be the name of a player, not {quoted(name)}")
    return parse_player(name.strip())


PlayerName = Annotated[PlayerSpec, PlainValidator(_player), PlainSerializer(str, return_type=str)]
USUAL_OPPONENT = parse_player("heuristic")


class SelfPlay(Checked):
    share: Share = 0.0  # the probability that a seat goes to a past snapshot, not to one of `opponents`
    pool: Annotated[int, whole_from(1, 256)] = 8  # how many of the latest snapshots are kept
    every: Annotated[int, whole_from(1, 10**9)] = 10  # updates between snapshots


class Evaluation(Checked):
    times: Annotated[int, whole_from(1, 2000)] = 20  # spread evenly over the budget
    episodes: Annotated[int, whole_from(2, 10**6)] = 500  # where the result cannot be exact
    against: PlayerName = USUAL_OPPONENT
    exact: Annotated[bool, FLAG] | None = None  # by default, where that is quick
    held_out: Annotated[bool, FLAG] = False  # on the game's variations for testing, which training never meets
    deals: Annotated[int, whole_from(0, 2**63 - 1)] | None = None  # the curve's seed; by default, one from the run's
    at_calls: Annotated[int, whole_from(1, 10**18)] | None = None  # a point for the last policy within so many calls

    def opponent_label(self) -> str:
        """`against`, without the folders of the policy file that it names."""
        return self.against.with_paths(lambda path: Path(path).name).name


class Config(Checked):
    format_version: Annotated[int, whole_from(1, FORMAT_VERSION)] = FORMAT_VERSION
    game: Annotated[str, BeforeValidator(lambda name: find_game(name).name)]
    learner: Annotated[str, BeforeValidator(read_learner_name)] = DEFAULT_LEARNER
    encoding: Annotated[str, BeforeValidator(read_encoding_name)] = RAW
    num_envs: Count | None = None
    init: PlayerName | None = None  # the policy whose weights the run starts from
    seed: Annotated[int, whole_from(0, 2**63 - 1)] = 0
    steps: Annotated[int, whole_from(1, 10**15)] | None = None
    seconds: Annotated[float, real_from(0.01, 10**9)] | None = None  # with both, the first to run out ends the run
    stay_within_steps: Annotated[bool, FLAG] = False  # stop before an update that would pass `steps`
    device: Annotated[str, BeforeValidator(_device)] = "cpu"
    threads: Annotated[int, whole_from(1, 256)] = 1
    checkpoint_seconds: Annotated[float, real_from(0, 10**9)] = 60.0  # one is also written at each evaluation
    opponents: Annotated[tuple[PlayerName, ...], list_of("players", 64, 1)] = (USUAL_OPPONENT,)  # drawn for each seat
    rules: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    hyperparameters: dict[str, Any] = {}  # noqa: RUF012
    self_play: SelfPlay = SelfPlay()
    evaluation: Evaluation = Evaluation()

    @model_validator(mode="after")
    def _has_a_budget(self) -> Self:
        if self.steps is None and self.seconds is None:
            raise InputError("has no budget. Set steps or seconds.")
        return self

    @property
    def support(self) -> LearnerSupport:
        return learner_support(self.learner)

    def game_and_rules(self) -> tuple[Game[Any], Rules]:
        game = find_game(self.game)
        return game, game.read_rules(self.rules)

    def evaluation_rules(self) -> Rules:
        game, rules = self.game_and_rules()
        tested: Rules = support_for(game).training.test_rules(rules) if self.evaluation.held_out else rules
        return tested

    def players(self) -> tuple[PlayerSpec, ...]:
        """Return the opponents, and then the opponent of the curve."""
        return (*self.opponents, self.evaluation.against)

    def with_players(self, players: Sequence[PlayerSpec], init: PlayerSpec | None) -> Self:
        """Return a copy with others in the places of `players()` and `init`."""
        *opponents, against = players
        evaluation = self.evaluation.model_copy(update={"against": against})
        return self.model_copy(update={"opponents": tuple(opponents), "evaluation": evaluation, "init": init})

    def learners_code(self) -> list[str]:
        return code_names(self.learner, self.encoding, self.hyperparameters)

    def games_at_once(self, learners_class: object = None) -> int:
        usual = getattr(learners_class, "num_envs", _USUAL_NUM_ENVS)
        return self.num_envs or whole(usual, 1, 2**20, "the learner's num_envs")

    def stored(self) -> dict[str, Any]:
        """Return it as plain data, in the shape of a config's file."""
        unused = {"encoding"} if self.support.has_own_features else None
        return self.model_dump(mode="json", exclude_none=True, exclude=unused) | {"format_version": FORMAT_VERSION}

    def settings(self) -> dict[str, Any]:
        """Return every setting under its dotted name."""
        flat: dict[str, Any] = {}
        for key, value in self.stored().items():
            if isinstance(value, dict):
                flat |= {f"{key}.{name}": inner for name, inner in value.items()}
            else:
                flat[key] = value
        return flat
