"""Optional dependencies, and what to say when one is missing."""

from importlib.util import find_spec

_MODULES = {"train": ("torch", "sb3_contrib", "tensorboard", "threadpoolctl"), "ray": ("ray",)}


class MissingExtra(ImportError):
    """An optional part of the project is not installed."""


def require(extra: str, purpose: str) -> None:
    for module in _MODULES[extra]:
        if find_spec(module) is None:
            raise MissingExtra(
                f"{purpose} needs {module}, from the extra dungeon-envs[{extra}]. In the project's folder, run: "
                f'pip install ".[{extra}]"'
            )
