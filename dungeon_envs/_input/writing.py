"""The one place where files are written: whole or not at all."""

import os
from pathlib import Path

from .files import PathLike, user_path


def make_folder(path: PathLike) -> Path:
    folder = user_path(path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ValueError(f"{path}: cannot be used as a folder: {error.strerror}") from None
    return folder


def write_to(path: PathLike, data: bytes | str, suffix: str = "") -> Path:
    """Write a file that the user named."""
    target = user_path(path)
    if not target.name.lower().endswith(suffix) or target.is_dir():
        raise ValueError(f"{path}: must be the name of a {suffix} file".replace("  ", " "))
    write_atomically(make_folder(target.parent) / target.name, data)
    return target


def write_atomically(path: Path, data: bytes | str) -> None:
    """After a crash or a full disk, `path` holds either all the old data or all the new."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data.encode() if isinstance(data, str) else data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
