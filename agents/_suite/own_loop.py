"""`suite.start`: one run of one task, for a script that has its own training loop. It needs no torch."""

import contextlib
import inspect
import time
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from dungeon_envs._api import (
    Array,
    InputError,
    InputTypeError,
    PathLike,
    Usage,
    VectorEnv,
    choose,
    find_game,
    flag,
    is_list,
    make_folder,
    name_of,
    normalised,
    quoted,
    read_seed,
    whole,
    write_new,
)

from .._common import progress
from .._common.notes import note
from .._common.reports import Report
from .._common.sources import digest_of, import_root
from .._common.user_code import UserObjects, as_json_value
from .._contracts.policies import RAW
from .._contracts.tasks import SELF_PLAY, Task
from .._evaluation.matches import as_list
from .._evaluation.scoring import Scorer
from .._players.encodings import find_encoding
from .._players.loading import Loading, find_player
from .._players.simulator import Simulator
from .._players.watching import Scoring
from .._training.config.source import RUN_FILE
from .._training.config.tasks import EPISODES, STEPS, all_tasks, opponent, score_key, test_rules, training_rules
from .._training.run_folder.folder import RunFolder
from .._training.seeding import stream
from .results import RESULT_FILE, Point, Result, folder_of, read_name, results_text, write_results
from .tasks import DEALS


class _CountedEnv(VectorEnv):
    """Every seed is mixed with the run's own, so that none deals the games of an evaluation."""

    def __init__(self, task: Task, num_envs: int, threads: int, seed: int, number: int, usage: Usage) -> None:
        options: dict[str, Any] = {"opponents": opponent(task)} if task.against else {}
        options |= {"on_illegal": "raise", "autoreset_mode": AutoresetMode.SAME_STEP, "threads": threads}
        with usage.set_aside():
            super().__init__(task.game, num_envs, **options, **task.rules)
        self._task = task
        self._own_seed = seed
        self._number = number
        self._was_reset = False
        self._usage: Usage = usage
        self.steps = 0

    def _mixed(self, seed: Any) -> int:
        return stream(self._own_seed, self._number, read_seed(seed))

    @contextlib.contextmanager
    def _other_seats_moving(self) -> Iterator[None]:
        """Their calls never count. Their knowledge does where the script has chosen them, since they teach it."""
        with self._usage.set_aside() as others:
            yield
        if self._task.against == SELF_PLAY:
            self._usage.knows_the_game |= others.knows_the_game

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        if is_list(seed) or isinstance(seed, np.ndarray):
            seed = [None if one is None else self._mixed(one) for one in seed]
        elif seed is not None or not self._was_reset:
            seed = self._mixed(seed or 0)
        with self._other_seats_moving():
            answer = super().reset(seed=seed, options=options)
        self._was_reset = True
        return answer

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        with self._other_seats_moving():
            answer = super().step(actions)
        self.steps += self.num_envs
        return answer

    def set_opponents(self, opponents: Any) -> None:
        if self._task.against != SELF_PLAY:
            raise InputError(f"the opponents of {self._task.name} are fixed. Only a self-play task takes others.")
        super().set_opponents(opponents)
        # The env's kernel plays `heuristic` itself, where nothing watches.
        if any(normalised(name_of(one)) == "heuristic" for one in as_list(opponents)):
            self._usage.knows_the_game = True

    def __getstate__(self) -> Any:
        raise InputTypeError(
            "a suite's env cannot be copied, since a copy's steps would not count. Call make_env again."
        )


@progress.visible()
def score_of(task: Task, player: Any) -> float:
    game = find_game(task.game)
    rules = test_rules(task)
    opponents = [find_player(name, game, rules, Loading(DEALS)) for name in as_list(opponent(task))]
    scorer = Scorer(game, rules, opponents)
    if not task.best_known:
        scorer.make_exact()
    # A win rate from a sample would be too rough to rank methods, and self-play has no sampled score at all.
    score = scorer.score if task.against else scorer.score_any_player
    return float(score(player, lambda: scorer.sample(player, EPISODES, DEALS))[score_key(task)])


class Run:
    """One seed of one task of the suite, for a script that has its own training loop. `suite.start` makes it.

    Attributes:
        game: The game's name.
        rules: The rule options of training, as a dict.
        budget: How many steps count.
        simulator: Gives positions to plan with, as a learner's simulator does. Its `calls` are the run's.
    """

    def __init__(self, task: Task, result: Result, path: Path) -> None:
        self._task = task
        self._result = result
        self._path = path
        self._envs: list[_CountedEnv] = []
        self._usage = Usage()
        self._began = time.monotonic()
        self.game = task.game
        self.rules = dict(task.rules)
        self.budget = STEPS
        game = find_game(task.game)
        self.simulator = Simulator(game, find_encoding(RAW, game, training_rules(task), UserObjects()), self._usage)
        self._usage.watch_the_process()

    @property
    def steps(self) -> int:
        """The steps that all of the run's envs have made."""
        return sum(env.steps for env in self._envs)

    def make_env(self, num_envs: int = 256, *, threads: int = 1) -> VectorEnv:
        """Make a seeded Gymnasium vector env whose steps count. It is in same-step mode, with any opponents inside.

        Args:
            num_envs: How many games it plays at once.
            threads: How many threads step them.
        """
        self._envs.append(_CountedEnv(self._task, num_envs, threads, self._result.seed, len(self._envs), self._usage))
        return self._envs[-1]

    def score(self, player: Any) -> Report:
        """Judge a player, and store its score at the steps made so far.

        Args:
            player: An object with `act(observations, masks)`, or a player's name.

        Returns:
            A report with `steps`, `score`, `regret`, and `counts`, which is false for a score past a limit.
        """
        task = self._task
        scoring = Scoring()
        with self._usage.set_aside():
            found = find_player(player, find_game(task.game), test_rules(task), Loading(DEALS))
            score = score_of(task, scoring.watched(found))
        seconds = round(time.monotonic() - self._began, 2)
        point = Point(self.steps, score, seconds, self._usage.calls, scoring.calls_a_decision)
        if why := point.past_limit():
            note(f"this score {why}, so it does not count.")
        knows_the_game = self._result.game_knowledge or self._usage.knows_the_game or scoring.knows_the_game
        result = self._result.with_points([*self._result.points(), point])
        result = result.model_copy(update={"game_knowledge": knows_the_game})
        if self._result.scores:
            write_results(self._path, [result])
        else:
            write_new(self._path, results_text([result]))  # a file system without locks lets two runs start
        self._result = result
        return Report(steps=point.steps, score=score, regret=task.regret(score), counts=not why)


def _read_settings(settings: object) -> dict[str, Any]:
    if not isinstance(settings, Mapping):
        raise InputTypeError(f"settings must be a dict of names and values, not {quoted(settings)}")
    return {str(name): as_json_value(value) for name, value in settings.items()}


def start(
    task: str,
    seed: int = 0,
    name: str = "mine",
    out: PathLike = "results",
    *,
    settings: Mapping[str, Any] | None = None,
    game_knowledge: bool = False,
) -> Run:
    """Begin one seed of a task, for a script that has its own training loop.

    From here on, the run sees what this process does: planning with any positions earns ‡, and using our solvers,
    policies or features earns †.

    Args:
        task: A task's name, as `dungeon suite list` shows it.
        seed: The run's seed. Report seeds 0 to 4, and tune on others.
        name: The label of your method in reports.
        out: The folder of results.
        settings: Your method's settings. They are stored, and a report flags runs in which they differ.
        game_knowledge: Set it if your method has features, rewards or teachers that were made for the game.

    Returns:
        The run, which makes envs and scores players.

    Raises:
        ValueError: The task is unknown, or `out` holds this task, name and seed already.
    """
    tasks = all_tasks()
    found = tasks[choose(task, tasks, "task")]
    seed = whole(seed, 0, 2**63 - 1, "seed")
    name = read_name(name)
    caller = inspect.stack(0)[1].frame.f_globals.get("__name__", "")
    script = ["__main__"] if import_root("__main__") else []  # which may leave this call to a module of its own
    result = Result.read(
        {
            "learner": name,
            "task": found.name,
            "seed": seed,
            "settings": _read_settings({} if settings is None else settings),
            "source": digest_of([caller, *script]),
            "game_knowledge": flag(game_knowledge, "game_knowledge"),
        }
    )
    folder = make_folder(folder_of(out, name) / found.name / f"seed={seed}")
    with contextlib.ExitStack() as lock:
        try:
            lock.enter_context(RunFolder(folder).locked())
        except ValueError:
            raise InputError(
                f"{folder}: holds a run already, which is in use. Choose another seed, name or out. If this process "
                "started that run and is done with it, `del` it first."
            ) from None
        if (folder / RESULT_FILE).exists() or (folder / RUN_FILE).exists():
            raise InputError(f"{folder}: holds a run already. Choose another seed, name or out, or delete that folder.")
        if result.source is None:
            note("this run's code is in no file, as in a notebook, so its result has no digest of the source.")
        run = Run(found, result, folder / RESULT_FILE)
        weakref.finalize(run, lock.pop_all().close)  # the folder stays locked for as long as the run can score
    return run
