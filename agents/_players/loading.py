"""Players by name."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from dungeon_envs import Player
from dungeon_envs._api import (
    Game,
    PathLike,
    Rules,
    check_player,
    choose,
    consult,
    find_game,
    flag,
    looks_like_a_path,
    plain,
    read_seed,
    shown,
    user_path,
)

from .._games import support_for
from .._learners.player import LearnedPlayer
from .._network.policy_file import read_policy
from .._user_code import IMPORT_PATH, PLAYER_OBJECT
from . import sb3
from .base import Sampling
from .imported import import_player
from .policy_files import code_in_policy, read_player
from .pretrained import shipped, shipped_path
from .scripted import HeuristicPlayer, RandomPlayer
from .trained import PolicyPlayer

NAMES = ("random", "heuristic", "search", "optimal", "equilibrium", "pretrained")
BEST_RESPONSE = "best_response"  # as `plain` spells it
_BASELINES = {"random": RandomPlayer, "heuristic": HeuristicPlayer}
POLICY_FILE = "policy.safetensors"
_PYTHON_FILE = re.compile(r"(?P<path>.+)\.py(?::(?P<name>[\w.]+))?")


def _built_in(name: str) -> tuple[str, str]:
    """ "search:runs/a" as ("search", "runs/a"); the first is empty if the name is no built-in player's."""
    head, colon, rest = name.partition(":")
    return (
        (plain(head), rest.strip())
        if plain(head) in (("search", "pretrained", BEST_RESPONSE) if colon else NAMES)
        else ("", name)
    )


def _innermost(name: str) -> str:
    """The opponent that a best response is to, or the name itself."""
    kind, detail = _built_in(name)
    return _innermost(detail) if kind == BEST_RESPONSE else name


def runs_code(name: str) -> bool:
    """Whether loading this name imports a module or unpickles a model."""
    name = _innermost(name)
    return name.startswith(sb3.SB3_PREFIX) or module_of(name) is not None


def module_of(name: str) -> str | None:
    """The module in a `module:callable` name."""
    name = _innermost(name)
    imports = not _built_in(name)[0] and IMPORT_PATH.fullmatch(name) and not _PYTHON_FILE.fullmatch(name)
    return name.partition(":")[0] if imports and not name.startswith(sb3.SB3_PREFIX) else None


def _names_a_path(name: str) -> bool:
    return not _built_in(name)[0] and not runs_code(name) and not name.startswith(PLAYER_OBJECT)


def code_behind(name: str) -> list[str]:
    """What loading this name would run: the name itself, or what its policy file names."""
    name = _innermost(name)
    if _names_a_path(name):
        return code_in_policy(read_policy(policy_path(name))[0])
    return [name] if runs_code(name) else []


def with_path(name: str, change: Callable[[str], str]) -> str:
    """A player's name after `change` to each path in it: the whole name, the guide of a search, or SB3's files."""
    kind, detail = _built_in(name)
    if name.startswith(sb3.SB3_PREFIX):
        return sb3.SB3_PREFIX + "+".join(change(path) for path in sb3.sb3_files(name))
    if kind == BEST_RESPONSE:
        return f"best-response:{with_path(detail, change)}"
    if kind == "search" and detail:
        return f"search:{change(detail)}" if _names_a_path(detail) else name
    return change(name) if _names_a_path(name) else name


def _module_hint(name: str, file: re.Match[str]) -> str:
    path = Path(file["path"])
    where = f", with {path.parent} as the current folder or on PYTHONPATH" if path.parent.name else ""
    return (
        f"{name}: a player in Python is named as module:callable. Try {path.name}:{file['name'] or 'MyPlayer'}{where}."
    )


def policy_path(name: str) -> Path:
    """The policy file that a path stands for."""
    path = user_path(name)
    if not name.strip() or (not os.path.exists(path) and not looks_like_a_path(name)):
        choose(name, (*NAMES, "best-response:PLAYER"), "player")
    if file := _PYTHON_FILE.fullmatch(name):
        raise ValueError(_module_hint(name, file))
    if path.suffix.lower() == ".zip":
        raise ValueError(
            f"{name}: an SB3 zip holds pickles, which can run any code. If you trust it, name it as sb3:{name}"
        )
    if os.path.isdir(path) and not (path / POLICY_FILE).exists():
        raise ValueError(f"{name}: is not a run folder: it has no {POLICY_FILE}")
    return path / POLICY_FILE if os.path.isdir(path) else path


def weights_path(name: str, game: Game[Any], rules: Rules) -> Path:
    """The policy file behind `pretrained` or a path."""
    kind, detail = _built_in(name)
    if kind == "pretrained":
        return shipped_path(game, detail or support_for(game).fitting_policy(rules))
    if not _names_a_path(name):
        raise ValueError(f"{shown(name)} has no weights. Name pretrained, a run folder or a policy file.")
    return policy_path(name)


class Loading(NamedTuple):
    """How a name becomes a player. These are the arguments of `load`."""

    seed: int | None = None
    sample: bool = False
    budget: int | None = None
    allow_code: bool = False
    learner: Any = None


def _make(name: str, game: Game[Any], rules: Rules, how: Loading) -> Any:
    kind, detail = _built_in(name)
    support = support_for(game)
    if kind in _BASELINES:
        return _BASELINES[kind](kind, game)
    if kind == "pretrained":
        return shipped(game, detail or support.fitting_policy(rules), name, how.sample)
    if kind == BEST_RESPONSE:
        opponent = find_player(detail, game, rules, how._replace(sample=False))
        return support.best_response(rules, name, opponent)
    if kind and kind not in support.own_players:
        others = " or ".join(map(shown, support.own_players or _BASELINES))
        raise ValueError(f'"{kind}" does not play {game.name}. Try {others}.')
    if kind:
        guide = None if not detail or runs_code(detail) else _make(detail, game, rules, Loading())
        if detail and not (isinstance(guide, PolicyPlayer) and guide.game.name == game.name):
            raise ValueError(f"{shown(detail)} cannot guide a search: name a policy of {game.name}")
        return support.make_player(kind, name, guide, how.budget)
    if _names_a_path(name):
        return read_player(name, policy_path(name), how.sample, allow_code=how.allow_code, learner=how.learner)
    if name.startswith(PLAYER_OBJECT):
        raise ValueError(f"the player {shown(name)} was an object, which no file holds. Pass it again from Python.")
    if name.startswith(sb3.SB3_PREFIX):
        return sb3.unpickle_sb3(name, how.sample)
    return import_player(name, {"game": game.name, "seed": how.seed, "rules": rules.as_dict()})


def is_sb3(name: str) -> bool:
    return _innermost(name).startswith(sb3.SB3_PREFIX)


def resolved(name: str, game: Game[Any], rules: Rules, first_release: bool) -> str:
    """With the policy that `pretrained` stands for spelt out, since a later release may mean a stronger one by it."""
    kind, detail = _built_in(name)
    if kind == BEST_RESPONSE:
        return f"best-response:{resolved(detail, game, rules, first_release)}"
    if kind != "pretrained" or detail:
        return name
    support = support_for(game)
    return f"pretrained:{support.first_releases_policy(rules) if first_release else support.fitting_policy(rules)}"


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
        raise ValueError(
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
        raise TypeError(f"a player's name is text or a path, not {shown(name)}")
    if learner is not None and not _names_a_path(os.fspath(name)):
        raise ValueError(f"learner is for a run folder or a policy file, not for {shown(name)}")
    seed = None if seed is None else read_seed(seed)
    how = Loading(seed, flag(sample, "sample"), budget, flag(allow_code, "allow_code"), learner)
    player: Player = _seeded(_make(os.fspath(name), found, checked, how), seed)
    # With no rules given, those that a network was trained on are meant.
    trained_here = isinstance(player, PolicyPlayer | LearnedPlayer) and player.game.name == found.name
    if rules or not (trained_here or isinstance(player, sb3.SB3Player)):
        check_player(player, found, checked)
    return player
