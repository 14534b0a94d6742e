"""With this folder on PYTHONPATH, no Python process can reach beyond loopback, and each attempt is written down."""

import os
import sys

LOOPBACK = {"127.0.0.1", "::1", "localhost", "0.0.0.0", "::", "", None}


def refuse_others(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in LOOPBACK and host != os.uname().nodename:
        with open(os.environ["CONTACTS_FILE"], "a") as file:
            print(host, file=file)
        raise ConnectionRefusedError(f"the tests may not contact {host}")


sys.addaudithook(refuse_others)
