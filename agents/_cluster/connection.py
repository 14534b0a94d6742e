"""Connecting to the Ray cluster that the user named, or starting one here that contacts nothing."""

import contextlib
import logging
import os
import secrets
import site
import socket
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import psutil

from dungeon_envs._api import InputError, require

# Unless this is 0 when Ray is imported, it swaps 127.0.0.1 for the machine's outward address, and waits there.
_LOOPBACK_SWITCH = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
_HOME_VARIABLES = ("HOME", "USERPROFILE")
_QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}


@contextlib.contextmanager
def _variables_set(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


def _token_variable() -> dict[str, str]:
    """Points a node with another home to the user's own token, which is made here if Ray has not made it yet."""
    if "RAY_AUTH_TOKEN" in os.environ or "RAY_AUTH_TOKEN_PATH" in os.environ:
        return {}
    path = Path.home() / ".ray" / "auth_token"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.touch(mode=0o600)
        path.write_text(secrets.token_hex(32))
    return {"RAY_AUTH_TOKEN_PATH": str(path)}


@contextlib.contextmanager
def silent_head() -> Iterator[dict[str, str]]:
    """The environment variables with which a Ray head node stays on this machine.

    Even with usage statistics off, a head node asks the clouds' metadata addresses where it runs, unless it finds
    `~/ray_bootstrap_config.yaml`. The user's home is not ours to write in, so the node gets a home of its own.
    A head that `ray.init` did not start also reports that its statistics are off, unless it has no address for that.
    """
    with tempfile.TemporaryDirectory(prefix="dungeon-ray-") as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}\n")
        quiet = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_USAGE_STATS_REPORT_URL": "", _LOOPBACK_SWITCH: "0"}
        user_packages = {"PYTHONUSERBASE": site.getuserbase()}  # where pip install --user put them, in the real home
        yield dict.fromkeys(_HOME_VARIABLES, home) | user_packages | quiet | _token_variable()


@contextlib.contextmanager
def local_ray(**options: Any) -> Iterator[None]:
    """Run Ray on this machine for the length of a `with` block, contacting no other. Takes `ray.init`'s keywords."""
    require("ray", "running Ray")
    import ray

    real_home = dict.fromkeys(_HOME_VARIABLES, os.path.expanduser("~"))
    runtime_env = dict(options.pop("runtime_env", None) or {})
    runtime_env["env_vars"] = real_home | runtime_env.get("env_vars", {})
    constants = ray._private.ray_constants  # Ray read _LOOPBACK_SWITCH into these when it was imported
    reaches_out = constants.ENABLE_RAY_CLUSTER
    constants.ENABLE_RAY_CLUSTER = False
    with silent_head() as variables:
        try:
            with _variables_set(variables):
                ray.init("local", **{"include_dashboard": False, **options}, runtime_env=runtime_env)
            yield
        finally:
            ray.shutdown()
            constants.ENABLE_RAY_CLUSTER = reaches_out


def _check_reachable(address: str) -> None:
    """Ray itself keeps trying for many minutes."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise InputError(f'"{address}" is not a Ray address. Give HOST:PORT, ray://HOST:PORT, auto or local.')
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except OSError as error:
        raise InputError(f"no Ray cluster answers at {address}: {error}") from None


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


@contextlib.contextmanager
def connected(address: str) -> Iterator[Any]:
    """The module `ray`, connected. A connection that the user has made already is used, and left open."""
    require("ray", "running on a cluster")
    if address.startswith("ray://"):
        require("ray", "a ray:// address", modules=["grpc"])
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    loopback = _listens_on_loopback_only(address)
    if loopback:
        os.environ.setdefault(_LOOPBACK_SWITCH, "0")
    import ray

    if ray.is_initialized():
        yield ray
    elif address == "local":
        with local_ray(**_QUIET):
            yield ray
    else:
        if address != "auto":
            _check_reachable(address)
        if loopback and ray.util.get_node_ip_address() != "127.0.0.1":
            raise InputError(f"the cluster at {address} is on loopback: set {_LOOPBACK_SWITCH}=0 before importing Ray")
        try:
            ray.init(address, **_QUIET)
            yield ray
        finally:
            ray.shutdown()
