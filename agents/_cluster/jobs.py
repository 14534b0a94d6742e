"""Jobs on a Ray cluster. Arguments and results travel through Ray, so no file system is shared."""

import logging
import os
import socket
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import psutil

from .._extras import require

# Unless this is 0 when Ray is imported, it swaps 127.0.0.1 for the machine's outward address, and waits there.
_LOOPBACK_SWITCH = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
RETRIES = 3  # for each job, after its worker or node has died


def _check_reachable(address: str) -> None:
    """Ray itself keeps trying for many minutes."""
    if address in ("auto", "local"):
        return
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise ValueError(f'"{address}" is not a Ray address. Give HOST:PORT, ray://HOST:PORT or auto.')
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except OSError as error:
        raise ValueError(f"no Ray cluster answers at {address}: {error}") from None


def _listens_on_loopback_only(address: str) -> bool:
    host, _, port = address.rpartition(":")
    if host not in ("localhost", "127.0.0.1") or not port.isdecimal():
        return False
    try:
        listeners = [one.laddr for one in psutil.net_connections("tcp") if one.status == psutil.CONN_LISTEN]
    except psutil.AccessDenied:
        return False
    hosts = [place[0] for place in listeners if place and place[1] == int(port)]
    return bool(hosts) and all(host.endswith("127.0.0.1") for host in hosts)


def on_ray(
    address: str, function: Callable[..., Any], jobs: Sequence[Sequence[Any]], cpus: int = 1
) -> Iterator[tuple[int, Any]]:
    """Each job's number with its result or exception, as they finish."""
    require("ray", "running on a cluster")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    loopback = _listens_on_loopback_only(address)
    if loopback:
        os.environ.setdefault(_LOOPBACK_SWITCH, "0")
    import ray

    ours = not ray.is_initialized()
    if ours:
        _check_reachable(address)
        if loopback and ray.util.get_node_ip_address() != "127.0.0.1":
            raise ValueError(f"the cluster at {address} is on loopback: set {_LOOPBACK_SWITCH}=0 before importing Ray")
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR, include_dashboard=False)
    try:
        remote = ray.remote(num_cpus=cpus, max_retries=RETRIES)(function)
        waiting = {remote.remote(*job): number for number, job in enumerate(jobs)}
        while waiting:
            (finished,), _ = ray.wait(list(waiting))
            try:
                result = ray.get(finished)
            except ray.exceptions.RayError as error:
                result = getattr(error, "cause", None) or ChildProcessError(str(error))
            yield waiting.pop(finished), result
    finally:
        if ours:
            ray.shutdown()
