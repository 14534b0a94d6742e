"""Opening a port for one of our servers, which only this machine can reach."""

import os
import socket

from dungeon_envs._api import InputError, whole

from .spelling import as_option

HOST = "127.0.0.1"


def open_port(port: int | None) -> socket.socket:
    """Listen on a port. Given None, the system chooses a free one."""
    number = 0 if port is None else whole(port, 0, 65535, "port")
    try:
        return socket.create_server((HOST, number))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise InputError(
            f"port {number} cannot be used: {reason}. Choose another, or leave out {as_option('port')}."
        ) from None
