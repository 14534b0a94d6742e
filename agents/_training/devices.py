"""The device and the threads that a run trains on, which differ from one machine to the next."""

import contextlib
import sys
from collections.abc import Iterator

from dungeon_envs._api import InputError

from .._common.notes import note
from .config.settings import Config


class _MissingDevice(InputError):
    """This machine has no such device."""


def find_device(name: str) -> str:
    import torch

    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    try:
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0]
        is_there = (device.index or 0) < torch.get_device_module(device).device_count()
        if is_there or isinstance(error, torch.OutOfMemoryError):
            raise InputError(f'device "{name}" cannot be used now: {reason}. Free it, or use device="cpu".') from None
        raise _MissingDevice(f'device "{name}" is not available: {reason}. Use device="cpu".') from None
    return str(device)


def on_this_machine(stored: Config) -> Config:
    """Return a run's stored config, with the CPU in place of a device that this machine lacks."""
    try:
        find_device(stored.device)
    except _MissingDevice:
        note(f'the run was made with device="{stored.device}", which this machine lacks. It goes on with the CPU.')
        return stored.model_copy(update={"device": "cpu"})
    return stored


@contextlib.contextmanager
def using_threads(count: int) -> Iterator[None]:
    import torch
    from threadpoolctl import threadpool_limits

    before = torch.get_num_threads()
    was_flushing = sys.float_info.min / 2 == 0
    torch.set_num_threads(count)
    torch.set_flush_denormal(True)  # the probabilities of bad moves sink into a range where arithmetic is very slow
    try:
        with threadpool_limits(count, "blas"):
            yield
    finally:
        torch.set_num_threads(before)
        torch.set_flush_denormal(was_flushing)
