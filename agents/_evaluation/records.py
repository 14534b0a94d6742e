"""Game records: every move and every chance outcome of one episode, as versioned JSON."""

import contextlib
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator

from dungeon_envs import Position
from dungeon_envs._api import (
    MAX_PLAYERS,
    AlreadyExists,
    Array,
    Checked,
    Game,
    InputError,
    PathLike,
    Rules,
    check_version,
    draw_outcome,
    find_game,
    list_of,
    make_folder,
    normalised,
    opening,
    parse_json,
    pinned_rules,
    quoted,
    read_env_id,
    read_text,
    whole_from,
    write_new,
)

from .._common.notes import note

FORMAT_VERSION = 1
MAX_RECORD_BYTES = 128 * 2**20
MAX_RECORDS = 100_000


class Record(Checked):
    format_version: Annotated[int, whole_from(1, FORMAT_VERSION)]
    env_id: Annotated[str, BeforeValidator(read_env_id)]
    rules: dict[str, Any]
    players: Annotated[tuple[str, ...], list_of("players", MAX_PLAYERS)]
    events: list[Any]  # {"seat": 0, "action": 12}, or {"chance": an outcome as a position names it}
    returns: Annotated[tuple[float, ...], list_of("returns", MAX_PLAYERS)]


def record_text(game: Game[Any], rules: Rules, players: list[str], events: list[Any], end: Position) -> str:
    head = {"format_version": FORMAT_VERSION, "env_id": game.env_id, "rules": rules.as_dict()}
    return json.dumps(head | {"players": players, "events": events, "returns": end.returns()}) + "\n"


def _write_to_first_free(paths: Iterator[Path], text: str) -> None:
    for path in paths:
        with contextlib.suppress(AlreadyExists):  # another process records into this folder too
            write_new(path, text)
            return


class Recorder:
    def __init__(self, folder: PathLike, episodes: int) -> None:
        if episodes > MAX_RECORDS:
            raise InputError(f"{episodes:,} games are too many to record: the limit is {MAX_RECORDS:,}")
        self._folder = make_folder(folder)
        self._actions: list[list[int]] = [[] for _ in range(episodes)]

    def watch(self, episodes: Array, seats: Array, observations: Array, actions: Array) -> None:
        for episode, action in zip(episodes.tolist(), actions.tolist(), strict=True):
            self._actions[episode].append(action)

    def write(self, game: Game[Any], rules: Rules, deal_seeds: Array, names: list[list[str]]) -> None:
        """Play each episode again to learn its luck. Records that are in the folder already keep their names."""
        paths = (self._folder / f"game-{number:05}.json" for number in itertools.count())
        free = (path for path in paths if not path.exists())
        for deal_seed, actions, players, path in zip(deal_seeds.tolist(), self._actions, names, free, strict=False):
            position = opening(game, rules, deal_seed)
            moves = iter(actions)
            pinned = pinned_rules(position)
            events: list[dict[str, Any]] = []
            while not position.is_over:
                if position.is_chance:
                    events.append({"chance": draw_outcome(position)})
                else:
                    events.append({"seat": position.to_move, "action": next(moves)})
                    position.play(events[-1]["action"])
            text = record_text(game, pinned, players, events, position)
            if len(text) > MAX_RECORD_BYTES:
                note(f"{path} is not written: its {len(events):,} events pass the limit of {MAX_RECORD_BYTES:,} bytes.")
            else:
                _write_to_first_free(itertools.chain([path], free), text)


class Moment(NamedTuple):
    """A position where a decision is due or the game is over, and what led to it."""

    position: Position
    caption: str


def read_record(path: PathLike) -> Record:
    data = parse_json(read_text(path, MAX_RECORD_BYTES), path)
    check_version(data, FORMAT_VERSION, path)
    record = Record.read(data, path)
    for name, value in record.rules.items():
        if find_game(record.env_id).names_a_file(normalised(name), value):
            raise InputError(
                f"{path}: rules, {normalised(name)}: a record holds all that it needs, and cannot name a file"
            )
    return record


def _apply(game: Game[Any], position: Position, event: Any, players: tuple[str, ...]) -> str:
    """Returns the event in words, if it is not plain from the position that it leaves."""
    if not isinstance(event, dict) or event.keys() not in ({"chance"}, {"seat", "action"}):
        raise InputError(f'must have "seat" and "action", or "chance", not {quoted(event)}')
    seat = position.to_move
    if position.is_over:
        raise InputError("the game is over")
    if position.is_chance and "chance" not in event:
        raise InputError('is a move, but a roll or a draw is due here, so an event with "chance" is missing')
    if "chance" in event:
        if not position.is_chance:
            raise InputError(f"is an outcome of chance, but a move of seat {seat} is due here")
        position.force(event["chance"])
        return game.chance_words(event["chance"])
    if not isinstance(event["seat"], int | float):
        raise InputError(f"the seat must be a number without quotes, not {quoted(event['seat'])}")
    if event["seat"] != seat:
        raise InputError(f"seat {quoted(event['seat'])} moves, but it is the turn of seat {seat}")
    words = f"{players[seat]} (player {seat}): {position.describe(event['action'])}"
    position.play(event["action"])
    return words


def moments(record: Record, source: object) -> Iterator[Moment]:
    """Replay a record, and refuse the first thing in it that the rules do not allow. The position is reused."""
    game = find_game(record.env_id)
    position = opening(game, game.read_rules(record.rules, source))
    if len(record.players) != position.players:
        raise InputError(f"{source}: names {len(record.players)} players for {position.players} seats")
    words: list[str] = []
    for number, event in enumerate(record.events):
        if not number and not position.is_chance:
            yield Moment(position, "")
        try:
            words.append(_apply(game, position, event, record.players))
        except (ValueError, TypeError) as error:
            raise InputError(f"{source}: event {number}: {error}") from None
        if not position.is_chance and not (game.simultaneous and position.to_move):
            yield Moment(position, "; ".join(filter(None, words)))
            words = []
    if not position.is_over:
        raise InputError(f"{source}: is cut off: the game is not over after its {len(record.events)} events")
    if list(record.returns) != position.returns():
        raise InputError(
            f"{source}: states the returns {list(record.returns)}, but the rules give {position.returns()}"
        )
