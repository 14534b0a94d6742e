"""The settings of a training run."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from dungeon_envs._api import Checked, Game, Rules, find_game, list_of, plain, real_from, shown, whole_from

from .._games import support_for
from .._network.policy_file import Network
from .._players.loading import with_path

FORMAT_VERSION = 1
BUDGET = ("steps", "seconds")
MACHINE = ("device", "threads", "checkpoint_seconds")  # settings that a run may change when it resumes


def _device(name: object) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"cpu|auto|mps|(cuda|xpu)(:\d+)?", plain(name)):
        raise ValueError(f'must be "cpu", "cuda", "cuda:1", "xpu", "mps" or "auto", not {shown(name)}')
    return plain(name)


def _player_name(name: object) -> str:
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f"must be the name of a player, not {shown(name)}")
    return name.strip()


PlayerName = Annotated[str, BeforeValidator(_player_name)]
Share = Annotated[float, real_from(0, 1)]


class PPO(Checked):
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


class SelfPlay(Checked):
    share: Share = 0.0  # the chance that a seat goes to a past snapshot, not to one of `opponents`
    pool: Annotated[int, whole_from(1, 256)] = 8  # how many of the latest snapshots are kept
    every: Annotated[int, whole_from(1, 10**9)] = 10  # updates between snapshots


class Evaluation(Checked):
    times: Annotated[int, whole_from(1, 2000)] = 20  # spread evenly over the budget
    episodes: Annotated[int, whole_from(2, 10**6)] = 500  # where the result cannot be exact
    against: PlayerName = "heuristic"

    def opponent_label(self) -> str:
        """`against`, without the folders of the policy file that it names."""
        return with_path(self.against, lambda path: Path(path).name)


class Config(Checked):
    format_version: Annotated[int, whole_from(1, FORMAT_VERSION)] = FORMAT_VERSION
    game: Annotated[str, BeforeValidator(lambda name: find_game(name).name)]
    seed: Annotated[int, whole_from(0, 2**63 - 1)] = 0
    steps: Annotated[int, whole_from(1, 10**15)] | None = None
    seconds: Annotated[float, real_from(0.01, 10**9)] | None = None  # with both, the first to run out ends the run
    device: Annotated[str, BeforeValidator(_device)] = "cpu"
    threads: Annotated[int, whole_from(1, 256)] = 1
    checkpoint_seconds: Annotated[float, real_from(0, 10**9)] = 60.0  # one is also written at each evaluation
    opponents: Annotated[tuple[PlayerName, ...], list_of("players", 64, 1)] = ("heuristic",)  # drawn for each seat
    rules: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    network: Network = Network()
    ppo: PPO = PPO()
    self_play: SelfPlay = SelfPlay()
    evaluation: Evaluation = Evaluation()

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.steps is None and self.seconds is None:
            raise ValueError("has no budget. Set steps or seconds.")
        moves = support_for(find_game(self.game)).moves
        if self.ppo.shaping and not (moves and moves.potential):
            raise ValueError(f"ppo, shaping: {self.game} has no shaped reward. Set it to 0.")
        return self

    def game_and_rules(self) -> tuple[Game[Any], Rules]:
        game = find_game(self.game)
        return game, game.read_rules(self.rules)

    def settings(self) -> dict[str, Any]:
        """Every setting under its dotted name."""
        flat: dict[str, Any] = {}
        for key, value in self.model_dump(mode="json").items():
            flat |= (
                {f"{key}.{name}": inner for name, inner in value.items()} if isinstance(value, dict) else {key: value}
            )
        return flat
