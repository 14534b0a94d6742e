"""Optional dependencies, and what to say when one is missing."""

from collections.abc import Sequence
from importlib.util import find_spec

_MODULES = {
    "train": ("torch", "sb3_contrib", "tensorboard", "threadpoolctl"),
    "ray": ("ray",),
    "web": ("starlette", "uvicorn"),
    "openenv": ("openenv",),
    "jax": ("jax",),
    "openspiel": ("pyspiel",),
    "minari": ("minari", "h5py"),
}


class MissingExtra(ImportError):
    """An optional part of the project is not installed."""


def require(extra: str, purpose: str, modules: Sequence[str] = ()) -> None:
    """`modules` are those of the extra that this purpose needs, where they are not the usual ones."""
    for module in modules or _MODULES[extra]:
        if find_spec(module) is None:
            raise MissingExtra(
                f"{purpose} needs {module}, from the extra dungeon-envs[{extra}]. In the project's folder, run: "
                f'pip install ".[{extra}]"'
            )
