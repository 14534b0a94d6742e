"""What a player's name means, found out without loading the player or running anything."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from dungeon_envs._api import Game, InputError, Rules, choose, looks_like_a_path, plain, real, shown, user_path

from .._common.user_code import IMPORT_PATH, PLAYER_OBJECT
from .._contracts.registry import support_for
from . import sb3
from .policy_files import code_in_policy, read_policy
from .pretrained import shipped_path

NAMES = ("random", "heuristic", "search", "optimal", "equilibrium", "pretrained")
BEST_RESPONSE = "best_response"  # as `plain` spells it
NOISY = "noisy"
POLICY_FILE = "policy.safetensors"
_PYTHON_FILE = re.compile(r"(?P<path>.+)\.py(?::(?P<name>[\w.]+))?")


def built_in(name: str) -> tuple[str, str]:
    """ "search:runs/a" as ("search", "runs/a"); the first is empty if the name is no built-in player's."""
    head, colon, rest = name.partition(":")
    kinds = ("search", "pretrained", BEST_RESPONSE) if colon else NAMES
    is_noisy = plain(head) == NOISY and colon and not IMPORT_PATH.fullmatch(name)  # the user may have such a module
    return (plain(head), rest.strip()) if plain(head) in kinds or is_noisy else ("", name)


def read_noisy(detail: str) -> tuple[float, str]:
    """ "0.3:heuristic" as (0.3, "heuristic")."""
    noise, _, player = map(str.strip, detail.partition(":"))
    if not player:
        raise InputError(f"{shown('noisy:' + detail)} needs a chance and a player, as in noisy:0.3:heuristic")
    return real(noise, 0, 1, "the chance in noisy:CHANCE:PLAYER"), player


def noisy_name(noise: float, player: str) -> str:
    return f"{NOISY}:{noise!r}:{player}"


def _unwrapped(name: str) -> tuple[str, str]:
    """The prefixes that make one player from another, and that other player's name."""
    prefixes = ""
    while (parts := built_in(name))[0] in (BEST_RESPONSE, NOISY):
        if parts[0] == NOISY:
            noise, name = read_noisy(parts[1])
            prefixes += noisy_name(noise, "")
        else:
            prefixes, name = prefixes + "best-response:", parts[1]
    return prefixes, name


def _innermost(name: str) -> str:
    return _unwrapped(name)[1]


def runs_code(name: str) -> bool:
    """Whether loading this name imports a module or unpickles a model."""
    name = _innermost(name)
    return name.startswith(sb3.SB3_PREFIX) or module_of(name) is not None


def module_of(name: str) -> str | None:
    """The module in a `module:callable` name."""
    name = _innermost(name)
    imports = not built_in(name)[0] and IMPORT_PATH.fullmatch(name) and not _PYTHON_FILE.fullmatch(name)
    return name.partition(":")[0] if imports and not name.startswith(sb3.SB3_PREFIX) else None


def names_a_path(name: str) -> bool:
    return not built_in(name)[0] and not runs_code(name) and not name.startswith(PLAYER_OBJECT)


def code_behind(name: str) -> list[str]:
    """What loading this name would run: the name itself, or what its policy file names."""
    name = _innermost(name)
    if names_a_path(name):
        return code_in_policy(read_policy(policy_path(name))[0])
    return [name] if runs_code(name) else []


def with_path(name: str, change: Callable[[str], str]) -> str:
    """A player's name after `change` to each path in it: the whole name, the guide of a search, or SB3's files."""
    kind, detail = built_in(name)
    if name.startswith(sb3.SB3_PREFIX):
        return sb3.SB3_PREFIX + "+".join(change(path) for path in sb3.sb3_files(name))
    if kind in (BEST_RESPONSE, NOISY):
        prefixes, player = _unwrapped(name)
        return prefixes + with_path(player, change)
    if kind == "search" and detail:
        return f"search:{change(detail)}" if names_a_path(detail) else name
    return change(name) if names_a_path(name) else name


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
        choose(name, (*NAMES, "best-response:PLAYER", "noisy:0.3:PLAYER"), "player")
    if file := _PYTHON_FILE.fullmatch(name):
        raise InputError(_module_hint(name, file))
    if path.suffix.lower() == ".zip":
        raise InputError(
            f"{name}: an SB3 zip holds pickles, which can run any code. If you trust it, name it as sb3:{name}"
        )
    if os.path.isdir(path) and not (path / POLICY_FILE).exists():
        raise InputError(f"{name}: is not a run folder: it has no {POLICY_FILE}")
    return path / POLICY_FILE if os.path.isdir(path) else path


def weights_path(name: str, game: Game[Any], rules: Rules) -> Path:
    """The policy file behind `pretrained` or a path."""
    kind, detail = built_in(name)
    if kind == "pretrained":
        return shipped_path(game, detail or support_for(game).players.fitting_policy(rules))
    if not names_a_path(name):
        raise InputError(f"{shown(name)} has no weights. Name pretrained, a run folder or a policy file.")
    return policy_path(name)


def is_sb3(name: str) -> bool:
    return _innermost(name).startswith(sb3.SB3_PREFIX)


def resolved(name: str, game: Game[Any], rules: Rules, policies: Mapping[str, str] | None = None) -> str:
    """With the policy behind `pretrained` or `search` spelt out, since a later release may mean a stronger one.

    `policies` says what those two stand for, where that is not the game's choice of today.
    """
    (kind, detail), support, policies = built_in(name), support_for(game), policies or {}
    if kind in (BEST_RESPONSE, NOISY):
        prefixes, player = _unwrapped(name)
        meant = resolved(player, game, rules, policies)
        return name if kind == NOISY and meant == player else prefixes + meant
    if kind == "search" and detail:
        return f"search:{resolved(detail, game, rules, policies)}"
    if kind == "search" and (guide := policies.get(kind) or support.players.search_guide(rules)):
        return f"search:pretrained:{guide}"
    if kind == "pretrained" and not detail:
        return f"pretrained:{policies.get(kind) or support.players.fitting_policy(rules)}"
    return name


def picked(players: Iterable[object], game: Game[Any], rules: Rules) -> dict[str, str]:
    """What each name that leaves the choice of a policy to us stands for."""
    names = [player for player in players if isinstance(player, str)]
    return {name: meant for name in names if (meant := resolved(name, game, rules)) != name}
