"""`dungeon openenv`: serving a game to OpenEnv's clients."""

import contextlib
from typing import Any

from dungeon_envs._api import find_game, require

from .._common.ports import HOST, open_port
from .env import env, lineup_for
from .prompts import instructions


def serve(game: str, *, against: Any = None, brief: bool = False, port: int | None = None, **options: Any) -> None:
    """Serve a game on this machine until Ctrl-C. The opponents are `against`, or else solved play."""
    require("openenv", "serving OpenEnv's clients")
    import uvicorn

    from .openenv_server import application

    rules, opponents = lineup_for(find_game(game), options, against)
    text_env = env(game, opponents=opponents, reward="loss", brief=brief, **rules.as_dict())
    app = application(text_env, instructions(game, **rules.as_dict()))
    with open_port(port) as listener, contextlib.suppress(KeyboardInterrupt):
        print(f"OpenEnv's clients can use http://{HOST}:{listener.getsockname()[1]} until Ctrl-C.", flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1)).run([listener])
