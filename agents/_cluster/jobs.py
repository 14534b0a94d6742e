"""Jobs on a Ray cluster. Arguments and results travel through Ray, so no file system is shared."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .connection import connected

RETRIES = 3  # for each job, after its worker or node has died


def on_ray(
    address: str, function: Callable[..., Any], jobs: Sequence[Sequence[Any]], cpus: int = 1
) -> Iterator[tuple[int, Any]]:
    """Each job's number with its result or exception, as they finish."""
    with connected(address) as ray:
        remote = ray.remote(num_cpus=cpus, max_retries=RETRIES)(function)
        waiting = {remote.remote(*job): number for number, job in enumerate(jobs)}
        while waiting:
            (finished,), _ = ray.wait(list(waiting))
            try:
                result = ray.get(finished)
            except ray.exceptions.RayError as error:
                result = getattr(error, "cause", None) or ChildProcessError(str(error))
            yield waiting.pop(finished), result
