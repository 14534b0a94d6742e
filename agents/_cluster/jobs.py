"""Jobs on a Ray cluster. Arguments and results travel through Ray, so no file system is shared."""

import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from dungeon_envs._api import InputError

from .._common.errors import explain
from .._common.notes import note
from .connection import connected
from .user_code import make_importable, source_files

RETRIES = 3  # for each job, after its worker or node has died
_SECONDS_TO_GROW = 900  # for a cluster that can add nodes to add one that fits


class Job(NamedTuple):
    arguments: Sequence[Any]
    cpus: int = 1
    gpus: int = 0
    wants_a_gpu: bool = False  # it gets one if a node that it fits on has one


class Failure(NamedTuple):
    message: str


def _run_job(sources: dict[str, bytes], pickled: bytes) -> Any:
    """On a worker. The job is unpickled only once the user's modules can be imported."""
    from ray import cloudpickle

    with tempfile.TemporaryDirectory(prefix="dungeon-code-") as folder:
        if sources:
            make_importable(sources, Path(folder))
        try:
            function, arguments = cloudpickle.loads(pickled)
            return function(*arguments)
        except Exception as error:
            return Failure(explain(error)[0])


def _with_wanted_gpu(ray: Any, job: Job) -> Job:
    with_gpu = job._replace(gpus=1)
    return with_gpu if job.wants_a_gpu and _misfit(ray, [with_gpu]) is None else job


def _misfit(ray: Any, jobs: Iterable[Job]) -> str | None:
    """Why some job can run on none of the live nodes. Ray would keep it waiting for ever."""
    resources = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    nodes = [(own.get("CPU", 0), own.get("GPU", 0)) for own in resources]
    for job in jobs:
        if not any(cpus >= job.cpus and gpus >= job.gpus for cpus, gpus in nodes):
            most_cpus, most_gpus = map(max, zip(*nodes, (0, 0), strict=True))
            return (
                f"a job needs {job.cpus} CPUs and {job.gpus} GPUs on one node, and no node has that: the most are "
                f"{most_cpus:g} CPUs and {most_gpus:g} GPUs"
            )
    return None


def _can_grow(ray: Any, jobs: Iterable[Job]) -> bool:
    """Whether an autoscaler may add nodes that fit. Ray has no public way to ask, so in doubt the answer is yes."""
    try:
        config = ray._private.state.state.get_cluster_config()
        kinds = [kind.resources for kind in config.node_group_configs if kind.max_count] if config else []
    except Exception:
        return True

    def fits(job: Job) -> bool:
        return any(kind.get("CPU", 0) >= job.cpus and kind.get("GPU", 0) >= job.gpus for kind in kinds)

    return all(map(fits, jobs))


def _wait_for_room(ray: Any, jobs: Sequence[Job], waited: float) -> bool:
    """Whether some job has no node yet. Refuses it if none can come, or none has come in time."""
    misfit = _misfit(ray, jobs)
    if misfit and (waited > _SECONDS_TO_GROW or not _can_grow(ray, jobs)):
        raise InputError(f"{misfit}. Add such a node, or change the settings threads and device.")
    if misfit and not waited:
        note(f"{misfit}. Waiting up to {_SECONDS_TO_GROW // 60} minutes for the cluster to add one.")
    return misfit is not None


def on_ray(
    address: str, function: Callable[..., Any], jobs: Sequence[Job], modules: Iterable[str] = ()
) -> Iterator[tuple[int, Any]]:
    """Each job's number with its result or `Failure`, as they finish. `modules` are the user's that the jobs need."""
    sources = source_files(modules)
    with connected(address) as ray:
        from ray import cloudpickle

        jobs = [_with_wanted_gpu(ray, job) for job in jobs]
        misfit_since = time.monotonic() if _wait_for_room(ray, jobs, 0) else None
        # A worker that has imported the user's code is not used again: the next job may bring a newer version.
        # Nor is one that has had a GPU: CUDA keeps the first device that a process is shown.
        use_once = bool(sources) or any(job.gpus for job in jobs)
        remote = ray.remote(max_retries=RETRIES, max_calls=1 if use_once else 0)(_run_job)  # 0 is no limit
        waiting = {}
        for number, job in enumerate(jobs):
            pickled = cloudpickle.dumps((function, job.arguments))
            waiting[remote.options(num_cpus=job.cpus, num_gpus=job.gpus).remote(sources, pickled)] = number
        try:
            while waiting:
                for finished in ray.wait(list(waiting), timeout=5)[0]:
                    try:
                        result = ray.get(finished)
                    except ray.exceptions.RayError as error:
                        result = Failure(str(error))
                    yield waiting.pop(finished), result
                waited = 0 if misfit_since is None else time.monotonic() - misfit_since
                lacking = _wait_for_room(ray, [jobs[number] for number in waiting.values()], waited)
                misfit_since = (misfit_since or time.monotonic()) if lacking else None
        finally:
            for unfinished in waiting:
                ray.cancel(unfinished, force=True)
