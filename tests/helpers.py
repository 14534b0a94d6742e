import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np

from dungeon_envs import dungeon_dice_v0, mysterious_dungeons_v0
from dungeon_envs._core.registry import find_game

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
DICE, TILES = "dungeon-dice", "mysterious-dungeons"
IDS = {DICE: "DungeonDice-v0", TILES: "MysteriousDungeons-v0"}
MODULES = {DICE: dungeon_dice_v0, TILES: mysterious_dungeons_v0}
SMALL_SET = str(DATA / "tile-set-v1.toml")

# Mixtures of options, which tests may ask for by name.
_MIXTURES = {
    "dice": (DICE, {"players": 2}),
    "dice-lone": (DICE, {"players": 1}),
    "dice-three-forced": (DICE, {"players": 3, "keeps": "forced", "challenge_cards": 1, "goal": 4}),
    "dice-four-every": (DICE, {"players": 4, "guards": "every", "goal": 5}),
    "dice-hot": (DICE, {"players": 2, "hot_dice": True, "challenge_cards": 0}),
    "dice-short": (DICE, {"players": 2, "max_turns": 3, "goal": 2}),
    "tiles": (TILES, {"players": 1}),
    "tiles-duel": (TILES, {"players": 2}),
    "tiles-five-step": (TILES, {"players": 5, "step_by_step": True}),
    "tiles-series": (TILES, {"players": 3, "series": 2, "reward": "score"}),
    "tiles-own": (TILES, {"players": 2, "tile_set": SMALL_SET}),
    "tiles-generated": (TILES, {"players": 1, "tile_set": "generated"}),
    "tiles-generated-test": (TILES, {"players": 2, "tile_set": "generated-test", "step_by_step": True}),
    "tiles-generated-hard": (TILES, {"players": 1, "tile_set": "generated", "board": "3x5", "difficulty": "hard"}),
}


def other_values(field):
    """A rule's other choices, the opposite of its flag, or one more than its number."""
    choices = [choice for check in field.metadata for choice in getattr(check.func, "keywords", {}).get("choices", ())]
    if isinstance(field.default, int):
        choices = [not field.default if isinstance(field.default, bool) else field.default + 1]
    return [choice for choice in choices if choice != field.default]


def variants_beside(mixtures):
    """One for each choice and flag of each game, and each number, that none of the mixtures tries."""
    variants = {}
    for game in IDS:
        fields = find_game(game).rules_class.model_fields
        for rule, field in fields.items():
            tried = {rules[rule] for name, rules in mixtures.values() if name == game and rule in rules}
            tried.discard(field.default)
            for value in other_values(field):
                if value not in tried and not (tried and type(value) is int):
                    variants[f"{game}-{rule}-{value}"] = (game, {"players": fields["players"].default, rule: value})
    return variants


VARIANTS = _MIXTURES | variants_beside(_MIXTURES)


def make(variant, **options):
    game, rules = VARIANTS[variant]
    return gym.make(IDS[game], **rules | options)


def make_vec(variant, num_envs, **options):
    game, rules = VARIANTS[variant]
    return gym.make_vec(IDS[game], num_envs, **rules | options)


def make_from_module(variant, maker, **options):
    game, rules = VARIANTS[variant]
    return getattr(MODULES[game], maker)(**rules | options)


def any_legal(masks, generator):
    """A random legal action for one mask, or for each row."""
    return (generator.random(np.shape(masks)) * masks).argmax(axis=-1)


def play_on(env, info, seed, steps):
    """What a Gymnasium env answers to random legal actions, over any number of episodes."""
    generator, seen = np.random.default_rng(seed), []
    for _ in range(steps):
        observation, reward, terminated, truncated, info = env.step(any_legal(info["action_mask"], generator))
        seen.append((observation.tobytes(), reward, terminated, truncated, info["action_mask"].tobytes()))
        if terminated or truncated:
            info = env.reset()[1]
    return seen, info


def tile_set(rows, columns, tiles, entrance=None, rim=()):
    """A set as data. A tile is a dict from each room's sides to its items."""
    return {
        "board": {"rows": rows, "columns": columns, "entrance": entrance or [door(0, 0, "W")], "rim": list(rim)},
        "tiles": [{"rooms": [{"sides": sides, "items": items} for sides, items in tile.items()]} for tile in tiles],
    }


def door(row, column, side, *items):
    return {"row": row, "column": column, "side": side} | ({"items": list(items)} if items else {})


def python(code, **variables):
    command = [sys.executable, "-c", code]
    return subprocess.Popen(
        command, env=os.environ | variables, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def json_of(result):
    status, output, errors = result
    assert status == 0, errors
    return json.loads(output)


@contextlib.contextmanager
def edited_json(path):
    data = json.loads(path.read_text())
    yield data
    path.write_text(json.dumps(data))


def game_site(game_or_record, seats=(None,), **rules):
    """What `--browser` serves. A seat has None for a person, a player or its name."""
    from dungeon_agents._contracts.registry import support_for
    from dungeon_agents._evaluation.records import read_record
    from dungeon_agents._play.live import LiveGame
    from dungeon_agents._play.sitting import Sitting
    from dungeon_agents._play.study import Study
    from dungeon_agents._players.loading import load
    from dungeon_envs._api import find_game

    if isinstance(game_or_record, Path):
        return Study(read_record(game_or_record), game_or_record)
    game, rules = find_game(game_or_record), rules | {"players": len(seats)}
    players = [load(one, game.name, seed=0, **rules) if isinstance(one, str) else one for one in seats]
    return LiveGame(lambda: Sitting(support_for(game), game.read_rules(rules), players, deal_seed=1))


@contextlib.contextmanager
def served(site):
    """Gives the port."""
    from dungeon_agents._play.server import listen, serving

    with listen(None) as listener, serving(site, listener):
        yield listener.getsockname()[1]
