"""All that a run's future depends on: the games in progress, their opponents and the learner. And one update of it."""

import math
import numbers
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from dungeon_envs._api import Array, Usage, export_games, quoted

from .._common.errors import TrainingFailed
from .._common.generators import GENERATORS_LOCK
from .._players.learner_factory import LearnerFactory
from . import seeding
from .config.settings import Config
from .devices import find_device
from .env import TrainingEnv
from .opponents import OpponentPool
from .run_folder.checkpoints import Checkpoint
from .run_folder.learner_state import as_weights
from .seeding import seed_globals
from .warm_start import check_same_shapes, read_init

_MOST_IDLE_UPDATES = 20  # in a row, without a step of the env


class TrainingState:
    def __init__(
        self, config: Config, factory: LearnerFactory, opponents: list[Any], stored: Checkpoint | None = None
    ) -> None:
        self._config = config
        self._factory = factory
        self._who = f"the learner {quoted(factory.name)}"
        self._device = find_device(config.device)
        self.env = TrainingEnv(
            factory.game, factory.rules, config.games_at_once(factory.kind), factory.env_encoding, config.steps
        )
        self._pool = OpponentPool(self.env.batch, opponents, config.self_play, factory)
        self.updates = 0
        self._idle_updates = 0
        self._seconds = 0.0
        self.logged: dict[str, float] = {}  # the latest value of each number that the learner has logged
        with GENERATORS_LOCK:
            if stored is None:
                self._begin()
            else:
                self._restore(stored)
        # only updates are timed
        self._pool.seconds = 0.0
        self.env.seconds = dict.fromkeys(self.env.seconds, 0.0)

    @property
    def steps(self) -> int:
        return self.env.steps

    @property
    def usage(self) -> Usage:
        return self._factory.training_usage

    def weights(self) -> dict[str, Array]:
        """A copy, checked."""
        weights = as_weights(self._factory.call(self._learner.weights), self._who)
        for name, weight in weights.items():
            if np.isnan(weight).any():
                raise FloatingPointError(f"the weight {quoted(name)} is NaN")
        return weights

    def update(self, progress: float) -> None:
        began = time.perf_counter()
        steps_before = self.steps
        if self._pool.wants_snapshot(self.updates):
            self._pool.add_snapshot(self.updates, self.weights())
        with GENERATORS_LOCK:
            self._seed_and_seat(1 + self.updates)
            with self.usage.watching():
                self.logged |= self._checked(self._factory.call(self._learner.update, progress))
        self.updates += 1
        self._seconds += time.perf_counter() - began
        self._idle_updates = self._idle_updates + 1 if self.steps == steps_before else 0
        if self._idle_updates == _MOST_IDLE_UPDATES:
            raise self.never_stepped()

    def never_stepped(self) -> TrainingFailed:
        return TrainingFailed(
            f"{self._who} has made {self._idle_updates} updates without a step of its env, so no budget of steps would "
            "ever end. update() must call step() on the env that __init__ was given."
        )

    def export(self) -> Checkpoint:
        pool, snapshots = self._pool.export()
        facts = {"steps": self.steps, "updates": self.updates, "resets": self.env.resets, "logged": self.logged, **pool}
        facts |= {"simulator_calls": self.usage.calls, "game_knowledge": self.usage.knows_the_game}
        groups = {"games": export_games(self.env.batch), "snapshots": snapshots}
        return Checkpoint(facts, groups, self._factory.call(self._learner.state_dict))

    def time_shares(self) -> dict[str, float]:
        """Where the updates' time went. A built-in learner may split its own part, with `stopwatches`."""
        seconds = {"env": self.env.seconds["env"] - self._pool.seconds, "opponents": self._pool.seconds}
        own_parts = getattr(self._learner, "stopwatches", None) if self._config.support.location else None
        seconds |= own_parts or {"encoding": self.env.seconds["encoding"]}
        seconds["bookkeeping" if own_parts else "learner"] = self._seconds - sum(seconds.values())
        return {part: round(max(spent, 0) / self._seconds, 4) for part, spent in seconds.items() if self._seconds}

    def _begin(self) -> None:
        config = self._config
        first_weights = read_init(config, self._factory) if config.init else None
        self._seed_and_seat(0)
        self.env.deal(seeding.stream(config.seed, seeding.GAMES))
        self._learner = self._factory.build(self.env, config.seed, self._device)
        if first_weights is not None:
            check_same_shapes(first_weights, self.weights(), config.init)
            self._factory.call(self._learner.load_weights, first_weights)

    def _restore(self, stored: Checkpoint) -> None:
        facts = stored.facts
        steps = int(stored.facts["steps"])
        self.updates = int(facts["updates"])
        self.logged = dict(facts["logged"])
        self._pool.restore(facts, stored.groups["snapshots"])
        with self.env.putting_back(stored.groups["games"], steps, int(facts["resets"])):
            seed_globals(self._config.seed, 0, self._device)
            self._learner = self._factory.build(self.env, self._config.seed, self._device)
            if self.steps != steps:
                raise TrainingFailed(
                    f"{self._who} steps its env in __init__, so it cannot resume. Step only in update()."
                )
            self._factory.call(self._learner.load_state_dict, stored.learner)
        self.usage.calls = int(facts["simulator_calls"])
        self.usage.knows_the_game |= bool(facts["game_knowledge"])

    def _seed_and_seat(self, number: int) -> None:
        seed = self._config.seed
        seed_globals(seed, number, self._device)
        self._pool.draw(np.random.default_rng(seeding.stream(seed, seeding.OPPONENTS, number)))

    def _checked(self, logged: Any) -> dict[str, float]:
        if not isinstance(logged, Mapping | None):
            raise TrainingFailed(f"update() of {self._who} must return a dict of numbers to log, not {quoted(logged)}")
        numbers_by_name = {}
        for name, value in (logged or {}).items():
            number = value.item() if hasattr(value, "item") and math.prod(getattr(value, "shape", ())) == 1 else value
            if not isinstance(number, numbers.Real):
                raise TrainingFailed(f"{self._who} logged {quoted(value)} as {quoted(name)}, which is not one number")
            if not math.isfinite(number):
                self.weights()  # if one of those is NaN too, that is the cause to report
                raise TrainingFailed(
                    f"{self._who} logged {'NaN' if math.isnan(number) else number} as {quoted(name)}, though its "
                    "weights are numbers. Look at how that figure is worked out. A mean of nothing is NaN, so leave "
                    "a name out while there is nothing to log."
                )
            numbers_by_name[str(name)] = float(number)
        return numbers_by_name
