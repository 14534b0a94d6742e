"""The tile rows of `dungeon bench`."""

import tomllib
from pathlib import Path

import gymnasium
import tomli_w

from dungeon_envs import mysterious_dungeons_v0
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.tile_sets import standard_set

from ..._bench.peers import ALONE, CONNECT_FOUR, PGX_2048, TIC_TAC_TOE, in_jax
from ..._bench.workloads import batch_of, copying, single, turn_by_turn, vector
from ..._contracts.benchmarks import Benchmarks, Job, Row

_COPYING = "copying the tile outputs"


def write_large_set(path: Path) -> str:
    """The standard set on a board twice as long and wide, with four of each tile."""
    large = tomllib.loads(standard_set().as_toml())
    board = large["board"]
    board["rows"] *= 2
    board["columns"] *= 2
    large["tiles"] *= 4
    for door in (*board["entrance"], *board["rim"]):
        door["row"] = 2 * door["row"] + (door["side"] == "S")
        door["column"] = 2 * door["column"] + (door["side"] == "E")
    path.write_text(tomli_w.dumps(large))
    return str(path)


def training(folder: Path) -> dict[str, Job]:
    usual = {"do": "train", "config": "tiles-solo", "steps": 2**17}
    whole_games = {"steps": 2**15, "rules.tile_set": write_large_set(folder / "large.toml")}
    return {"tiles-solo": usual, "tiles-solo, 8×8 with 80 tiles": usual | whole_games}


BENCHMARKS = Benchmarks(
    "tiles",
    {
        "tile vector env, lone player": Row(lambda: vector(batch_of(GAME.env_id)), [CONNECT_FOUR, _COPYING]),
        "tile JAX env, lone player": Row(lambda: in_jax(mysterious_dungeons_v0.jax_env), [PGX_2048, CONNECT_FOUR]),
        "one tile env": Row(lambda: single(gymnasium.make(GAME.env_id)), ALONE),
        "one tile AEC env, two players": Row(
            lambda: turn_by_turn(mysterious_dungeons_v0.env(players=2)), [TIC_TAC_TOE]
        ),
    },
    own_peers={_COPYING: lambda: copying(batch_of(GAME.env_id))},
    training=training,
    searches={"search": {"do": "evaluate", "game": GAME.name, "player": "search", "episodes": 4}},
    first_commands=[f"evaluate {GAME.name} pretrained"],
    planning={"standard tiles": {}, "generated tiles": {"tile_set": "generated"}},
)
