"""Players by name."""

import os
from typing import Any, NamedTuple

from dungeon_envs import Player
from dungeon_envs._api import (
    Game,
    InputError,
    InputTypeError,
    PathLike,
    Rules,
    check_player,
    consult,
    find_game,
    flag,
    read_seed,
    shown,
)

from .._common.user_code import PLAYER_OBJECT
from .._contracts.registry import support_for
from . import sb3
from .base import Sampling
from .imported import import_player
from .learned import LearnedPlayer
from .move_network.player import PolicyPlayer
from .names import BEST_RESPONSE, NOISY, built_in, names_a_path, policy_path, read_noisy, runs_code
from .noisy import NoisyPlayer
from .policy_files import read_player
from .pretrained import shipped
from .scripted import HeuristicPlayer, RandomPlayer

_BASELINES = {"random": RandomPlayer, "heuristic": HeuristicPlayer}


class Loading(NamedTuple):
    """How a name becomes a player. These are the arguments of `load`."""

    seed: int | None = None
    sample: bool = False
    budget: int | None = None
    allow_code: bool = False
    learner: Any = None


def _make(name: str, game: Game[Any], rules: Rules, how: Loading) -> Any:
    kind, detail = built_in(name)
    support = support_for(game)
    if kind in _BASELINES:
        return _BASELINES[kind](kind, game)
    if kind == "pretrained":
        return shipped(game, detail or support.players.fitting_policy(rules), name, how.sample)
    if kind == BEST_RESPONSE:
        opponent = find_player(detail, game, rules, how._replace(sample=False))
        return support.players.best_response(rules, name, opponent)
    if kind == NOISY:
        noise, player = read_noisy(detail)
        return NoisyPlayer(name, game, _seeded(_make(player, game, rules, how), how.seed), noise)
    if kind and kind not in support.players.own_players:
        others = " or ".join(map(shown, support.players.own_players or _BASELINES))
        raise InputError(f'"{kind}" does not play {game.name}. Try {others}.')
    if kind:
        guide = None if not detail or runs_code(detail) else _make(detail, game, rules, Loading())
        if detail and not (isinstance(guide, PolicyPlayer) and guide.game.name == game.name):
            raise InputError(f"{shown(detail)} cannot guide a search: name a policy of {game.name}")
        return support.players.make_player(kind, name, guide, how.budget)
    if names_a_path(name):
        return read_player(name, policy_path(name), how.sample, allow_code=how.allow_code, learner=how.learner)
    if name.startswith(PLAYER_OBJECT):
        raise InputError(f"the player {shown(name)} was an object, which no file holds. Pass it again from Python.")
    if name.startswith(sb3.SB3_PREFIX):
        return sb3.unpickle_sb3(name, how.sample)
    return import_player(name, {"game": game.name, "seed": how.seed, "rules": rules.as_dict()})


def find_player(player: Any, game: Game[Any], rules: Rules, how: Loading | None = None) -> Any:
    """A player object as it is, or the one that a name stands for; either way checked against the game."""
    if isinstance(player, str | os.PathLike):
        how = how or Loading()
        player = _seeded(_make(os.fspath(player), game, rules, how), how.seed)
    check_player(player, game, rules)
    return player


def named_opponent(name: str, game: Game[Any], rules: Rules) -> Any:
    """The player behind a name in an env's `opponents`. The name may come from anybody's saved spec."""
    if runs_code(name):
        raise InputError(
            f"the opponent {shown(name)} would run code. If you trust it, pass the player from dungeon_agents.load()."
        )
    return find_player(name, game, rules)


def _seeded(player: Any, seed: int | None) -> Any:
    if callable(getattr(player, "seed", None)) and (
        seed is not None or isinstance(getattr(player, "inner", player), Sampling)
    ):
        consult(player, "seed", seed)
    return player


def load(
    name: PathLike,
    game: str,
    *,
    seed: int | None = None,
    sample: bool = False,
    budget: int | None = None,
    allow_code: bool = False,
    learner: Any = None,
    **rules: Any,
) -> Player:
    """A player by a built-in name such as `heuristic`, by its path, or as `module:callable` or `sb3:PATH`.

    `sample` makes a trained policy draw its actions. `budget` is the work that `search` may do for one move.
    A run of your own learner needs its class as `learner`, or `allow_code` to import the class that the run names.
    """
    found = find_game(game)
    checked = found.read_rules(rules, beside=load)
    if not isinstance(name, str | os.PathLike):
        raise InputTypeError(f"a player's name is text or a path, not {shown(name)}")
    if learner is not None and not names_a_path(os.fspath(name)):
        raise InputError(f"learner is for a run folder or a policy file, not for {shown(name)}")
    seed = None if seed is None else read_seed(seed)
    how = Loading(seed, flag(sample, "sample"), budget, flag(allow_code, "allow_code"), learner)
    player: Player = _seeded(_make(os.fspath(name), found, checked, how), seed)
    # With no rules given, those that a network was trained on are meant.
    trained_here = isinstance(player, PolicyPlayer | LearnedPlayer) and player.game.name == found.name
    if rules or not (trained_here or isinstance(player, sb3.SB3Player)):
        check_player(player, found, checked)
    return player
