"""The web server behind `--browser`. It listens on 127.0.0.1, and answers only its own page."""

import contextlib
import secrets
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from importlib import resources
from typing import Any

from dungeon_envs import Position
from dungeon_envs._api import InputError, Rules, flag, parse_json, require

from .._common.errors import explain, is_a_refusal
from .._common.ports import HOST, open_port
from .._common.spelling import as_option
from .._contracts.game_support import GameSupport
from .background import Adviser

Answer = Callable[[dict[str, Any]], dict[str, Any]]

_MOST_REQUEST_BYTES = 1024
_KINDS = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}


class OutOfDate(Exception):
    """The page asks about a position that is no longer the game's."""


class Site:
    """What the page may ask for, by name. Only an order, which is a POST, may make a person's move."""

    questions: Mapping[str, Answer]
    orders: Mapping[str, Answer]

    def __init__(self, support: GameSupport[Any]) -> None:
        self.support = support
        self.adviser = Adviser(support)
        self.name = secrets.token_hex(8)  # by which a tab that was left open learns that its port has a new site

    def heading(self, position: Position, rules: Rules) -> dict[str, Any]:
        return {
            "site": self.name,
            "title": self.support.words.title,
            "rules": self.support.words.rules_words(position, rules),
        }


def _may_ask(headers: Mapping[str, str], port: int, is_for_the_page: bool) -> bool:
    """Tell whether a request comes from our own page.

    Another site can make a browser send requests here, also under a name of its own that points to 127.0.0.1.
    It may only have a link to the page, which then opens in a tab that it cannot read.
    """
    suffix = "" if port == 80 else f":{port}"
    hosts = {HOST + suffix, "localhost" + suffix}
    host = headers.get("host", "")
    same_origin = headers.get("origin", f"http://{host}") == f"http://{host}"
    is_ours = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    is_a_link = (headers.get("sec-fetch-mode"), headers.get("sec-fetch-dest")) == ("navigate", "document")
    return host in hosts and same_origin and (is_ours or (is_a_link and is_for_the_page))


def _application(site: Site, port: int) -> Any:
    from starlette.applications import Starlette
    from starlette.requests import Request
    from starlette.responses import JSONResponse, Response
    from starlette.routing import Route

    folder = resources.files(__package__) / "page"
    files = {file.name: file.read_bytes() for file in folder.iterdir() if file.name.rpartition(".")[2] in _KINDS}

    def refusal(status: int, words: str) -> Response:
        return JSONResponse({"error": words}, status, _HEADERS)

    async def respond(request: Request) -> Response:
        """Answer a request. It awaits nothing while it uses the game, so requests take effect one at a time."""
        name = request.path_params["name"] or "index.html"
        is_order = request.method == "POST"
        if not _may_ask(request.headers, port, is_for_the_page=name == "index.html" and not is_order):
            return refusal(403, f"Only its own page may use this server. Open http://{HOST}:{port}/")
        if name in files and not is_order:
            return Response(files[name], headers=_HEADERS, media_type=_KINDS[name.rpartition(".")[2]])
        answers = site.orders if is_order else site.questions
        if name not in answers:
            return refusal(404, "There is no such page.")
        is_short = int(request.headers.get("content-length", _MOST_REQUEST_BYTES + 1)) <= _MOST_REQUEST_BYTES
        if is_order and not (is_short and request.headers.get("content-type", "").startswith("application/json")):
            return refusal(400, "A move is a short JSON object.")
        try:
            asked = parse_json(await request.body(), "the request") if is_order else dict(request.query_params)
            if asked.get("site", site.name) != site.name:
                return refusal(410, "This address now serves another game.")
            return JSONResponse(answers[name](asked), headers=_HEADERS)
        except OutOfDate:
            return refusal(409, "The game has moved on.")
        except Exception as error:
            if error.__cause__ or not is_a_refusal(error):  # a player's failure or our own, with its traceback
                print(explain(error)[0], flush=True)
            return refusal(400 if is_a_refusal(error) else 500, str(error))

    return Starlette(routes=[Route("/{name:path}", respond, methods=["GET", "POST"])])


def check_port(browser: object, port: object) -> None:
    if not flag(browser, "browser") and port is not None:
        raise InputError(f"a port is for the browser. Add {as_option('browser', True)}.")


def listen(port: int | None) -> socket.socket:
    """Open a port on this machine. Given None, the system chooses a free one."""
    require("web", "playing in a browser")
    return open_port(port)


@contextlib.contextmanager
def serving(site: Site, listener: socket.socket) -> Iterator[threading.Thread]:
    """Serve a site from a thread, which also works in a notebook, where an event loop runs already."""
    import uvicorn

    application = _application(site, listener.getsockname()[1])
    server = uvicorn.Server(uvicorn.Config(application, log_level="warning", ws="none", timeout_graceful_shutdown=1))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        server.should_exit = True
        thread.join()
        site.adviser.forget()


def serve(site: Site, listener: socket.socket) -> None:
    """Print a site's address, and serve it until Ctrl-C."""
    with serving(site, listener) as thread, contextlib.suppress(KeyboardInterrupt):
        print(f"Open http://{HOST}:{listener.getsockname()[1]}/ in a browser. Ctrl-C stops the server.", flush=True)
        while thread.is_alive():
            thread.join(0.2)
