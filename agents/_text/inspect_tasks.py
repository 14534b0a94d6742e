"""The tasks dungeon_agents/decisions and dungeon_agents/games for Inspect.

Inspect imports this module in every evaluation, also of other tasks. So the games are imported only when asked for.
"""

import copy
import statistics
from collections.abc import Iterable, Mapping
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.log import transcript
from inspect_ai.model import ChatMessageUser, ModelOutput
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, mean, metric, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver
from inspect_ai.util import registry_info

import dungeon_agents

_GIVING_UP = "unfinished games"  # as a kind of mistake
_BY_KIND = {"loss from *": [mean()]}


def _our_task(function: Any) -> Any:
    """Inspect puts the package's name before a task's, but does not find that name in an editable install of ours."""
    registered = task(function)
    return (
        registered
        if "/" in registry_info(registered).name
        else task(name=f"dungeon_agents/{function.__name__}")(function)
    )


def _game(name: str | None) -> Any:
    from dungeon_envs._api import find_game

    from .._contracts.registry import USUAL_TEXT_GAME

    return find_game(name or USUAL_TEXT_GAME)


def _was_cut_off(output: ModelOutput) -> bool:
    return bool(output.choices) and output.stop_reason in ("max_tokens", "model_length")


def _by_kind(kinds: Iterable[str], costs: Mapping[str, float]) -> dict[str, float]:
    """Inspect wants the same keys in every sample's score."""
    return {f"loss from {kind}": costs.get(kind, 0.0) for kind in kinds}


_OF_A_QUESTION = ("loss", "best", "unreadable", "reward", "unfinished", "cut_off")


@scorer(metrics={name: [mean(), stderr(cluster="decision")] for name in _OF_A_QUESTION} | _BY_KIND)
def exact_loss(kinds: list[str]) -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        from .rewards import choice_in, kind_of, verdict_on

        row = state.metadata
        choice = choice_in(state.output.completion, row["moves"], row["values"])
        verdict = verdict_on(choice, row["values"])
        figures = verdict._asdict() | _by_kind(kinds, {kind_of(choice, row): verdict.loss})
        figures["unfinished"] = any(event.event == "sample_limit" for event in transcript().events)
        figures["cut_off"] = _was_cut_off(state.output)
        return Score(value={name: float(figure) for name, figure in figures.items()})

    return score


@_our_task
def decisions(
    game: str | None = None, count: int = 200, split: str = "test", seed: int = 0, against: Any = None, **rules: Any
) -> Task:
    """Ask questions with exact answers. The arguments are those of `text.questions`."""
    from .rewards import UNREADABLE_KIND, references

    rows = dungeon_agents.text.questions(_game(game).name, count, split, seed, against=against, chat=False, **rules)
    samples = [
        Sample(
            row["prompt"],
            target=row["moves"][row["kinds"].index("")],
            id=row["id"],
            metadata={key: row[key] for key in ("decision", "moves", "values", "kinds")},
        )
        for row in rows
    ]
    kinds = sorted({kind for row in rows for kind in row["kinds"] if kind})
    return Task(
        samples,
        solver=generate(),
        scorer=exact_loss([*kinds, UNREADABLE_KIND]),
        version=dungeon_agents.text.VERSION,
        metadata={"references": references(rows)},
    )


def _share(of: str) -> Metric:
    """Pool all games' decisions or replies, in every epoch, so that a long game counts for more."""

    def pooled(scores: list[SampleScore]) -> float:
        weights = [(one.score.metadata or {})[of] for one in scores]
        total = sum(weight * one.score.as_float() for weight, one in zip(weights, scores, strict=True))
        return float(total / max(sum(weights), 1))

    return pooled


_share.__module__ = ""  # Inspect would otherwise show the package's name before the metric's
share = metric("share", scores="unreduced")(_share)

_OF_ANY_GAME = {
    "return": [mean(), stderr()],
    "unreadable": [share("replies")],
    "cut_off": [share("replies")],
    "random_moves": [share("decisions")],
    "unfinished": [share("games")],
}


def _game_score(state: TaskState, kinds: list[str] | None) -> Score:
    """Score a game from what its solver has stored. Without `kinds`, its losses are left out."""
    from .rewards import UNREADABLE_KIND

    steps = state.store.get("steps")
    moves = [step for step in steps if step["random_move"] or not step["unreadable"]]
    figures = {
        "return": state.store.get("return"),
        "unreadable": sum(step["unreadable"] for step in steps) / max(len(steps), 1),
        "cut_off": sum(step["cut_off"] for step in steps) / max(len(steps), 1),
        "random_moves": sum(move["random_move"] for move in moves) / max(len(moves), 1),
        "unfinished": float(state.store.get("unfinished")),
    }
    if kinds is not None:
        figures["loss"] = state.store.get("loss")
        figures["best"] = sum(move["loss"] == 0 and not move["random_move"] for move in moves) / max(len(moves), 1)
        costs = {_GIVING_UP: figures["loss"] - sum(move["loss"] for move in moves) if figures["unfinished"] else 0.0}
        for move in moves:
            kind = UNREADABLE_KIND if move["random_move"] else move["mistake"]
            costs[kind] = costs.get(kind, 0.0) + move["loss"]
        figures |= _by_kind([*kinds, UNREADABLE_KIND, _GIVING_UP], costs)
    return Score(value=figures, metadata={"replies": len(steps), "decisions": len(moves), "games": 1})


@scorer(metrics={"loss": [mean(), stderr()], "best": [share("decisions")]} | _OF_ANY_GAME | _BY_KIND)
def game_loss(kinds: list[str]) -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        return _game_score(state, kinds)

    return score


@scorer(metrics=_OF_ANY_GAME)
def game_return() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        return _game_score(state, None)

    return score


class _GameInPlay:
    """One game, in a copy of an env."""

    def __init__(self, env: Any, seed: int, pays_loss: bool) -> None:
        self.env = copy.deepcopy(env)
        self.prompt, self.info = self.env.reset(seed=seed)
        self._pays_loss = pays_loss
        self._rewards = 0.0
        self._terminated = self._truncated = False
        if not self.info["moves"]:  # a game can end before its first choice
            self.step("")

    @property
    def is_over(self) -> bool:
        return self._terminated or self._truncated

    def step(self, reply: str) -> None:
        self.prompt, reward, self._terminated, self._truncated, self.info = self.env.step(reply)
        self._rewards += reward

    def end(self) -> dict[str, float]:
        """Return the game's figures. One that has not come to its end counts as given up."""
        from .judging import worst_return

        position = self.env.position(seed=0)
        figures = {
            "unfinished": not self._terminated,
            "return": position.returns()[self.info["seat"]] if self._terminated else worst_return(position),
        }
        if self._pays_loss:
            last_reward = 0.0 if self.is_over else self.env.give_up()
            figures["loss"] = 0.0 - self._rewards - last_reward
        return figures


def _reference(player: Any, env: Any, seeds: list[int], pays_loss: bool) -> float:
    """Return a player's mean loss on the task's own deals, or its mean return where losses are not known."""
    results = []
    for seed in seeds:
        game = _GameInPlay(env, seed, pays_loss)
        while not game.is_over:
            position = game.env.position(seed=0)
            (action,) = player.act(position.observation()[None], position.action_mask()[None])
            game.step(position.describe(action))
        results.append(game.end()["loss" if pays_loss else "return"])
    return statistics.fmean(results)


@_our_task
def games(game: str | None = None, count: int = 20, seed: int = 0, against: Any = None, **rules: Any) -> Task:
    """Play whole games, one prompt at a time. They have a loss only where that of every move is known."""
    from dungeon_envs._api import deal_seeds, read_seed, whole

    from .._contracts.registry import support_for
    from .._contracts.solving import NotExact
    from .._evaluation.matches import MAX_EPISODES
    from .env import lineup_for

    found = _game(game)
    checked, opponents = lineup_for(found, rules, against)
    seeds = deal_seeds(read_seed(seed), whole(count, 1, MAX_EPISODES, "count")).tolist()
    options = checked.as_dict()
    try:
        env = dungeon_agents.text.env(found.name, opponents=opponents, reward="loss", **options)
        pays_loss = True
    except NotExact:
        env = dungeon_agents.text.env(found.name, opponents=opponents, values=False, **options)
        pays_loss = False

    @solver
    def play() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            game = _GameInPlay(env, int(state.metadata["seed"]), pays_loss)
            preamble = [message for message in state.messages if message.role == "system"]
            history = []
            steps = []
            try:
                while not game.is_over:
                    state.messages = [*preamble, ChatMessageUser(content=game.prompt)]
                    state = await generate(state)
                    history += state.messages[len(preamble) :]
                    game.step(state.output.completion)
                    step = {key: game.info[key] for key in game.info.keys() - {"seat", "moves", "values"}}
                    steps.append(step | {"cut_off": _was_cut_off(state.output)})
            finally:  # Inspect catches the error of a limit, and then scores the sample as it stands
                for key, value in {"steps": steps, **game.end()}.items():
                    state.store.set(key, value)
            state.messages = preamble + history
            return state

        return solve

    references = {
        name: _reference(dungeon_agents.load(name, found.name, seed=seed, **options), env, seeds, pays_loss)
        for name in ("random", "heuristic")
    }
    return Task(
        [Sample(f"game {number}", id=number, metadata={"seed": str(one)}) for number, one in enumerate(seeds, 1)],
        solver=play(),
        scorer=game_loss(list(support_for(found).solving.mistake_kinds)) if pays_loss else game_return(),
        version=dungeon_agents.text.VERSION,
        metadata={"references": references},
    )
