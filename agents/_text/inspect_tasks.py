"""The tasks dungeon_agents/decisions and dungeon_agents/games for Inspect.

Inspect imports this module in every evaluation, also of other tasks. So the games are imported only when asked for.
"""

import copy
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, mean, metric, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver
from inspect_ai.util import registry_info

import dungeon_agents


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


@scorer(metrics={name: [mean(), stderr()] for name in ("loss", "best", "unreadable", "reward")})
def exact_loss() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        from .rewards import judge

        verdict = judge(state.output.completion, state.metadata["moves"], state.metadata["values"])
        return Score(value={name: float(value) for name, value in verdict._asdict().items()})

    return score


@_our_task
def decisions(
    game: str | None = None, count: int = 200, split: str = "test", seed: int = 0, against: Any = None, **rules: Any
) -> Task:
    """Fixed questions with exact answers. The arguments are those of `text.questions`."""
    rows = dungeon_agents.text.questions(_game(game).name, count, split, seed, against=against, **rules)
    samples = [
        Sample(
            row["prompt"],
            target=row["moves"][row["values"].index(max(row["values"]))],
            id=row["id"],
            metadata={"moves": row["moves"], "values": row["values"]},
        )
        for row in rows
    ]
    return Task(samples, solver=generate(), scorer=exact_loss(), version=dungeon_agents.text.VERSION)


@metric
def share(of: str) -> Metric:
    """Over all games' decisions or replies, so that a long game counts for more."""

    def pooled(scores: list[SampleScore]) -> dict[str, float]:
        weights = [(one.score.metadata or {})[of] for one in scores]
        total = sum(weight * one.score.as_float() for weight, one in zip(weights, scores, strict=True))
        return {"share": total / max(sum(weights), 1)}  # a bare number would be shown under the package's name

    return pooled


_SHARES = {"best": "judged", "unreadable": "replies", "random_moves": "decisions"}


@scorer(
    metrics={
        "loss": [mean(), stderr()],
        **{name: [share(of)] for name, of in _SHARES.items()},
        "return": [mean(), stderr()],
    }
)
def game_loss() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        steps = state.store.get("steps", [])
        losses = [step["loss"] for step in steps if "loss" in step]
        unreadable, at_random = (sum(step[key] for step in steps) for key in ("unreadable", "random_move"))
        counts = {"judged": len(losses), "replies": len(steps), "decisions": len(steps) - unreadable + at_random}
        best = sum(step.get("loss") == 0 and not step["random_move"] for step in steps)
        found = {"best": best, "unreadable": unreadable, "random_moves": at_random}
        shares = {name: found[name] / max(counts[of], 1) for name, of in _SHARES.items()}
        return Score(value={"loss": sum(losses), **shares, "return": state.store.get("return", 0)}, metadata=counts)

    return score


@_our_task
def games(game: str | None = None, count: int = 20, seed: int = 0, against: Any = None, **rules: Any) -> Task:
    """Whole games. The model sees one prompt at a time. A game's loss is the sum of those that are known exactly."""
    from dungeon_envs._api import deal_seeds, read_seed, whole

    from .._contracts.registry import support_for
    from .._evaluation.matches import MAX_EPISODES, match_rules

    found = _game(game)
    checked = found.read_rules(rules) if against is None else match_rules(found, rules, against, None)
    support_for(found).questions.known_action_values(checked, None)  # refuses rules under which no loss is known
    opponents = against or (support_for(found).players.solved_player if checked.players > 1 else "heuristic")
    first = dungeon_agents.text.env(found.name, opponents=opponents, **checked.as_dict())

    @solver
    def play() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            env, steps, total, is_over = copy.deepcopy(first), [], 0.0, False
            prompt, info = env.reset(seed=int(state.metadata["seed"]))
            preamble, history = [message for message in state.messages if message.role == "system"], []
            while not is_over:
                if was_asked := bool(info["moves"]):  # a game can end before its first choice
                    state.messages = [*preamble, ChatMessageUser(content=prompt)]
                    state = await generate(state)
                    history += state.messages[len(preamble) :]
                prompt, reward, terminated, truncated, info = env.step(state.output.completion)
                steps += [{key: info[key] for key in ("loss", "unreadable", "random_move") if key in info}] * was_asked
                total, is_over = total + reward, terminated or truncated
                state.store.set("steps", list(steps))
            state.store.set("return", total)
            state.messages = preamble + history
            return state

        return solve

    seeds = deal_seeds(read_seed(seed), whole(count, 1, MAX_EPISODES, "count")).tolist()
    samples = [Sample(f"game {number}", id=number, metadata={"seed": str(one)}) for number, one in enumerate(seeds, 1)]
    return Task(samples, solver=play(), scorer=game_loss(), version=dungeon_agents.text.VERSION)
