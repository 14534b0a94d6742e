"""The one place where files are written. An output appears whole or not at all, even after a crash or a full disk."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from .errors import InputError
from .files import PathLike, user_path


class AlreadyExists(InputError):
    """The name of a new output is taken."""


def make_folder(path: PathLike) -> Path:
    folder = user_path(path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be used as a folder: {error.strerror}") from None
    return folder


def require_new(path: Path) -> None:
    """Saves the work for an output that would be refused. Another process may still take the name afterwards."""
    if os.path.lexists(path):
        raise AlreadyExists(f"{path}: exists already. Choose another name.")


def write_to(path: PathLike, data: bytes | str, suffix: str = "") -> Path:
    """Write or replace a file that the user named."""
    target = user_path(path)
    if not target.name.lower().endswith(suffix) or target.is_dir():
        kind = f"{suffix} file" if suffix else "file"
        raise InputError(f"{path}: must be the name of a {kind}")
    write_atomically(make_folder(target.parent) / target.name, data)
    return target


def write_atomically(path: Path, data: bytes | str) -> None:
    """`path` holds either all the old data or all the new."""
    with _partial(path, path.parent) as partial:
        _write(partial, data)
        _give_name(os.replace, partial, path)


def write_new(path: Path, data: bytes | str) -> None:
    """Of all who write one name, the first to finish gets it, and the rest get `AlreadyExists`."""
    with _partial(path, make_folder(path.parent)) as partial:
        _write(partial, data)
        try:
            _give_name(os.link, partial, path)  # unlike a rename, it never replaces
        except OSError:  # FAT and many network drives have no hard links, so there an empty file claims the name
            with _refusing_a_taken_name(path):
                path.touch(exist_ok=False)
            try:
                _give_name(os.replace, partial, path)
            except BaseException:
                path.unlink()
                raise


@contextlib.contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """As `write_new`, for a folder. Gives a hidden one to fill, which takes the name when the block ends."""
    with _partial(path, next(parent for parent in path.parents if parent.is_dir())) as partial:
        partial.mkdir()
        yield partial
        for written in filter(Path.is_file, partial.rglob("*")):
            with written.open("r+b") as file:  # Windows syncs only a file that is open for writing
                os.fsync(file.fileno())
        make_folder(path.parent)
        with _refusing_a_taken_name(path):
            _give_name(os.rename, partial, path)  # no system lets a folder replace one that has something in it


def _give_name(link_or_rename: Callable[[Path, Path], None], partial: Path, path: Path) -> None:
    """Link or rename `partial` to `path`, and ignore an error if that has happened all the same.

    An NFS client sends a request again when the reply is lost. The second one then fails because the first succeeded.
    """
    written = partial.stat()
    try:
        link_or_rename(partial, path)
    except OSError:
        has_an_identity = written.st_ino != 0  # some network drives give every file the number 0
        if not (has_an_identity and os.path.lexists(path) and os.path.samestat(written, path.lstat())):
            raise


@contextlib.contextmanager
def _partial(path: Path, folder: Path) -> Iterator[Path]:
    """A hidden name that no other writer has. An error names `path` instead, and leaves nothing behind."""
    partial = folder / f".{secrets.token_hex(8)}.partial"
    try:
        yield partial
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        if os.path.isdir(partial):
            shutil.rmtree(partial, ignore_errors=True)
        with contextlib.suppress(OSError):
            partial.unlink()


@contextlib.contextmanager
def _refusing_a_taken_name(path: Path) -> Iterator[None]:
    """Systems report it with different errors."""
    try:
        yield
    except OSError:
        require_new(path)
        raise


def _write(path: Path, data: bytes | str) -> None:
    with path.open("wb") as file:
        file.write(data.encode() if isinstance(data, str) else data)
        file.flush()
        os.fsync(file.fileno())
