import numpy as np
import pytest
import reference_tiles
from helpers import any_legal
from hypothesis import given
from hypothesis import strategies as st
from reference_dice import Dice
from strategies import dice_rules, seeds, tile_sets

from dungeon_agents import endgame_values
from dungeon_envs import dungeon_dice_v0, mysterious_dungeons_v0


@given(dice_rules, seeds, st.sampled_from([0.3, 1, 100]))
def test_dice_kernels_match_the_reference(rules, seed, evenness):
    generator = np.random.default_rng(seed)
    faces = generator.choice(6, 20_000, p=generator.dirichlet([evenness] * 6) * 0.8 + 0.2 / 6).tolist()
    env = dungeon_dice_v0.env(on_illegal="raise", **rules)
    reference = Dice(faces, **rules)
    env.reset(options={"dice": faces})
    while not reference.ending:
        seen = env.last()[0]
        assert np.flatnonzero(seen["action_mask"]).tolist() == reference.legal()
        assert env.observation_space(env.agent_selection).contains(seen)
        assert dungeon_dice_v0.from_observation(seen).legal_actions() == reference.legal()
        with pytest.raises(ValueError, match="illegal"):
            env.step(any_legal(1 - seen["action_mask"], generator))
        action = any_legal(seen["action_mask"], generator)
        env.step(action)
        reference.step(action)
        assert reference.view().items() <= env.view().items()
    assert env.last()[2:4] == (reference.ending == "escape", reference.ending == "truncated")


@given(tile_sets(), st.integers(1, 5), st.booleans(), st.integers(1, 2), seeds)
def test_tile_kernels_match_the_reference(tiles, players, step_by_step, series, seed):
    generator = np.random.default_rng(seed)
    spaces = tiles["board"]["rows"] * tiles["board"]["columns"]
    options = {"players": players, "step_by_step": step_by_step, "series": series, "tile_set": tiles}
    env = mysterious_dungeons_v0.parallel_env(reward="score", on_illegal="raise", **options)
    seen = env.reset(seed=seed)[0]
    paid = np.zeros(players)
    earlier = np.zeros(players)
    for _ in range(series):
        boards = [{} for _ in range(players)]
        for _ in range(spaces):
            actions = {}
            tile = env.view()["tile"]
            assert tile not in [placement[0] for placement in boards[0].values()]
            for seat, agent in enumerate(env.agents):
                legal = reference_tiles.legal(tiles, boards[seat], step_by_step)
                assert np.flatnonzero(seen[agent]["action_mask"]).tolist() == legal
                actions[agent] = legal[generator.integers(len(legal))]
                boards[seat] = reference_tiles.placed(tiles, boards[seat], tile, actions[agent])
            assert env.observation_space(agent).contains(seen[agent])
            assert (
                mysterious_dungeons_v0.from_observation(seen[agent]).observation() == seen[agent]["observation"]
            ).all()
            seen, rewards, *_ = env.step(actions)
            paid += list(rewards.values())
            scores = earlier + [reference_tiles.score(tiles, board) for board in boards]
            assert env.view()["scores"] == scores.tolist() == paid.tolist()
        earlier = scores
    assert not env.agents


@given(tile_sets(shapes=((1, 4), (2, 3), (3, 3))), st.booleans(), st.integers(1, 3), seeds)
def test_endgames_match_brute_force(tiles, step_by_step, rounds, seed):
    env = mysterious_dungeons_v0.env(tile_set=tiles, step_by_step=step_by_step)
    generator = np.random.default_rng(seed)
    env.reset(seed=seed)
    board = {}
    while env.view()["boards"][0].count(None) > rounds:
        action = any_legal(env.last()[0]["action_mask"], generator)
        board = reference_tiles.placed(tiles, board, env.view()["tile"], action)
        env.step(action)
    values = endgame_values(env.last()[0])
    view = env.view()
    legal = reference_tiles.legal(tiles, board, step_by_step)
    assert np.flatnonzero(~np.isnan(values)).tolist() == legal
    for action in legal:
        after = reference_tiles.placed(tiles, board, view["tile"], action)
        assert values[action] == pytest.approx(
            reference_tiles.best_mean_score(tiles, after, set(view["unseen"]), step_by_step)
        )
