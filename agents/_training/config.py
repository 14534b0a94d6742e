"""Training configs: their settings, and how a file, overrides and flags combine."""

import copy
import re
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from dungeon_envs._core.game import Game, Rules
from dungeon_envs._games import find_game
from dungeon_envs._games.mysterious_dungeons.options import names_a_file
from dungeon_envs._input.checks import Checked, choose, known_keys, list_of, plain, real_from, shown, whole_from
from dungeon_envs._input.files import PathLike, check_version, looks_like_a_path, read_toml, user_path

from .._network.policy_file import Network
from .._notes import note
from .._players.foreign import SB3_PREFIX, model_path
from .._players.loading import with_path

FORMAT_VERSION = 1
CONFIG_FILE = "config.toml"
BUDGET = ("steps", "seconds")
MACHINE = ("device", "threads", "checkpoint_seconds")  # settings that a run may change when it resumes


def _device(name: object) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"cpu|auto|mps|(cuda|xpu)(:\d+)?", plain(name)):
        raise ValueError(f'must be "cpu", "cuda", "cuda:1", "xpu", "mps" or "auto", not {shown(name)}')
    return plain(name)


def _player_name(name: object) -> str:
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f"must be the name of a player, not {shown(name)}")
    return name.strip()


PlayerName = Annotated[str, BeforeValidator(_player_name)]
Share = Annotated[float, real_from(0, 1)]


class PPO(Checked):
    envs: Annotated[int, whole_from(1, 2**20)] = 512  # games played at once
    rollout_steps: Annotated[int, whole_from(1, 4096)] = 16  # steps of each game between updates
    batch_size: Annotated[int, whole_from(1, 2**20)] = 1024
    epochs: Annotated[int, whole_from(1, 100)] = 1  # passes over each rollout
    learning_rate: Annotated[float, real_from(0, 1e30)] = 8e-3  # falls evenly to 0 over the budget
    gamma: Share = 1.0
    gae_lambda: Share = 0.7
    clip_range: Annotated[float, real_from(0, 10)] = 0.2
    entropy: Annotated[float, real_from(0, 100)] = 0.15  # the bonus's weight; falls evenly to a tenth
    value_weight: Annotated[float, real_from(0, 1000)] = 10.0
    max_grad_norm: Annotated[float, real_from(0, 1e30)] = 0.5
    shortlist: Annotated[int, whole_from(2, 256)] = 4  # how many of the likeliest moves are sampled from
    surprise_weight: Share = 0.4  # 1 trusts the sampled return in full, and 0 the critic alone
    shaping: Share = 0.0  # tiles: the share of the reward that is the change in points still to be had


class SelfPlay(Checked):
    share: Share = 0.0  # the chance that a seat goes to a past snapshot, not to one of `opponents`
    pool: Annotated[int, whole_from(1, 256)] = 8  # how many of the latest snapshots are kept
    every: Annotated[int, whole_from(1, 10**9)] = 10  # updates between snapshots


class Evaluation(Checked):
    times: Annotated[int, whole_from(1, 2000)] = 20  # spread evenly over the budget
    episodes: Annotated[int, whole_from(2, 10**6)] = 500  # where the result cannot be exact
    against: PlayerName = "heuristic"

    def opponent_label(self) -> str:
        """`against`, without the folders of the policy file that it names."""
        return with_path(self.against, lambda path: Path(path).name)


class Config(Checked):
    format_version: Annotated[int, whole_from(1, FORMAT_VERSION)] = FORMAT_VERSION
    game: Annotated[str, BeforeValidator(lambda name: find_game(name).name)]
    seed: Annotated[int, whole_from(0, 2**63 - 1)] = 0
    steps: Annotated[int, whole_from(1, 10**15)] | None = None
    seconds: Annotated[float, real_from(0.01, 10**9)] | None = None  # with both, the first to run out ends the run
    device: Annotated[str, BeforeValidator(_device)] = "cpu"
    threads: Annotated[int, whole_from(1, 256)] = 1
    checkpoint_seconds: Annotated[float, real_from(0, 10**9)] = 60.0  # one is also written at each evaluation
    opponents: Annotated[tuple[PlayerName, ...], list_of("players", 64, 1)] = ("heuristic",)  # drawn for each seat
    rules: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    network: Network = Network()
    ppo: PPO = PPO()
    self_play: SelfPlay = SelfPlay()
    evaluation: Evaluation = Evaluation()

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.steps is None and self.seconds is None:
            raise ValueError("has no budget. Set steps or seconds.")
        if self.ppo.shaping and self.game != "mysterious-dungeons":
            raise ValueError(f"ppo, shaping: {self.game} has no shaped reward. Set it to 0.")
        return self

    def game_and_rules(self) -> tuple[Game[Any], Rules]:
        game = find_game(self.game)
        return game, game.read_rules(self.rules)

    def settings(self) -> dict[str, Any]:
        """Every setting under its dotted name."""
        flat: dict[str, Any] = {}
        for key, value in self.model_dump(mode="json").items():
            flat |= (
                {f"{key}.{name}": inner for name, inner in value.items()} if isinstance(value, dict) else {key: value}
            )
        return flat


def shipped_configs() -> dict[str, Path]:
    folder = Path(str(resources.files("dungeon_agents._configs")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def config_path(config: PathLike) -> Path:
    """A file, a run folder's config, or a shipped config: NAME, or where there is no such file, [configs/]NAME.toml."""
    path, configs = user_path(config), shipped_configs()
    if (path / CONFIG_FILE).is_file():
        return path / CONFIG_FILE
    as_in_the_source = path.parent == Path("configs") and not path.parent.exists()
    if path.is_file() or (any(mark in str(config) for mark in "/\\") and not as_in_the_source):
        return path
    if path.suffix and (path.suffix != ".toml" or plain(path.stem) not in map(plain, configs)):
        return path
    return configs[choose(path.stem, configs, "config or file")]


def note_if_shipped(config: PathLike | Mapping[str, Any]) -> None:
    if not isinstance(config, Mapping) and looks_like_a_path(str(config)) and not user_path(config).exists():
        note(f"there is no file {config}, so this is the shipped config {config_path(config).stem}.")


def _table_keys(data: Mapping[str, Any]) -> dict[str, list[str]]:
    tables: dict[str, type[Checked]] = {"network": Network, "ppo": PPO, "self_play": SelfPlay, "evaluation": Evaluation}
    keys = {name: list(model.model_fields) for name, model in tables.items()}
    return keys | {"rules": list(find_game(data["game"]).rules_class.model_fields)}


def _spelt(data: Mapping[str, Any]) -> dict[str, Any]:
    """`data` with every key in its proper spelling, so that an override meets the setting that it means."""
    data = known_keys(data, Config.model_fields, "key")
    if "game" not in data:
        raise ValueError('game: is missing. Add game = "dungeon-dice" or game = "mysterious-dungeons".')
    for table, keys in _table_keys(data).items():
        if not isinstance(data.setdefault(table, {}), Mapping):
            raise ValueError(f"{table}: must be a table of keys and values, not {shown(data[table])}")
        try:
            data[table] = known_keys(data[table], keys, "rule" if table == "rules" else "key")
        except ValueError as error:
            raise ValueError(f"{table}: {error}") from None
    return data


def _anchored(name: str, folder: Path) -> str:
    path = folder / user_path(name.strip())
    return str(path.absolute()) if looks_like_a_path(name) or path.exists() else name


def anchored_player(name: str, folder: Path) -> str:
    def sb3_file(written: str) -> str:
        beside, here = model_path(str(folder / user_path(written))), model_path(written)
        if here.is_file() and not beside.is_file():  # the first release looked only here
            note(f"there is no {beside}, so {written} is taken from the current folder.")
            return str(here.absolute())
        return str(beside.absolute())

    return with_path(name, sb3_file if name.startswith(SB3_PREFIX) else lambda path: _anchored(path, folder))


def _anchor(data: dict[str, Any], folder: Path) -> None:
    """Make the paths in a config absolute: they start from `folder`."""

    def player(name: Any) -> Any:
        return anchored_player(name.strip(), folder) if isinstance(name, str) else name

    if isinstance(tile_set := data["rules"].get("tile_set"), str) and names_a_file(tile_set):
        data["rules"]["tile_set"] = _anchored(tile_set, folder)
    if "against" in data["evaluation"]:
        data["evaluation"]["against"] = player(data["evaluation"]["against"])
    if "opponents" in data:
        listed = data["opponents"] if isinstance(data["opponents"], list | tuple) else [data["opponents"]]
        data["opponents"] = [player(name) for name in listed]


def _nested(overrides: Mapping[str, Any], data: Mapping[str, Any]) -> dict[str, Any]:
    """Dotted overrides as tables. A key of a table may leave out the table's name."""
    tables = _table_keys(data)
    dotted = [f"{table}.{key}" for table, keys in tables.items() for key in keys]
    names = {name: name for name in [*Config.model_fields, *dotted] if name not in tables}
    names |= {name.partition(".")[2]: name for name in dotted}
    nested: dict[str, Any] = {table: {} for table in tables}
    for written, value in overrides.items():
        table, _, key = names[choose(re.sub(r"\s*\.\s*", ".", written), names, "setting")].rpartition(".")
        if key in nested.get(table, nested):
            raise ValueError(f"the setting {shown(key)} is given twice. Keep one.")
        nested.get(table, nested)[key] = value
    return nested


def stated_budget(config: PathLike | Mapping[str, Any]) -> dict[str, str]:
    """The budget as the config itself writes it."""
    data = config if isinstance(config, Mapping) else read_toml(config_path(config))
    return {plain(key): str(value) for key, value in data.items() if plain(key) in BUDGET}


def resolve(config: PathLike | Mapping[str, Any], overrides: Mapping[str, Any]) -> Config:
    """A checked config with every rule spelt out. A budget among the overrides replaces the config's whole budget."""
    path = None if isinstance(config, Mapping) else config_path(config)
    data = copy.deepcopy(dict(config)) if isinstance(config, Mapping) else read_toml(config_path(config))
    source = "the config" if path is None else path.stem if path in shipped_configs().values() else path
    check_version(data, FORMAT_VERSION, source)
    try:
        data = _spelt(data)
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None
    _anchor(data, path.parent if path else Path())
    changes = _nested(overrides, data)
    _anchor(changes, Path())
    if changes.keys() & BUDGET:
        data = {key: value for key, value in data.items() if key not in BUDGET}
    for key, value in changes.items():
        data[key] = data[key] | value if key in _table_keys(data) else value
    source = f"{source} with its overrides" if overrides.keys() - {"seed", *BUDGET} else source
    checked = Config.read(data, source)
    rules = find_game(checked.game).read_rules(checked.rules, f"{source}: rules")
    if rules.players == 1 and (checked.self_play.share or checked.opponents != ("heuristic",)):
        raise ValueError(f"{source}: names opponents, but rules.players is 1. Set it to 2 or more.")
    return checked.model_copy(update={"rules": rules.as_dict()})
