"""Questions with exact answers, from the positions that plausible play meets."""

import itertools
import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from dungeon_envs._api import (
    Array,
    Game,
    InputError,
    PathLike,
    Rules,
    choose,
    deal_seeds,
    find_game,
    flag,
    make_folder,
    read_seed,
    require_new,
    user_path,
    whole,
    write_new,
)

from .._common import progress
from .._common.display import Parts, Table, displayed
from .._common.reports import Report
from .._contracts.registry import support_for
from .._evaluation.intervals import mean_estimate
from .._evaluation.matches import as_list, games_at_once, match_rules, play_out, rotating
from .._evaluation.metrics import metric_of
from .._players.loading import Loading, find_player
from .prompts import VERSION, Decision, digest
from .rewards import Verdict, verdict_on

FORMAT_VERSION = 1
MAX_QUESTIONS = 10**6
_PLAUSIBLE = "noisy:0.2:heuristic"
_GAMES_AT_ONCE, _TEST_ONE_IN = 1024, 4
_MOST_BATCHES_TO_COME = 500  # at the latest batch's rate of new questions
_DIGITS = 12  # of a value; the ones beyond differ from machine to machine


class _Question(NamedTuple):
    row: dict[str, Any]
    observation: Array
    actions: list[int]


def _met(game: Game[Any], rules: Rules, players: Sequence[Any], seed: int) -> Array:
    """The first player's observations in some games, in a random order."""
    count, seen = min(_GAMES_AT_ONCE, games_at_once(game, rules)), []

    def watch(numbers: Array, seats: Array, observations: Array, actions: Array) -> None:
        seen.append(observations[seats == numbers % rules.players])

    play_out(
        game, rules, players, rotating(count, rules.players, len(players) - 1), deal_seeds(seed, count), seed, watch
    )
    return np.random.default_rng(seed).permutation(np.concatenate(seen))


class _Source:
    def __init__(self, game: str, split: str, against: Any, allow_code: bool, options: dict[str, Any]) -> None:
        self.game, self.is_test = find_game(game), choose(split, ("train", "test"), "split") == "test"
        self._support = support = support_for(self.game)
        rules = (
            self.game.read_rules(options, beside=questions)
            if against is None
            else match_rules(self.game, options, against, questions)
        )
        self.rules = rules = (
            support.training.test_rules(rules) if self.is_test else support.training.training_rules(rules)
        )
        how = Loading(0, allow_code=flag(allow_code, "allow_code"))
        opponents = [find_player(one, self.game, rules, how) for one in as_list(against)]
        self._values_of = support.questions.known_action_values(rules, opponents or None)
        self._players = [
            find_player(_PLAUSIBLE, self.game, rules, how) for _ in range(1 if opponents else min(rules.players, 2))
        ] + opponents

    def _question(self, observation: Array) -> _Question | None:
        """None unless the position belongs to this split, and its choice is known to matter."""
        if not self._support.questions.may_be_known(observation, self.rules):
            return None
        if (int(digest(self._support.questions.identity(observation)), 16) % _TEST_ONE_IN == 0) != self.is_test:
            return None
        (values,) = self._values_of(observation[None])
        if not np.fmax.reduce(values) - np.fmin.reduce(values) >= self._support.questions.noticeable_loss(self.rules):
            return None
        decision = Decision(self.game, observation)
        row: dict[str, Any] = {
            "id": f"{self.game.name}-{digest(decision.prompt)[:16]}",
            "prompt": decision.prompt,
            "moves": decision.moves,
        }
        row |= {
            "values": values[decision.actions].round(_DIGITS).tolist(),
            "wording": VERSION,
            "format_version": FORMAT_VERSION,
        }
        return _Question(row, observation.copy(), decision.actions)

    def _all(self, count: int, seed: int) -> Iterator[_Question]:
        """Each once, the more often met the sooner. A larger count only adds to the end."""
        seen, ids = set[bytes](), set[str]()
        for batch in itertools.count():
            before, batch_seed = len(ids), int(deal_seeds(seed, batch + 1)[-1])
            for observation in _met(self.game, self.rules, self._players, batch_seed):
                if (key := observation.tobytes()) not in seen:
                    seen.add(key)
                    if (question := self._question(observation)) and question.row["id"] not in ids:
                        ids.add(question.row["id"])
                        yield question
            if (len(ids) - before) * _MOST_BATCHES_TO_COME < count - len(ids):
                raise InputError(
                    f"plausible play meets only about {len(ids):,} different questions of this split under these "
                    "rules. Ask for no more than that."
                )

    def draw(self, count: object, seed: object) -> list[_Question]:
        wanted = whole(count, 1, MAX_QUESTIONS, "count")
        found = self._all(wanted, read_seed(seed))
        return [next(found) for _ in progress.tracked(range(wanted), "drawing questions")]


@progress.shown()
def questions(
    game: str,
    count: int = 1000,
    split: str = "test",
    seed: int = 0,
    *,
    against: Any = None,
    allow_code: bool = False,
    **rules: Any,
) -> list[dict[str, Any]]:
    """Each has an `id`, a `prompt`, the words of its `moves`, and their exact `values`, of which higher is better.

    The splits "train" and "test" share no position. The values are against `against`, or else against solved play.
    """
    return [question.row for question in _Source(game, split, against, allow_code, rules).draw(count, seed)]


def _baselines(source: _Source, drawn: Sequence[_Question]) -> list[dict[str, Any]]:
    heuristic = find_player("heuristic", source.game, source.rules)
    verdicts: dict[str, list[Any]] = {"random": [], "first listed": [], "heuristic": [], "perfect": []}
    for row, observation, actions in drawn:
        each = [verdict_on(choice, row["values"]) for choice in range(len(actions))]
        decision = Decision(source.game, observation)
        verdicts["random"].append(np.mean(each, axis=0))
        verdicts["first listed"].append(each[0])
        verdicts["heuristic"].append(each[decision.place_of(int(heuristic.act(observation[None], None)[0]))])
        verdicts["perfect"].append(min(each))
    rows = []
    for name, found in verdicts.items():
        columns = dict(zip(Verdict._fields, np.array(found, float).T, strict=True))
        means = {key: float(columns[key].mean()) for key in ("loss", "reward", "best")}
        rows.append({"answers": name, **means, "loss_error": mean_estimate(columns["loss"]).error})
    return rows


def _parts(report: Report) -> Parts:
    rows = [
        (row["answers"], f"{row['loss']:.4f} ± {row['loss_error']:.4f}", f"{row['best']:.1%}", f"{row['reward']:z.3f}")
        for row in report["baselines"]
    ]
    title = f"Wrote {report['count']:,} {report['split']} questions, in wording {report['wording']}, to {report['out']}"
    yield Table(
        title, ["answers", f"mean loss in {report['unit']} ± its standard error", "best moves", "mean reward"], rows
    )


@progress.shown()
def write_questions(
    game: str,
    out: PathLike,
    *,
    count: int = 1000,
    split: str = "test",
    seed: int = 0,
    against: Any = None,
    allow_code: bool = False,
    **rules: Any,
) -> Report:
    """`dungeon questions`: a new file with one on each line. The report says what some simple answers score."""
    path = user_path(out)
    if path.suffix.lower() != ".jsonl":
        raise InputError(f"{out}: must be the name of a .jsonl file")
    require_new(path)
    source = _Source(game, split, against, allow_code, rules)
    make_folder(path.parent)
    drawn = source.draw(count, seed)
    write_new(path, "".join(json.dumps(question.row) + "\n" for question in drawn))
    report = Report(game=source.game.name, rules=source.rules.as_dict(), split="test" if source.is_test else "train")
    report |= {
        "count": len(drawn),
        "wording": VERSION,
        "out": str(out),
        "unit": metric_of(source.game, source.rules).unit,
    }
    return displayed(Report(report, baselines=_baselines(source, drawn)), _parts)
