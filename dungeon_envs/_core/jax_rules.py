"""What a game provides for its JAX env. These are the functions of `contract`, as pure functions of one state.

A *state* is a NamedTuple of arrays, with at least `status` and `to_move`.
An action leads to one chance event at most.
"""

from typing import Any, Protocol, TypeVar

import jax
import jax.numpy as jnp

Tensor = Any  # an array of JAX
T = TypeVar("T")


class JaxRules(Protocol[T]):
    num_outcomes: int  # the most that one chance event has

    def begin(self, key: Tensor) -> T: ...

    def legal(self, state: T) -> Tensor:
        """The mask of a state where a decision is due."""

    def play(self, state: T, action: Tensor) -> T: ...

    def draw(self, state: T, key: Tensor) -> Tensor:
        """An outcome, numbered as the kernels number it."""

    def outcomes(self, state: T) -> tuple[Tensor, Tensor]:
        """Each of the `num_outcomes` of the event that is due, as the kernels number it, and its probability."""

    def resolve(self, state: T, outcome: Tensor) -> T: ...

    def observe(self, state: T, seat: Tensor) -> Tensor: ...

    def restore(self, observation: Tensor) -> T:
        """With the observer in seat 0."""

    def tallies(self, state: T) -> Tensor: ...

    def worst_tally(self, state: T) -> Tensor: ...

    def winners(self, state: T) -> Tensor:
        """A flag for each seat."""


def select(condition: Tensor, if_true: T, if_false: T) -> T:
    """`jnp.where` for whole states. Under `vmap`, both sides of a branch are worked out in any case."""

    def one(wanted: Tensor, otherwise: Tensor) -> Tensor:
        return jnp.where(condition, wanted, otherwise).astype(jnp.result_type(otherwise))

    chosen: T = jax.tree.map(one, if_true, if_false)
    return chosen


def share(part: Tensor, whole: int) -> Tensor:
    """`part / whole` to the last bit, up to 1. XLA would multiply by the reciprocal, which rounds differently."""
    return jnp.asarray([count / whole for count in range(whole + 1)], jnp.float32)[jnp.minimum(part, whole)]


def random_below(key: Tensor, count: Tensor, shape: tuple[int, ...] = ()) -> Tensor:
    """Even to `count` parts in 2³². `jax.random.randint` needs four times the random bits."""
    return jax.lax.rem(jax.random.bits(key, shape, jnp.uint32), jnp.uint32(count)).astype(jnp.int32)


def joined(*fields: Tensor) -> Tensor:
    """`jnp.concatenate` of small, flattened fields, as floats. On a CPU, stacking single numbers is quicker."""
    return jnp.stack([number for field in fields for number in jnp.ravel(field).astype(jnp.float32)])
