"""`collect`: a player's games as a dataset for offline learning."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dungeon_envs._api import (
    Array,
    Game,
    InputError,
    PathLike,
    Rules,
    deal_seeds,
    find_game,
    flag,
    name_of,
    quoted,
    read_seed,
    real,
    require_memory,
    seed_players,
)

from .._common import progress
from .._common.display import Parts, Table, displayed
from .._common.notes import note
from .._common.reports import Report
from .._common.spelling import as_option, on_the_command_line
from .._contracts.registry import support_for
from .._contracts.solving import NotExact
from .._evaluation.evaluating import contestants, heading, label
from .._evaluation.matches import games_at_once, match_rules
from .._evaluation.solving import note_a_long_solve
from .._players.asking import Inconsistent, probabilities_behind
from .._players.base import counted_replies, searches
from .._players.loading import Loading, find_player
from .._players.noisy import NoisyPlayer, noisy_name, noisy_probabilities
from .groups import Groups, read_groups
from .minari import MinariWriter
from .npz import Columns, NpzWriter
from .playing import play_episodes
from .references import reference_scores

_EPISODES_FOR_EACH_TRIAL = 128
_MOST_TRIALS = 64
_PARTS = 50  # of a long collection, for its progress
_SMALLEST_PART = 256


def _exact_values(game: Game[Any], rules: Rules, opponents: Sequence[Any]) -> Callable[[Array], Array] | None:
    note_a_long_solve(game, rules)
    try:
        return support_for(game).solving.best_action_values(rules, opponents)
    except NotExact:
        return None


def _add_probabilities(parts: Sequence[Columns], player: Any, noise: float) -> bool:
    """After all games are played, so that asking the player again changes none of them. False if they are unknown."""
    chosen = [part.pop("chosen") for part in parts]
    found = []
    try:
        for part, actions in progress.tracked(list(zip(parts, chosen, strict=True)), "asking for probabilities"):
            probabilities = probabilities_behind(player, part["observations"], part["masks"], actions)
            if noise:
                probabilities = noisy_probabilities(probabilities, part["masks"], noise)
            found.append(probabilities.astype(np.float32))
    except Inconsistent as refusal:
        note(f"the dataset has no probabilities: {refusal}")
        return False
    for part, probabilities in zip(parts, found, strict=True):
        part["probabilities"] = probabilities
    return True


def _require_room(sample: Columns, episodes: int) -> None:
    """For so many episodes like those of `sample`, with their exact values, probabilities and a packed copy."""
    size = sum(column.nbytes for column in sample.values()) + 8 * sample["masks"].size
    size_of_one = size / (sample["episodes"][-1] + 1)
    require_memory(
        1.5 * size_of_one * episodes,
        f"a dataset of {episodes:,} episodes",
        "Collect fewer, or several with other seeds.",
    )


def _trial(game: Game[Any], rules: Rules, episodes: int) -> Columns:
    """A few games of the heuristic, which is quick, and whose games are about as long as any."""
    heuristic = find_player("heuristic", game, rules, Loading(0))
    deals = deal_seeds(0, min(1 + episodes // _EPISODES_FOR_EACH_TRIAL, _MOST_TRIALS))
    return play_episodes(game, rules, [heuristic], deals, Groups(), 0, np.random.default_rng(0))


def _without_noise(player: Any, noise: float) -> tuple[Any, float]:
    """The player inside any `noisy:`, and all the noise together. So the name and the option give the same games."""
    while isinstance(player, NoisyPlayer):
        noise += (1 - noise) * player.noise
        player = player.player
    return player, noise


def _play_in_parts(
    game: Game[Any], rules: Rules, players: Sequence[Any], deals: Array, groups: Groups, noise: float, seed: int
) -> list[Columns]:
    at_once = min(max(len(deals) // _PARTS, _SMALLEST_PART), games_at_once(game, rules))
    if any(searches(player) for player in players):
        at_once = 1
    at_once = groups.rounded_up(at_once)
    generator = np.random.default_rng(seed)
    seed_players(players, seed)
    parts: list[Columns] = []
    for start in progress.tracked(range(0, len(deals), at_once), "collecting"):
        episodes = slice(start, start + at_once)
        part = play_episodes(game, rules, players, deals[episodes], groups.of_episodes(episodes), noise, generator)
        if not parts:
            _require_room(part, len(deals))
        part["episodes"] += start
        parts.append(part)
    return parts


def _why_no_seeds(opponents: Sequence[Any], budget: int | None, groups: Groups) -> str | None:
    """Why a Minari dataset's env would not give each episode back from its deal, if it would not."""
    if not groups.are_usual_games:
        return "they begin in groups or at given positions"
    for opponent in opponents:
        who = f"the opponent {quoted(name_of(opponent))}"
        if hasattr(opponent, "probabilities") and not opponent.scripted:
            return f"{who} draws its moves for many games from one generator"
        if searches(opponent) and budget is not None:
            return f"{who} has its default budget in the recovered env"
    return None


def _report_parts(report: Report) -> Parts:
    size = f"{report['rows']:,} decisions from {report['episodes']:,} episodes"
    if "arrays" in report:
        rows = [(name, array.shape, array.dtype) for name, array in report["arrays"].items()]
        yield Table(f"The arrays hold {size}.", ["array", "shape", "type"], rows)
    elif "out" in report:
        yield f"Wrote {size} to {report['out']}"
    else:
        yield f"Wrote {size} to the Minari dataset {report['minari']}"
    values = "Each row has the" if report["best_action_values"] else "It has no"
    yield f"Their mean return is {report['mean_return']:z.4f}. {values} exact values of best play."


@progress.visible()
def collect(
    game: str,
    player: Any,
    against: Any = None,
    *,
    episodes: int | None = None,
    noise: float = 0.0,
    group: int = 1,
    shared_luck: bool = False,
    start_positions: Any = None,
    seed: int = 0,
    out: PathLike | None = None,
    minari: str | None = None,
    values: bool = True,
    sample: bool = False,
    budget: int | None = None,
    allow_code: bool = False,
    **rules: Any,
) -> Report:
    """Plays games, and gives each of the player's decisions as a row of a dataset.

    Args:
        game: The game's name.
        player: The player whose decisions are kept, as an object or a name.
        against: One player for all the other seats, or a list with one for each. With none, the player is alone.
        episodes: How many games to play: 10,000 by default, or 100 with a player that searches. It must be a
            multiple of `group`.
        noise: The chance that a random legal move takes the place of the player's.
        group: How many episodes in a row begin at the same position, in the same seat. That position is the player's
            first decision in a new game, unless `start_positions` gives one.
        shared_luck: Whether the episodes of a group get the same dice, turn by turn, or the same order of tiles.
        start_positions: An observation for each group, in which the player is to move. The group begins there, in
            seat 0 at turn 1. They set the number of episodes.
        seed: The same seed gives the same dataset.
        out: A new `.npz` file to write.
        minari: The id of a new Minari dataset to write instead, such as `"dice/expert-v0"`.
        values: Whether each row gets the exact `best_action_values`, where the game has them. They need a solve of
            the whole game.
        sample: Whether a trained policy draws its actions, instead of taking the likeliest.
        budget: The placements that `search` may judge for one move.
        allow_code: Whether a policy file may import the code that it names.
        **rules: The game's rule options, such as `goal=4`.

    Returns:
        A report of the options, with the count of `rows`, the `mean_return`, and whether the rows have `probabilities`
        and `best_action_values`. With neither `out` nor `minari`, nothing is written, and `arrays` holds the dataset:
        `observations`, `masks`, `actions`, `rewards`, `next_observations`, `next_masks`, `terminated`, `truncated`,
        `episodes` and `seats`, and those two where they are known.

    Raises:
        ValueError: An option is wrong, the dataset would not fit in memory, or its name is taken.
    """
    found = find_game(game)
    seed = read_seed(seed)
    noise = real(noise, 0, 1, "noise")
    checked = match_rules(found, rules, against, beside=collect)
    groups = read_groups(found, checked, group, shared_luck, start_positions)
    destinations = (out is not None) + (minari is not None)
    if destinations > 1 or (not destinations and on_the_command_line()):
        raise InputError(
            f"say where the dataset goes, with one of {as_option('out', 'FILE.npz')} and {as_option('minari', 'ID')}"
        )
    npz_writer = None if out is None else NpzWriter(out)
    minari_writer = None if minari is None else MinariWriter(str(minari), found, checked, against)
    how = Loading(seed, flag(sample, "sample"), budget, flag(allow_code, "allow_code"))
    first, *opponents = contestants(found, checked, player, against, how)
    first, all_noise = _without_noise(first, noise)
    players = [first, *opponents]
    count = groups.episode_count(episodes, players, checked)
    _require_room(_trial(found, checked, count), count)

    best_values = _exact_values(found, checked, opponents) if flag(values, "values") else None
    deals = deal_seeds(seed, count)
    with counted_replies(players) as replies:
        parts = _play_in_parts(found, checked, players, deals, groups, all_noise, seed)
    if best_values:
        for part in progress.tracked(parts, "looking up the exact values"):
            part["best_action_values"] = best_values(part["observations"]).astype(np.float32)
    has_probabilities = _add_probabilities(parts, first, all_noise)

    report = heading(found, checked, player, against) | {"episodes": count, "noise": noise, "seed": seed}
    report["behaviour"] = noisy_name(noise, label(player)) if noise else label(player)
    report |= groups.description()
    del report["metric"]
    description = json.dumps(report)
    report["rows"] = sum(len(part["rewards"]) for part in parts)
    report["mean_return"] = float(sum(part["rewards"].sum(dtype=float) for part in parts) / count)
    report |= {"best_action_values": best_values is not None, "probabilities": has_probabilities} | replies
    if minari_writer:
        references = reference_scores(found, checked, opponents, best_values, count)
        why_no_seeds = _why_no_seeds(opponents, budget, groups)
        if why_no_seeds:
            note(f"the episodes have no seeds, since {why_no_seeds}.")
        minari_writer.write(parts, description, None if why_no_seeds else deals, references)
        report |= minari_writer.where
    elif npz_writer:
        npz_writer.write(parts, description)
        report |= npz_writer.where
    else:
        report["arrays"] = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return displayed(Report(report), _report_parts)
