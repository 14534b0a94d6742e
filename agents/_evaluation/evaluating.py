"""`evaluate`: how well one player does, alone or against another."""

from typing import Any

import numpy as np

from dungeon_envs._api import (
    Game,
    InputError,
    PathLike,
    Rules,
    deal_seeds,
    find_game,
    flag,
    is_list,
    name_of,
    quoted,
    read_seed,
)

from .._common import progress
from .._common.display import displayed
from .._common.notes import each_note_once, note
from .._common.reports import Report
from .._contracts.registry import support_for
from .._players.base import searches
from .._players.learned import LearnedPlayer
from .._players.loading import Loading, find_player
from .._players.move_network.player import PolicyPlayer
from .._players.names import as_spec, picked
from .display import evaluation_parts
from .matches import as_list, episode_count, match_rules, rotating
from .metrics import metric_of
from .records import Recorder
from .scoring import Results, Scorer

_USUAL_SETS = 100


def label(player: Any) -> str:
    """A player's name as the user gave it."""
    return str(player) if hasattr(player, "__fspath__") else name_of(player)


def heading(game: Game[Any], rules: Rules, player: Any, against: Any) -> Report:
    names = [label(one) for one in as_list(against)]
    opponent: str | list[str] | None = None
    if names:
        opponent = names if is_list(against) else names[0]
    return Report(
        game=game.name,
        rules=rules.as_dict(),
        player=label(player),
        against=opponent,
        picked=picked([player, *as_list(against)], game, rules),
        metric=metric_of(game, rules).name,
    )


def contestants(game: Game[Any], rules: Rules, player: Any, against: Any, how: Loading) -> list[Any]:
    """The player, and then its opponents. Only the player is asked to sample."""
    first = find_player(player, game, rules, how)
    players = [first, *(find_player(one, game, rules, how._replace(sample=False)) for one in as_list(against))]
    if how.sample and not hasattr(first, "probabilities"):
        note(f"sample has no effect, since {quoted(name_of(first))} has no probabilities to draw from.")
    note_unused_budget(how.budget, players)
    return players


def note_unused_budget(budget: int | None, players: list[Any]) -> None:
    if budget is not None and not any(map(searches, players)):
        note("budget has no effect, since no player searches.")


def _note_other_rules(player: Any, game: Game[Any], rules: Rules) -> None:
    is_trained = isinstance(player, PolicyPlayer | LearnedPlayer) and hasattr(player, "description")
    if not is_trained or player.name.startswith("pretrained"):
        return
    trained = player.description["rules"]
    tested = rules.as_dict()
    usual = support_for(game).training.training_rules(rules).as_dict()
    others = [name for name in tested | trained if trained.get(name) not in (tested.get(name), usual.get(name))]
    if others:
        note(f'"{player.name}" was trained with another setting of {" and ".join(others)}.')


@progress.visible()
@each_note_once()
def evaluate(
    game: str,
    player: Any,
    against: Any = None,
    *,
    episodes: int | None = None,
    seed: int = 0,
    exact: bool = False,
    sample: bool = False,
    budget: int | None = None,
    record: PathLike | None = None,
    allow_code: bool = False,
    **rules: Any,
) -> Report:
    """Measure how good a player is, alone or against others. Its seat rotates.

    Args:
        game: "dungeon-dice" or "mysterious-dungeons".
        player: A player object or a name.
        against: One player for all the other seats, or a list with one for each, starting after the player's. With
            none, the player is alone.
        episodes: How many games to play. The default is 10,000, or 100 if a player is slow, or 10 with `record`.
        seed: The same seed gives the same result.
        exact: Whether to compute the result instead of sampling it. On generated tile sets, `episodes` sets (100 by
            default) are drawn, and each is evaluated exactly.
        sample: Whether a trained policy draws its actions, instead of taking the likeliest.
        budget: The placements that `search` may judge for one move.
        record: A folder to store the games in, for `replay`.
        allow_code: Whether to run the code that a player's run folder names.
        **rules: The game's rule options, such as `players=3`.

    Returns:
        A report with these fields:

        - `metric`: "score", "turns" or "win_rate".
        - `mean`, its 95% `interval`, and `episodes`. The interval's ends are None if all scores were equal.
        - `by_seat`: the mean from each seat, if there are opponents.
        - `picked`: the shipped policy that `pretrained` or `search` stood for.
        - `truncated`: how many sampled dice games were cut off at `max_turns`.
        - `ceiling` and `ceiling_share`: the mean ceiling of the sampled tile games, and the score as a share of it.
        - `best_possible` and `regret`: the best response's exact result, and the gap to it.
        - `worst_case` and `exploitability`: at a dice table, the exact win rate against the best response, and how
          much more than its share one seat could win among copies of the player.
        - `truncated_chance` and `mean_unlimited`: the exact chance of reaching `max_turns`, and the mean with no limit.

    Raises:
        ValueError: A player does not fit the rules, or `exact` is not possible for these rules and players.
    """
    found = find_game(game)
    seed = read_seed(seed)
    exact = flag(exact, "exact")
    checked = match_rules(found, rules, against, beside=evaluate)
    if exact and record is not None:
        raise InputError("exact evaluation plays no games, so there is nothing to record")
    player, against = as_spec([player, against])
    report = heading(found, checked, player, against) | {"exact": exact}
    how = Loading(seed, flag(sample, "sample"), budget, flag(allow_code, "allow_code"))
    players = contestants(found, checked, player, against, how)
    _note_other_rules(players[0], found, checked)
    scorer = Scorer(found, checked, players[1:])

    def play_games() -> Results:
        count = episode_count(episodes, players, checked, 10_000 if record is None else 10)
        if record is None:
            return scorer.sample(players[0], count, seed)
        recorder = Recorder(record, count)
        results = scorer.sample(players[0], count, seed, recorder.watch)
        names = np.array([report["player"], *as_list(report["against"])], object)
        seating = rotating(count, checked.players, len(players) - 1)
        recorder.write(found, checked, deal_seeds(seed, count), names[seating].tolist())
        return results

    if exact and found.rules_vary(checked):
        sets = episode_count(episodes, players, checked, _USUAL_SETS)
        return displayed(Report(report | scorer.exactly_on_some_sets(players[0], sets, seed)), evaluation_parts)
    if exact:
        scorer.make_exact()
    results = scorer.score(players[0], play_games)
    if exact:
        results |= {"regret": scorer.regret(results), "episodes": 0}
        if episodes is not None:
            note("episodes has no effect, since exact evaluation plays no games.")
    return displayed(Report(report | results), evaluation_parts)
