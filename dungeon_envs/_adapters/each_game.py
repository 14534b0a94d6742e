"""The attributes and methods of single games of a batch, which both Gymnasium and SB3 let a caller reach."""

import functools
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from .._core.opponents import Opponents
from .._input.checks import quoted
from .render import METADATA, Rendering
from .seeding import seed_from

_FIXED = ("observation_space", "action_space", "render_mode", "metadata", "spec")
_METHODS = ("action_masks", "view", "position", "render", "set_opponents")


class EachGame(Rendering):
    """A batch has no env object for each game, so this answers in their place."""

    @functools.cached_property
    def _given(self) -> dict[str, dict[int, Any]]:
        """The attributes that the caller has set, by name and game."""
        return {}

    def set_opponents(self, opponents: Opponents) -> None:
        """Change the opponents from each game's next reset on. It takes the same values as the option `opponents`."""
        self._batch.set_opponents(opponents)

    def _call_each(self, rows: Sequence[int], name: str, *arguments: Any, **keywords: Any) -> Any:
        if name == "action_masks":
            return self._batch.action_masks()[rows]
        if name == "set_opponents":
            some = None if len(set(rows)) == self._batch.size else np.array(rows, np.int64)
            functools.partial(self._batch.set_opponents, rows=some)(*arguments, **keywords)
            return [None] * len(rows)
        if name in _METHODS:
            method = self._frame if name == "render" else getattr(self, name)
            return [method(row, *arguments, **keywords) for row in rows]
        return [found(*arguments, **keywords) if callable(found) else found for found in self._get_each(rows, name)]

    def _get_each(self, rows: Sequence[int], name: str) -> list[Any]:
        if name in _METHODS:
            return [functools.partial(self._call_one, row, name) for row in rows]
        if name in _FIXED:
            fixed = {
                "observation_space": self._batch.observation_space(),
                "action_space": gymnasium.spaces.Discrete(self._batch.action_count),
                "metadata": METADATA,
            }
            return [fixed[name] if name in fixed else getattr(self, name, None)] * len(rows)
        if not all(row in self._given.get(name, {}) for row in rows):
            raise AttributeError(
                f"a game of a native vector env has no {quoted(name)}. It has {', '.join(_METHODS + _FIXED)}, and what "
                "set_attr gave it. For more, use the library's own vector env on our ids."
            )
        return [self._given[name][row] for row in rows]

    def _set_each(self, name: str, values: dict[int, Any]) -> None:
        if name == "render_mode" and len(values) == self._batch.size and len(set(values.values())) == 1:
            self._set_render_mode(values[0])
        elif name in _FIXED or name in _METHODS:
            raise AttributeError(f"{quoted(name)} cannot be set for a game of a native vector env")
        else:
            if name == "np_random":
                self._batch.reseed(
                    [seed_from(values[row]) if row in values else None for row in range(self._batch.size)]
                )
            self._given.setdefault(name, {}).update(values)

    def _call_one(self, row: int, name: str, *arguments: Any, **keywords: Any) -> Any:
        return self._call_each([row], name, *arguments, **keywords)[0]
