"""The settings of a training run."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from dungeon_envs._api import (
    FLAG,
    Checked,
    Game,
    InputError,
    Rules,
    find_game,
    list_of,
    plain,
    real_from,
    shown,
    whole,
    whole_from,
)

from ..._contracts.learner_support import MOVE_PPO, Count, MovePPOSettings, Share, code_names, read_learner_name
from ..._games import support_for
from ..._players.encodings import RAW, read_encoding_name
from ..._players.move_network.description import Network
from ..._players.names import with_path

FORMAT_VERSION = 2
BUDGET = ("steps", "seconds")
MOVE_PPO_KEYS, OTHER_LEARNERS_KEYS = ("ppo", "network"), ("hyperparameters", "encoding")
MACHINE = ("device", "threads", "checkpoint_seconds")  # settings that a run may change when it resumes


def _device(name: object) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"cpu|auto|mps|(cuda|xpu)(:\d+)?", plain(name)):
        raise InputError(f'must be "cpu", "cuda", "cuda:1", "xpu", "mps" or "auto", not {shown(name)}')
    return plain(name)


def _player_name(name: object) -> str:
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"must be the name of a player, not {shown(name)}")
    return name.strip()


PlayerName = Annotated[str, BeforeValidator(_player_name)]


class SelfPlay(Checked):
    share: Share = 0.0  # the chance that a seat goes to a past snapshot, not to one of `opponents`
    pool: Annotated[int, whole_from(1, 256)] = 8  # how many of the latest snapshots are kept
    every: Annotated[int, whole_from(1, 10**9)] = 10  # updates between snapshots


class Evaluation(Checked):
    times: Annotated[int, whole_from(1, 2000)] = 20  # spread evenly over the budget
    episodes: Annotated[int, whole_from(2, 10**6)] = 500  # where the result cannot be exact
    against: PlayerName = "heuristic"
    exact: Annotated[bool, FLAG] | None = None  # by default, where that is quick
    held_out: Annotated[bool, FLAG] = False  # on the game's variations for testing, which training never meets
    deals: Annotated[int, whole_from(0, 2**63 - 1)] | None = None  # the curve's seed; by default, one from the run's

    def opponent_label(self) -> str:
        """`against`, without the folders of the policy file that it names."""
        return with_path(self.against, lambda path: Path(path).name)


class Config(Checked):
    format_version: Annotated[int, whole_from(1, FORMAT_VERSION)] = FORMAT_VERSION
    game: Annotated[str, BeforeValidator(lambda name: find_game(name).name)]
    learner: Annotated[str, BeforeValidator(read_learner_name)] = MOVE_PPO
    encoding: Annotated[str, BeforeValidator(read_encoding_name)] = RAW
    num_envs: Count | None = None  # for `move-ppo` this is ppo.envs
    init: PlayerName | None = None  # the policy whose weights the run starts from
    seed: Annotated[int, whole_from(0, 2**63 - 1)] = 0
    steps: Annotated[int, whole_from(1, 10**15)] | None = None
    seconds: Annotated[float, real_from(0.01, 10**9)] | None = None  # with both, the first to run out ends the run
    stay_within_steps: Annotated[bool, FLAG] = False  # stop before an update that would pass `steps`
    device: Annotated[str, BeforeValidator(_device)] = "cpu"
    threads: Annotated[int, whole_from(1, 256)] = 1
    checkpoint_seconds: Annotated[float, real_from(0, 10**9)] = 60.0  # one is also written at each evaluation
    opponents: Annotated[tuple[PlayerName, ...], list_of("players", 64, 1)] = ("heuristic",)  # drawn for each seat
    rules: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    network: Network = Network()
    ppo: MovePPOSettings = MovePPOSettings()
    hyperparameters: dict[str, Any] = {}  # noqa: RUF012
    self_play: SelfPlay = SelfPlay()
    evaluation: Evaluation = Evaluation()

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.steps is None and self.seconds is None:
            raise InputError("has no budget. Set steps or seconds.")
        moves = support_for(find_game(self.game)).moves
        if self.ppo.shaping and not (moves and moves.potential):
            raise InputError(f"ppo, shaping: {self.game} has no shaped reward. Set it to 0.")
        return self

    def game_and_rules(self) -> tuple[Game[Any], Rules]:
        game = find_game(self.game)
        return game, game.read_rules(self.rules)

    def evaluation_rules(self) -> Rules:
        game, rules = self.game_and_rules()
        tested: Rules = support_for(game).test_rules(rules) if self.evaluation.held_out else rules
        return tested

    def learner_keywords(self) -> dict[str, Any]:
        if self.learner != MOVE_PPO:
            return self.hyperparameters
        return {"game": self.game, "rules": self.rules, **dict(self.network), **self.ppo.model_dump()}

    def learners_code(self) -> list[str]:
        return code_names(self.learner, self.encoding, self.hyperparameters)

    def games_at_once(self, learners_own: object) -> int:
        if self.learner == MOVE_PPO:
            return self.ppo.envs
        return self.num_envs or whole(learners_own, 1, 2**20, "the learner's num_envs")

    def stored(self) -> dict[str, Any]:
        """As plain data, without the tables of a learner that is not in use."""
        unused = OTHER_LEARNERS_KEYS if self.learner == MOVE_PPO else MOVE_PPO_KEYS
        return self.model_dump(mode="json", exclude_none=True, exclude=set(unused)) | {"format_version": FORMAT_VERSION}

    def settings(self) -> dict[str, Any]:
        """Every setting under its dotted name."""
        flat: dict[str, Any] = {}
        for key, value in self.stored().items():
            flat |= (
                {f"{key}.{name}": inner for name, inner in value.items()} if isinstance(value, dict) else {key: value}
            )
        return flat
