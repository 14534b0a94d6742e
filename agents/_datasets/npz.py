"""A dataset as one `.npz` file, with no pickles."""

import io
import zipfile
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from dungeon_envs._api import Array, PathLike, make_folder, user_path, write_to

from .._progress import tracked

FORMAT_VERSION = 1
Columns: TypeAlias = dict[str, Array]  # each has a row for each decision


class NpzWriter:
    """It checks the name at once, so that no collection is wasted."""

    def __init__(self, path: PathLike) -> None:
        if user_path(path).suffix.lower() != ".npz":
            raise ValueError(f"{path}: must be the name of a .npz file")
        if user_path(path).exists():
            raise ValueError(f"{path}: exists already. Choose another name.")
        make_folder(user_path(path).parent)
        self._path, self.where = path, {"out": str(path)}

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
        write_to(self._path, data.getvalue())
