"""What every env offers for looking at its position: renders, views and positions."""

import copy
import io
import sys
from typing import Any, Self

from .._core.batch import GameBatch
from .._core.position import Position, position_at
from .._core.usage import Usage
from .._input.checks import choose
from .._jit.compiling import Array

RENDER_MODES = ["human", "ansi", "rgb_array"]
METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 2}


def _in_a_notebook() -> bool:
    """Of IPython's shells, only a notebook's has a kernel."""
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def png(picture: Array) -> bytes:
    from PIL import Image

    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "PNG")
    return buffer.getvalue()


class Rendering:
    """`index` picks a game of a vector env."""

    render_mode: str | None
    _batch: GameBatch
    _screen: Any = None
    _usage: Usage | None = None  # that its positions carry

    def _set_render_mode(self, mode: str | None) -> None:
        self.render_mode = None if mode is None else choose(mode, RENDER_MODES, "render_mode")

    def view(self, index: int = 0) -> dict[str, Any]:
        """Give the position as JSON-ready data, in absolute seats. In a vector env, `index` picks the game."""
        return self._batch.game.view(*self._batch.records(index))

    def position(self, index: int = 0, *, seed: int | None = None) -> Position:
        """Copy the game into a `Position` to plan from. The copy does not know this env's future.

        Args:
            index: In a vector env, which game.
            seed: Seeds the copy's own hidden future. By default that is random.
        """
        return position_at(self._batch, index, seed, self._usage)

    def _text(self, index: int = 0) -> str:
        return self._batch.game.text(self._batch.rules, *self._batch.records(index))

    def _picture(self, index: int = 0) -> Array:
        return self._batch.game.picture(self._batch.rules, *self._batch.records(index))

    def _frame(self, index: int = 0) -> Any:
        if self.render_mode is None:
            import gymnasium

            gymnasium.logger.warn('render() needs a render_mode, such as render_mode="ansi", when the env is made.')
            return None
        if self.render_mode == "human":
            if index == 0:
                self._show()
            return None
        return self._text(index) if self.render_mode == "ansi" else self._picture(index)

    def _show(self) -> None:
        """The picture in a notebook's cell or in a window; with no display, the text."""
        if _in_a_notebook():
            from IPython import display

            image = display.Image(png(self._picture()))
            if self._screen is None:
                self._screen = display.display(image, display_id=True)
            self._screen.update(image)
            return
        from matplotlib import pyplot

        if pyplot.get_backend().lower() == "agg":
            print(self._text())
            return
        if self._screen is None or not pyplot.fignum_exists(self._screen.figure.number):
            axes = pyplot.figure(self._batch.game.env_id).add_axes((0, 0, 1, 1))
            axes.set_axis_off()
            self._screen = axes.imshow(self._picture())
        self._screen.set_data(self._picture())
        pyplot.pause(1 / METADATA["render_fps"])

    def _close_screen(self) -> None:
        if hasattr(self._screen, "figure"):
            from matplotlib import pyplot

            pyplot.close(self._screen.figure)
        self._screen = None

    def _repr_png_(self) -> bytes | None:
        return png(self._picture()) if self._batch.started else None

    def __copy__(self) -> Self:
        """Copy the games too, since two envs cannot share one. Only the opponents are shared."""
        opponents = self._batch.seated.players.values()
        return copy.deepcopy(self, {id(player): player for player in opponents})

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_screen": None}
