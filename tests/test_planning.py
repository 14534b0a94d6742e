import numpy as np
import pytest
from helpers import MODULES, VARIANTS, make, play_on
from hypothesis import given
from hypothesis import strategies as st

import dungeon_agents


def future(position):
    while not position.is_over:
        position.play(position.legal_actions()[-1]).draw()
    return position.view()


@pytest.mark.parametrize("variant", ["dice", "tiles"])
def test_a_copy_shares_the_future_until_it_is_redrawn(variant):
    env = make(variant)
    env.reset(seed=0)
    before = env.view()
    position = env.position(seed=1)
    assert future(position.copy()) == future(position.copy()) != future(position.copy().redraw(2))
    assert position.view() == env.view() == before


def test_a_position_knows_nothing_of_the_envs_own_future():
    envs = [make("tiles"), make("tiles")]
    for seed, env in enumerate(envs):
        env.reset(seed=seed, options={"deal": [0, 1 + seed]})
    assert future(envs[0].position(seed=7)) == future(envs[1].position(seed=7))


@pytest.mark.parametrize(("variant", "count", "outcome"), [("dice-lone", 462, [1, 0, 1, 3, 4, 2]), ("tiles", 19, 5)])
def test_chance_outcomes_can_be_listed_and_forced(variant, count, outcome):
    env = make(variant)
    env.reset(options={"deal": [0]} if variant == "tiles" else None)
    position = env.position().play(0)
    assert position.is_chance
    assert position.legal_actions() == []
    assert len(position.chance_outcomes()) == count
    assert sum(chance for _, chance in position.chance_outcomes()) == pytest.approx(1)
    with pytest.raises(ValueError, match="chance is due"):
        position.play(0)
    with pytest.raises(ValueError, match="cannot happen"):
        position.force(0)
    view = position.force(outcome).view()
    assert view["tile"] == 5 if variant == "tiles" else view["roll"] == [1, 2, 1, 1, 1, 0]


@pytest.mark.parametrize("variant", ["dice-four-every", "tiles-own"])
@given(
    st.integers(0, 30), st.lists(st.tuples(st.integers(0, 10**4), st.floats(width=32) | st.integers(-3, 7)), max_size=3)
)
def test_no_observation_makes_a_kernel_go_out_of_bounds(variant, steps, changes):
    """An IndexError would be Numba's bounds check."""
    game = VARIANTS[variant][0]
    env = make(variant)
    seen, info = play_on(env, env.reset(seed=0)[1], 0, steps + 1)
    observation = np.frombuffer(seen[-1][0], np.float32).copy()
    for place, value in changes:
        observation[place % len(observation)] = value
    try:
        actions = [
            dungeon_agents.load(name, game, **VARIANTS[variant][1]).act(observation[None], info["action_mask"][None])[0]
            for name in ("heuristic", "pretrained:dice-four" if "dice" in variant else "pretrained")
        ]
        actions += MODULES[game].from_observation(observation).legal_actions()
    except ValueError:
        assert changes
    else:
        assert all(env.action_space.contains(action) for action in actions)
