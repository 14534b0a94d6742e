"""Questions with exact answers, from the positions that plausible play meets."""

import copy
import hashlib
import itertools
import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from dungeon_envs._api import (
    Array,
    InputError,
    PathLike,
    choose,
    deal_seeds,
    find_game,
    flag,
    make_folder,
    opening,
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
from .._evaluation.evaluating import label
from .._evaluation.intervals import mean_estimate
from .._evaluation.matches import as_list, games_at_once, match_rules, play_out, rotating
from .._evaluation.metrics import metric_of
from .._players.loading import Loading, find_player
from .judging import kinds_of
from .prompts import VERSION, Decision, digest, rules_text
from .rewards import FORMAT_VERSION, Row, by_decision, verdict_on

MAX_QUESTIONS = 10**6
_PLAUSIBLE = "noisy:0.2:heuristic"
_TEST_ONE_IN = 4
_MOST_GAMES_AT_ONCE = 1024
_FEWEST_GAMES_AT_ONCE = 8
_QUESTIONS_A_GAME = 8  # about as many as a game gives, at most
_GAMES_WITHOUT_A_QUESTION = 1000  # after so many, there is taken to be none
_DIGITS = 12  # of a value; the ones beyond differ from machine to machine


class _Source:
    """The questions of one split. The arguments are those of `questions`."""

    def __init__(
        self,
        game: str,
        split: str,
        against: Any,
        player: Any,
        brief: bool,
        chat: bool,
        allow_code: bool,
        options: dict[str, Any],
    ) -> None:
        self.game = find_game(game)
        self.split = choose(split, ("train", "test"), "split")
        self._is_brief = flag(brief, "brief")
        self._is_chat = flag(chat, "chat")
        support = support_for(self.game)
        self._support = support.questions
        if against is None:
            rules = self.game.read_rules(options, beside=questions)
        else:
            rules = match_rules(self.game, options, against, questions)
        rules = support.training.test_rules(rules) if self.split == "test" else support.training.training_rules(rules)
        self.rules = rules
        self._rules_text = rules_text(opening(self.game, rules))

        how = Loading(0, allow_code=flag(allow_code, "allow_code"))
        opponents = [find_player(one, self.game, rules, how) for one in as_list(against)]
        self._values_of = self._support.known_action_values(rules, opponents or None)
        if not opponents and rules.players > 1:
            against = support.players.solved_player
            opponents = [find_player(against, self.game, rules, how)]
        names = [label(one) for one in as_list(against)]
        self._against = names[0] if len(names) == 1 else names or None
        self._is_own_player = player is not None
        self._players = [find_player(_PLAUSIBLE if player is None else player, self.game, rules, how), *opponents]
        self._heuristic = find_player("heuristic", self.game, rules)

    def _positions_met(self, games: int, seed: int) -> Array:
        """Return the first player's observations in some games, in a random order."""
        seen = []

        def watch(numbers: Array, seats: Array, observations: Array, actions: Array) -> None:
            seen.append(observations[seats == numbers % self.rules.players])

        seating = rotating(games, self.rules.players, len(self._players) - 1)
        play_out(self.game, self.rules, self._players, seating, deal_seeds(seed, games), seed, watch)
        return np.random.default_rng(seed).permutation(np.concatenate(seen))

    def _question(self, observation: Array) -> dict[str, Any] | None:
        """Return None unless the position belongs to this split, and its choice is known to matter."""
        if not self._support.may_be_known(observation, self.rules):
            return None
        key = self._support.split_key(observation)
        split = "test" if int(digest(key), 16) % _TEST_ONE_IN == 0 else "train"
        if split != self.split:
            return None
        (values,) = self._values_of(observation[None])
        if not np.fmax.reduce(values) - np.fmin.reduce(values) >= self._support.noticeable_loss(self.rules):
            return None

        decision = Decision(self.game, observation, brief=self._is_brief)
        kinds = kinds_of(self.game, observation, decision.actions, values)
        completion = f"Answer: {decision.moves[kinds.index('')]}"
        return {
            "id": f"{self.game.name}-{digest(decision.prompt)[:16]}",
            "decision": digest(self._rules_text, self._support.identity(observation))[:16],
            "against": self._against,
            "prompt": [{"role": "user", "content": decision.prompt}] if self._is_chat else decision.prompt,
            "completion": [{"role": "assistant", "content": completion}] if self._is_chat else completion,
            "moves": decision.moves,
            "values": values[decision.actions].round(_DIGITS).tolist(),
            "kinds": kinds,
            "heuristic": decision.place_of(int(self._heuristic.act(observation[None], None)[0])),
            "wording": VERSION,
            "format_version": FORMAT_VERSION,
        }

    def _endless(self, games: int, seed: int) -> Iterator[dict[str, Any]]:
        """Yield each question as often as play meets it, from batches of so many games."""
        known: dict[bytes, dict[str, Any] | None] = {}
        times_asked: Counter[str] = Counter()
        for batch in itertools.count(1):
            for observation in self._positions_met(games, int(deal_seeds(seed, batch)[-1])):
                key = hashlib.sha256(observation.tobytes()).digest()
                if key not in known:
                    known[key] = self._question(observation)
                if row := known[key]:
                    times_asked[row["id"]] += 1
                    yield copy.deepcopy(row) | {"id": f"{row['id']}-{times_asked[row['id']]}"}
            if not times_asked and batch * games >= _GAMES_WITHOUT_A_QUESTION:
                raise InputError(
                    f"{batch * games:,} games under these rules met no choice of the {self.split} split that is known "
                    "to matter"
                )

    def draw(self, count: object, seed: object) -> list[dict[str, Any]]:
        wanted = whole(count, 1, MAX_QUESTIONS, "count")
        games = min(_MOST_GAMES_AT_ONCE, games_at_once(self.game, self.rules))
        if self._is_own_player:  # which may be slow, so it plays few more games than are needed
            games = min(games, max(wanted // _QUESTIONS_A_GAME, _FEWEST_GAMES_AT_ONCE))
        rows = self._endless(games, read_seed(seed))
        return [next(rows) for _ in progress.tracked(range(wanted), "drawing questions")]


@progress.visible()
def questions(
    game: str,
    count: int = 1000,
    split: str = "test",
    seed: int = 0,
    *,
    against: Any = None,
    player: Any = None,
    brief: bool = False,
    chat: bool = False,
    allow_code: bool = False,
    **rules: Any,
) -> list[dict[str, Any]]:
    """Draw single decisions from play, with the exact value of each move.

    A position is drawn as often as play meets it, so rows may repeat. It becomes a question if its worst move loses at
    least 0.01 of a win, 0.05 turns or 0.25 points. A tile player must be alone. On a set that is too large to solve,
    its questions come from the last five rounds.

    Args:
        game: The game's name.
        count: How many rows to draw.
        split: "train" or "test". One decision in four belongs to the test split, whatever the seed or the player.
        seed: The same seed gives the same rows.
        against: The opponent in those games and for the values, or a list with one for each other seat. By default it
            is solved play.
        player: The player whose positions are drawn, as an object or a name. By default it is `noisy:0.2:heuristic`.
        brief: Leave the rules and how to answer out of each prompt.
        chat: Give `prompt` and `completion` as lists of messages.
        allow_code: Let a named run folder import the learner class that it names.
        **rules: The game's options.

    Returns:
        The rows of a question file. Each has a `prompt`, a best reply as its `completion`, the words of its `moves`,
        and their `values`, of which higher is better.

    Raises:
        ValueError: No values are known under these rules, or play meets no question of the split.
    """
    return _Source(game, split, against, player, brief, chat, allow_code, rules).draw(count, seed)


def _baselines(rows: Sequence[Row]) -> list[dict[str, Any]]:
    """Score some simple ways to answer. Each picks at random among the places that it lists for a row."""
    ways: dict[str, Callable[[Row], Sequence[int]]] = {
        "random": lambda row: range(len(row["moves"])),
        "first listed": lambda row: [0],
        "heuristic": lambda row: [row["heuristic"]],
        "perfect": lambda row: [row["kinds"].index("")],
    }
    baselines = []
    for name, places in ways.items():
        verdicts = [np.mean([verdict_on(place, row["values"]) for place in places(row)], axis=0) for row in rows]
        losses, rewards, best, _ = np.transpose(verdicts)
        baselines.append(
            {
                "answers": name,
                "loss": float(losses.mean()),
                "reward": float(rewards.mean()),
                "best": float(best.mean()),
                "loss_error": mean_estimate(by_decision(rows, losses)).error,
            }
        )
    return baselines


def _parts(report: Report) -> Parts:
    rows = [
        (row["answers"], f"{row['loss']:.4f} ± {row['loss_error']:.4f}", f"{row['best']:.1%}", f"{row['reward']:z.3f}")
        for row in report["baselines"]
    ]
    title = f"Wrote {report['count']:,} {report['split']} questions, in wording {report['wording']}, to {report['out']}"
    yield Table(
        title, ["answers", f"mean loss in {report['unit']} ± its standard error", "best moves", "mean reward"], rows
    )


@progress.visible()
def write_questions(
    game: str,
    out: PathLike,
    *,
    count: int = 1000,
    split: str = "test",
    seed: int = 0,
    against: Any = None,
    player: Any = None,
    brief: bool = False,
    chat: bool = False,
    allow_code: bool = False,
    **rules: Any,
) -> Report:
    """Write a new file with one question on each line, and report what some simple answers score."""
    path = user_path(out)
    if path.suffix.lower() != ".jsonl":
        raise InputError(f"{out}: must be the name of a .jsonl file")
    require_new(path)
    source = _Source(game, split, against, player, brief, chat, allow_code, rules)
    make_folder(path.parent)
    rows = source.draw(count, seed)
    write_new(path, "".join(json.dumps(row) + "\n" for row in rows))
    report = Report(
        game=source.game.name,
        rules=source.rules.as_dict(),
        split=source.split,
        count=len(rows),
        wording=VERSION,
        out=str(out),
        unit=metric_of(source.game, source.rules).unit,
        baselines=_baselines(rows),
    )
    return displayed(report, _parts)
