"""The text env behind OpenEnv's protocol. Only `serving.py` imports this module, since it needs an extra."""

import copy
import functools
import secrets
from typing import Any

from fastapi import FastAPI
from openenv.core.env_server import Action, Environment, HTTPEnvServer, Observation, State
from starlette.datastructures import Headers
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from .env import TextEnv

_MOST_SESSIONS = 1024


class Reply(Action):
    reply: str


class Prompt(Observation):
    """Some trainers show a model the whole observation, so it holds no values."""

    prompt: str
    moves: list[str]


class GameState(State):
    instructions: str
    values: list[float] | None = None  # of the present prompt's moves
    loss: float | None = None  # of the last move


class Session(Environment):
    """One client's games.

    A client may stop at any step without saying so. So the rewards so far always add up to what the game would earn if
    it were given up now, over what giving it up at the start would have earned.
    """

    SUPPORTS_CONCURRENT_SESSIONS = True
    REQUIRES_SINGLE_THREAD_EXECUTOR = True  # the sessions share their solver

    def __init__(self, env: TextEnv, instructions: str) -> None:
        super().__init__()
        self._env = copy.deepcopy(env)
        self._state = GameState(instructions=instructions)

    @property
    def state(self) -> GameState:
        return self._state

    def reset(self, seed: int | None = None, episode_id: str | None = None, **kwargs: Any) -> Prompt:
        prompt, info = self._env.reset(seed=secrets.randbits(63) if seed is None else seed)
        self._state = GameState(instructions=self._state.instructions, episode_id=episode_id, values=info["values"])
        return Prompt(prompt=prompt, moves=info["moves"], reward=0.0, done=not info["moves"])

    def step(self, action: Reply, timeout_s: float | None = None, **kwargs: Any) -> Prompt:
        cost_before = self._env.cost_of_giving_up()
        prompt, reward, terminated, truncated, info = self._env.step(action.reply)
        is_over = terminated or truncated
        cost_after = 0.0 if is_over else self._env.cost_of_giving_up()
        self._state.step_count += 1
        self._state.values = info["values"]
        self._state.loss = info.get("loss")
        return Prompt(prompt=prompt, moves=info["moves"], reward=reward + cost_before - cost_after, done=is_over)


def _refusing_web_pages(app: ASGIApp) -> ASGIApp:
    """A browser lets any site open a WebSocket to this machine. It then sends an Origin, which a trainer does not."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        is_from_a_page = scope["type"] != "lifespan" and "origin" in Headers(scope=scope)
        answer = PlainTextResponse("web pages may not use this server", 403) if is_from_a_page else app
        await answer(scope, receive, send)

    return guarded


def application(env: TextEnv, instructions: str) -> FastAPI:
    app = FastAPI(docs_url=None, redoc_url=None)  # those pages load scripts from other sites
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    app.add_middleware(_refusing_web_pages)
    sessions = functools.partial(Session, env, instructions)
    server = HTTPEnvServer(sessions, Reply, Prompt, _MOST_SESSIONS, env_name="dungeon_envs", state_cls=GameState)
    server.register_routes(app)
    return app
