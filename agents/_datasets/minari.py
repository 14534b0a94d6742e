"""A dataset in Minari's own store, with the spec of an env that can be made again."""

import json
import os
import re
import shutil
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import gymnasium
import numpy as np

from dungeon_envs._api import Game, Rules, require, shown, user_path

from .._evaluation.matches import as_list
from .._players.names import code_behind, resolved, with_path
from .._progress import tracked
from .npz import FORMAT_VERSION, Columns


def _absolute(path: str) -> str:
    return str(user_path(path).absolute())


def _episodes(part: Columns) -> Iterator[Any]:
    """Minari has one observation more than actions, and an info beside each observation."""
    from minari.data_collector import EpisodeBuffer

    ends = np.flatnonzero(part["terminated"] | part["truncated"]) + 1
    for first, end in zip([0, *ends], ends, strict=False):
        rows = {name: column[first:end] for name, column in part.items()}
        infos = {"action_mask": np.vstack([rows["masks"], rows["next_masks"][-1:]]).astype(np.int8)}
        if "best_action_values" in rows:
            infos["best_action_values"] = np.pad(rows["best_action_values"], ((0, 1), (0, 0)), constant_values=np.nan)
        arrays: dict[str, Any] = {
            "observations": np.vstack([rows["observations"], rows["next_observations"][-1:]]),
            "actions": rows["actions"],
            "rewards": rows["rewards"],
            "terminations": rows["terminated"],
            "truncations": rows["truncated"],
        }
        yield EpisodeBuffer(infos=infos, **arrays)


class MinariWriter:
    """It checks the id and the env at once, so that no collection is wasted."""

    def __init__(self, dataset_id: str, game: Game[Any], rules: Rules, against: Any) -> None:
        require("minari", "a Minari dataset")
        from minari.storage import get_dataset_path

        if not re.fullmatch(r"([\w-]{2,}/)*[\w-]+-v(0|[1-9]\d*)", dataset_id):
            raise ValueError(f"{shown(dataset_id)} is not a Minari id. Write one like my-games/expert-v0.")
        self._id, self._folder, self.where = dataset_id, get_dataset_path(dataset_id), {"minari": dataset_id}
        if self._folder.exists():
            raise ValueError(f"the Minari dataset {dataset_id} exists already. Choose another name or version.")
        if not all(isinstance(one, str | os.PathLike) and not code_behind(os.fspath(one)) for one in as_list(against)):
            raise ValueError(
                "a Minari dataset names its env's opponents, so they cannot be objects or code. Use --out."
            )
        names = [
            resolved(with_path(os.fspath(one), _absolute), game, rules, first_release=False) for one in as_list(against)
        ]
        opponents: dict[str, Any] = {"opponents": names if len(names) > 1 else names[0]} if names else {}
        self._env = gymnasium.make(game.env_id, **rules.as_dict(), **opponents)

    def write(self, parts: Sequence[Columns], description: str) -> None:
        import minari

        about = {"description": description, "algorithm_name": json.loads(description)["player"]}
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", r"`\w+` is set to None")  # it asks for an author and a link
                dataset = minari.create_dataset_from_buffers(self._id, [], self._env, self._env, **about)
            dataset.storage.update_metadata({"format_version": FORMAT_VERSION})
            for part in tracked(parts, "writing"):
                dataset.update_dataset_from_buffer(list(_episodes(part)))
        except BaseException:
            shutil.rmtree(self._folder, ignore_errors=True)  # half a dataset would pass for a whole one
            raise
