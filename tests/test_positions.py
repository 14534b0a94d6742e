"""`Positions` does for each row what `Position` does."""

import pickle

import numpy as np
import pytest
from helpers import DICE, MODULES, TILES, VARIANTS, any_legal, make_from_module
from hypothesis import given, settings
from hypothesis import strategies as st

import dungeon_agents
from dungeon_envs import Position, Positions, dungeon_dice_v0, mysterious_dungeons_v0

every_variant = pytest.mark.parametrize("variant", VARIANTS)


def mixed(variant, seed=0, count=6):
    """Decisions, afterstates and endings from random games, each of which has its own set if those are generated."""
    env = make_from_module(variant, "vector_env", num_envs=count)
    generator = np.random.default_rng(seed)
    info = env.reset(seed=seed)[1]
    for _ in range(generator.integers(40)):
        info = env.step(any_legal(info["action_mask"], generator))[-1]
    games = env.positions(seed)
    for _ in range(generator.integers(3)):
        if len(children := games.expand().positions):
            games = children[generator.integers(len(children), size=count)]
    return games


def facts_of(position):
    sights = [position.observation(seat).tolist() for seat in (None, *range(position.players))]
    stage = position.to_move, position.is_chance, position.is_over
    return *stage, position.action_mask().tolist(), position.returns(), *sights


def facts_of_each(games):
    sights = [games.observations(seat) for seat in (None, *range(games.returns().shape[1]))]
    columns = games.to_move, games.is_chance, games.is_over, games.masks(), games.returns(), *sights
    return list(zip(*(column.tolist() for column in columns), strict=True))


def plain_children(games):
    for parent, position in enumerate(games):
        for action in position.legal_actions():
            yield parent, action, 1, position.copy().play(action)
        for outcome, probability in position.chance_outcomes():
            yield parent, -1, probability, position.copy().force(outcome)


@every_variant
@settings(max_examples=3)
@given(st.integers(0, 10**6))
def test_expanding_gives_the_children_of_each_position_in_order(variant, seed):
    games = mixed(variant, seed, 2)
    before = facts_of_each(games)
    children = games.expand()
    plain = list(plain_children(games))
    assert list(zip(*children[:3], strict=True)) == [child[:3] for child in plain]
    assert facts_of_each(children.positions) == [facts_of(child[3]) for child in plain]
    assert facts_of_each(games) == before == [facts_of(position) for position in games]


@every_variant
@settings(max_examples=5)
@given(st.integers(0, 10**6))
def test_playing_and_drawing_lead_to_children(variant, seed):
    games = mixed(variant, seed)
    deciding = games[games.masks().any(axis=1)]
    actions = any_legal(deciding.masks(), np.random.default_rng(seed))
    played = [facts_of(position.play(action)) for position, action in zip(deciding, actions, strict=True)]
    assert facts_of_each(deciding.play(actions)) == played
    children = games.expand()
    drawn = games.draw(seed)
    for row, key in enumerate(drawn.keys()):
        possible = children.positions[children.parents == row] if games.is_chance[row] else games[[row]]
        assert key in possible.keys()  # noqa: SIM118


@every_variant
@settings(max_examples=5)
@given(st.integers(0, 10**6))
def test_any_observation_comes_back_as_the_same_position(variant, seed):
    """Afterstates too, whoever looks at them."""
    module = MODULES[VARIANTS[variant][0]]
    games = mixed(variant, seed)
    for seat in range(games.returns().shape[1]):
        seen = games.observations(seat)
        again = module.positions(seen)
        assert facts_of_each(again) == [facts_of(module.from_observation(row)) for row in seen]
        assert (again.observations(0) == seen).all()
        assert again.is_chance.tolist() == games.is_chance.tolist()
        assert again.is_over.tolist() == games.is_over.tolist()
        ours, theirs = (batch[games.is_chance].expand() for batch in (games, again))
        assert (ours.probabilities == theirs.probabilities).all()
        going_on = ~ours.positions.is_over  # an observation leaves out the turns that count towards `max_turns`
        assert (ours.positions.observations(seat) == theirs.positions.observations(0))[going_on].all()


@every_variant
def test_keys_are_equal_just_where_the_positions_are(variant):
    games = mixed(variant, 1, 40)
    games = games[np.arange(80) % 40].expand().positions
    seen = np.column_stack([games.observations(0), games.to_move, games.is_chance, games.is_over])
    if VARIANTS[variant][0] == TILES:  # a placement shows only once its round has ended
        ended = games
        while (waiting := ~ended.is_chance & ~ended.is_over & (ended.to_move > 0)).any():
            seen, games, ended = seen[waiting], games[waiting], ended[waiting]
            ended = ended.play(ended.masks().argmax(axis=1))
        seen = np.column_stack([seen, ended.observations(0)])
    alike = np.unique(seen, axis=0, return_inverse=True)[1].ravel()
    keys = games.keys()
    assert keys.dtype == np.uint64
    assert len(set(zip(keys, alike, strict=True))) == len(set(keys)) == len(set(alike)) <= len(keys) / 2


def test_keys_tell_rules_apart_but_not_turn_counts():
    starts = [dungeon_dice_v0.vector_env(1, players=1, **rules) for rules in ({}, {"goal": 7}, {"hot_dice": True})]
    for env in starts:
        env.reset(seed=0)
    first = starts[0].positions()
    rolled = first.play([0]).expand().positions
    next_turn = rolled[rolled.returns()[:, 0] == -1]
    assert len({env.positions().keys()[0] for env in starts}) == 3
    assert set(next_turn.keys()) == set(first.keys())


def test_a_dice_afterstate_says_whose_chance_it_is():
    env = dungeon_dice_v0.vector_env(1, players=3)
    env.reset(seed=0)
    after = env.positions().play([0])[[0, 0, 0]]
    fields = dungeon_dice_v0.decode(after.observations([0, 1, 2]))
    assert fields["phase"].tolist() == ["chance"] * 3
    assert fields["to_move"].argmax(axis=1).tolist() == [0, 2, 1]


@pytest.mark.parametrize(("variant", "name"), [("dice", "optimal"), ("tiles-own", "pretrained"), ("tiles", "search")])
def test_our_players_take_an_afterstate_for_a_position_with_no_move(variant, name):
    games = mixed(variant, 1, 20).draw(0).expand().positions
    while not games.is_chance.any():  # at a table, chance is due once all have placed
        games = games[:20].expand().positions
    after = games[games.is_chance][:4]
    player = dungeon_agents.load(name, VARIANTS[variant][0])
    assert player.act(after.observations(), np.ones_like(after.masks())).tolist() == [0] * 4
    if variant == "tiles":
        assert np.isnan(dungeon_agents.endgame_values(after.observations()[0])).all()


def test_repeated_rows_get_their_own_luck_with_the_true_probabilities():
    env = mysterious_dungeons_v0.vector_env(1)
    env.reset(seed=0)
    many = env.positions().play([0])[np.zeros(19_000, int)]
    counts = np.unique(many.draw(5).keys(), return_counts=True)[1]
    assert len(counts) == 19
    assert abs(counts - 1000).max() < 130
    assert (many.draw(5).keys() == many.draw(5).keys()).all()
    assert (many.draw(5).keys() != many.draw(6).keys()).mean() > 0.9


def test_a_vector_envs_positions_hide_its_future_and_its_placements():
    keys = []
    for seed, action in ((0, 0), (1, 40)):
        env = mysterious_dungeons_v0.vector_env(50, players=2)
        env.reset(seed=seed, options={"deal": [0]})
        env.step(np.full(50, action))
        games = env.positions(seed=7)
        keys.append([*games.keys(), games[3].play(0).draw().view()["tile"]])
    assert keys[0] == keys[1]
    assert len(set(keys[0])) > 10


def test_indices_work_as_in_numpy():
    games = mixed("tiles-generated")
    keys = games.keys()
    for indices in ([4, 4, -1], slice(1, None, 2), np.arange(6) > 3, []):
        assert isinstance(games[indices], Positions)
        assert games[indices].keys().tolist() == keys[indices].tolist()
    assert isinstance(games[np.int8(-1)], Position)
    assert games[[]].expand().positions.draw().observations().shape[0] == 0
    assert len(list(games)) == 6
    assert (pickle.loads(pickle.dumps(games)).keys() == keys).all()


@pytest.mark.parametrize("indices", [6, -7, [0, 6], [0.5], "a", [[0]], [True], None, True, (0, 1), 2**70])
def test_a_bad_index_is_refused(indices):
    with pytest.raises(IndexError, match="positions") as refusal:
        mixed("dice")[indices]
    assert isinstance(refusal.value, ValueError)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda games: games.play([0, 64]), "position 1: action 64 is illegal"),
        (lambda games: games.play([0, -1]), "position 1: action -1 is outside"),
        (lambda games: games.play(np.array([0, 2**63], np.uint64)), "outside"),
        (lambda games: games.play([0]), "one for each position"),
        (lambda games: games.play([0.0, 0.0]), "integer"),
        (lambda games: games.play([0, 0]).play([0, 0]), "position 0: chance is due"),
        (lambda games: games.observations(2), "seat must be from 0 to 1"),
        (lambda games: games.observations([0, 1, 0]), "each of 2 positions"),
        (lambda games: games.draw(-1), "seed"),
        (lambda games: dungeon_dice_v0.positions(games.observations() + 9 * np.eye(2, 27, 9)), "row 0: this is not"),
        (lambda games: mysterious_dungeons_v0.positions(games.observations()), "not an observation"),
    ],
)
def test_a_mistake_is_refused_and_changes_nothing(call, words):
    env = MODULES[DICE].vector_env(2)
    env.reset(seed=0)
    games = env.positions()
    before = facts_of_each(games)
    with pytest.raises((ValueError, TypeError), match=words):
        call(games)
    assert facts_of_each(games) == before


def test_an_expansion_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr("dungeon_envs._core.machine.free_bytes", lambda: 10**8)
    env = dungeon_dice_v0.vector_env(4096)
    env.reset(seed=0)
    with pytest.raises(ValueError, match=f"expanding to {4096 * 462:,} children needs about"):
        env.positions().play(np.zeros(4096, int)).expand()
