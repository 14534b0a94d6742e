"""A Gymnasium space of any text, which also works in the shared memory of an `AsyncVectorEnv`."""

import multiprocessing
import string
from collections.abc import Sequence
from typing import Any

import gymnasium
from gymnasium.vector.utils import create_shared_memory, read_from_shared_memory, write_to_shared_memory

_LONGEST_SAMPLE = 100
_SHARED_BYTES = 2**18  # for each env


class AnyText(gymnasium.spaces.Text):
    """Every string belongs to this space. Its length and letters are only those of its samples."""

    def __init__(self) -> None:
        super().__init__(_LONGEST_SAMPLE, min_length=0, charset=string.printable)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)


class _SharedTexts(Sequence[str]):
    """A live view of the buffers. A vector env reads its shared memory once, and copies that view at each step."""

    def __init__(self, buffers: Sequence[Any]) -> None:
        self._buffers = buffers

    def __len__(self) -> int:
        return len(self._buffers)

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index] if isinstance(index, slice) else self._buffers[index].value.decode()

    def __deepcopy__(self, memo: object) -> tuple[str, ...]:
        return tuple(self)


@create_shared_memory.register(AnyText)
def _create(space: AnyText, n: int = 1, ctx: Any = multiprocessing) -> list[Any]:
    return [ctx.RawArray("c", _SHARED_BYTES) for _ in range(n)]


@read_from_shared_memory.register(AnyText)
def _read(space: AnyText, shared_memory: Sequence[Any], n: int = 1) -> _SharedTexts:
    return _SharedTexts(shared_memory)


@write_to_shared_memory.register(AnyText)
def _write(space: AnyText, index: int, value: str, shared_memory: Sequence[Any]) -> None:
    shared_memory[index].value = value.encode()
