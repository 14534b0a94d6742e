"""From a player's name to the player."""

import os
from typing import Any

from dungeon_envs import Player
from dungeon_envs._api import (
    Game,
    InputError,
    InputTypeError,
    PathLike,
    Rules,
    check_player,
    find_game,
    flag,
    quoted,
    read_seed,
)

from .learned import LearnedPlayer
from .move_network.player import PolicyPlayer
from .names import as_spec, parse_player
from .policy_files import PolicyFile
from .sb3 import SB3Player
from .spec import Loading as Loading
from .spec import PlayerSpec


def find_player(player: Any, game: Game[Any], rules: Rules, how: Loading | None = None) -> Any:
    """Load the player that a name or a spec stands for, or take an object as it is. Check it against the game."""
    player = as_spec(player)
    if isinstance(player, PlayerSpec):
        player = player.load(game, rules, how or Loading())
    check_player(player, game, rules)
    return player


def named_opponent(name: str, game: Game[Any], rules: Rules) -> Any:
    """Load the player behind a name in an env's `opponents`. The name may come from anybody's saved env spec."""
    spec = parse_player(name)
    if spec.runs_code:
        raise InputError(
            f"the opponent {quoted(name)} would run code. If you trust it, pass the player from dungeon_agents.load()."
        )
    return find_player(spec, game, rules)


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
    """Load a player by its name.

    Args:
        name: A built-in name such as "heuristic", the path of a run folder or a policy file, "module:callable" or
            "sb3:PATH".
        game: "dungeon-dice" or "mysterious-dungeons".
        seed: The seed for a player that acts at random.
        sample: Whether a trained policy draws its actions, instead of taking the likeliest.
        budget: The placements that `search` may judge for one move.
        allow_code: Whether to import the code that a run folder names, such as your own learner's class.
        learner: That class itself, in which case nothing is imported.
        **rules: The game's rule options. They choose the policy behind `pretrained`.

    Returns:
        A player, with `act(observations, masks)`. A trained one also has the `description` of its policy file.

    Raises:
        ValueError: The name is unknown, its file is damaged, or the player does not fit the game and its rules.
        TypeError: `name` is neither text nor a path.
    """
    found = find_game(game)
    checked = found.read_rules(rules, beside=load)
    if not isinstance(name, str | os.PathLike):
        raise InputTypeError(f"a player's name is text or a path, not {quoted(name)}")
    spec = as_spec(name)
    if learner is not None and not isinstance(spec, PolicyFile):
        raise InputError(f"learner is for a run folder or a policy file, not for {quoted(name)}")
    seed = None if seed is None else read_seed(seed)
    how = Loading(seed, flag(sample, "sample"), budget, flag(allow_code, "allow_code"), learner)
    player: Player = spec.load(found, checked, how)
    # With no rules given, those that a network was trained on are meant.
    trained_here = isinstance(player, PolicyPlayer | LearnedPlayer) and player.game.name == found.name
    if rules or not (trained_here or isinstance(player, SB3Player)):
        check_player(player, found, checked)
    return player
