"""A dataset as one `.npz` file, with no pickles."""

import io
import zipfile
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from dungeon_envs._api import Array, InputError, PathLike, make_folder, require_new, user_path, write_new

from .._common.progress import tracked

FORMAT_VERSION = 3
Columns: TypeAlias = dict[str, Array]  # each has a row for each decision


class NpzWriter:
    """It checks the name at once, so that no collection is wasted."""

    def __init__(self, path: PathLike) -> None:
        self._path = user_path(path)
        self.where = {"out": str(path)}
        if self._path.suffix.lower() != ".npz":
            raise InputError(f"{path}: must be the name of a .npz file")
        require_new(self._path)
        make_folder(self._path.parent)

    def write(self, parts: Sequence[Columns], description: str) -> None:
        """As `np.savez_compressed` would, whose level of compression takes five times as long."""
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

            def store(name: str, array: Array) -> None:
                with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                    np.lib.format.write_array(file, array, allow_pickle=False)

            store("format_version", np.array(FORMAT_VERSION))
            store("description", np.array(description))
            for name in tracked(list(parts[0]), "writing"):
                store(name, np.concatenate([part[name] for part in parts]))
        write_new(self._path, data.getvalue())
