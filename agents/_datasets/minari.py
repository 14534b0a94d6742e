"""A dataset in Minari's own store, with the spec of an env that can be made again."""

import contextlib
import io
import itertools
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from dungeon_envs._api import (
    AlreadyExists,
    Array,
    Game,
    InputError,
    Rules,
    new_folder,
    quoted,
    require,
    require_new,
    write_new,
)

from .._common.progress import tracked
from .._common.signals import StopSignals
from .env import DEALS, portable_env
from .npz import FORMAT_VERSION, Columns

_DATA = "data"  # a dataset's folder holds data/main_data.hdf5
_HDF5_FILE = "main_data.hdf5"
_AT_ONCE = 256  # episodes, between two looks for a signal
_INDEX_BYTES = 2**16  # more than HDF5 adds to an episode's arrays


def _episodes(part: Columns, seeds: Iterator[int | None]) -> Iterator[Any]:
    """Minari has one observation more than actions, and an info beside each observation."""
    from minari.data_collector import EpisodeBuffer

    ends = np.flatnonzero(part["terminated"] | part["truncated"]) + 1
    for first, end in zip([0, *ends], ends, strict=False):
        rows = {name: column[first:end] for name, column in part.items()}
        infos = {"action_mask": np.vstack([rows["masks"], rows["next_masks"][-1:]]).astype(np.int8)}
        for name in ("best_action_values", "probabilities"):
            if name in rows:
                infos[name] = np.pad(rows[name], ((0, 1), (0, 0)), constant_values=np.nan)
        infos |= {name: np.append(rows[name], rows[name][-1]) for name in ("episodes", "seats")}
        arrays: dict[str, Any] = {
            "observations": np.vstack([rows["observations"], rows["next_observations"][-1:]]),
            "actions": rows["actions"],
            "rewards": rows["rewards"],
            "terminations": rows["terminated"],
            "truncations": rows["truncated"],
        }
        yield EpisodeBuffer(seed=next(seeds), infos=infos, **arrays)


def _start_file(path: Path) -> None:
    """An empty HDF5 file, made in memory for the reason that `_reserve_room` gives."""
    import h5py  # type: ignore[import-untyped]

    empty = io.BytesIO()
    h5py.File(empty, "w", track_order=True).close()
    path.write_bytes(empty.getvalue())


def _reserve_room(path: Path, episodes: Sequence[Any]) -> None:
    """h5py crashes the process when a write fails. So zeros meet a full disk first, and HDF5 writes over them."""
    with path.open("ab") as file:
        for episode in episodes:
            arrays = [episode.observations, episode.actions, episode.rewards, *episode.infos.values()]
            file.write(bytes(_INDEX_BYTES + 2 * sum(array.nbytes for array in arrays)))  # its chunks have slack


class MinariWriter:
    """It checks the id and the env at once, so that no collection is wasted."""

    def __init__(self, dataset_id: str, game: Game[Any], rules: Rules, against: Any) -> None:
        require("minari", "a Minari dataset")
        from minari.storage import get_dataset_path

        if not re.fullmatch(r"([\w-]{2,}/)*[\w-]+-v(0|[1-9]\d*)", dataset_id):
            raise InputError(f"{quoted(dataset_id)} is not a Minari id. Write one like my-games/expert-v0.")
        self._id = dataset_id
        self._folder = get_dataset_path(dataset_id)
        self.where = {"minari": dataset_id}
        self._namespaces = [get_dataset_path(str(name)) for name in PurePosixPath(dataset_id).parents[:-1]]
        # Minari takes any folder with `data` in it for a dataset, and lists nothing below it.
        for namespace in self._namespaces:
            if namespace.name.lower() == _DATA:
                raise InputError(f'{quoted(dataset_id)}: Minari cannot list a namespace "{_DATA}". Choose another.')
            if (namespace / _DATA).exists():
                raise InputError(f"{quoted(dataset_id)}: {namespace.name} is a dataset, so it cannot be a namespace")
        require_new(self._folder)
        self._env, self._files = portable_env(game, rules, against)

    def write(
        self, parts: Sequence[Columns], description: str, deals: Array | None, references: Mapping[str, Any]
    ) -> None:
        """`deals` has one for each episode, or is None if a deal does not give the episode back."""
        from minari.namespace import NAMESPACE_METADATA_FILENAME

        seeds: Iterator[int | None] = itertools.repeat(None)
        if deals is not None:
            seeds = (deal if deal in DEALS else None for deal in deals.tolist())
        with StopSignals() as signals, new_folder(self._folder) as folder:
            storage = self._new_storage(folder / _DATA, description, references)
            for part in tracked(parts, "writing"):
                episodes = _episodes(part, seeds)
                while some := list(itertools.islice(episodes, _AT_ONCE)):
                    _reserve_room(folder / _DATA / _HDF5_FILE, some)
                    storage.update_episodes(some)
                    if signals.stop_wanted:
                        signals.leave()
            for namespace in self._namespaces:
                with contextlib.suppress(AlreadyExists):
                    write_new(namespace / NAMESPACE_METADATA_FILENAME, "{}")
        if signals.stop_wanted:
            signals.leave()

    def _new_storage(self, folder: Path, description: str, references: Mapping[str, Any]) -> Any:
        """Minari's `create_dataset_from_buffers` writes only under the final name, where half would pass for all."""
        import minari
        from minari.dataset.minari_storage import MinariStorage

        assert self._env.spec is not None
        storage = MinariStorage.new(folder, self._env.observation_space, self._env.action_space, self._env.spec, "hdf5")
        about = {"description": description, "algorithm_name": json.loads(description)["player"]}
        versions = {"minari_version": minari.__version__, "format_version": FORMAT_VERSION}
        storage.update_metadata(
            {"dataset_id": self._id, "eval_env_spec": self._env.spec.to_json(), **about, **versions, **references}
        )
        _start_file(folder / _HDF5_FILE)
        for name, contents in self._files.items():
            (folder / name).write_bytes(contents)
        return storage
