"""Encodings, the layout of the raw vector, and what trained players expect."""

import numpy as np
import pytest
from helpers import DICE, MODULES, SMALL_SET, TILES, VARIANTS, any_legal, make, make_vec
from plain_encodings import dice_one_hot, planes, tiles_one_hot

import dungeon_agents
from dungeon_agents import encoding, evaluate, from_sb3
from dungeon_envs._core.registry import find_game


def some_positions(variant):
    env, generator, seen = make_vec(variant, 8), np.random.default_rng(0), []
    observations, info = env.reset(seed=0)
    ended = np.zeros(8, bool)
    for _ in range(40):
        seen.append((observations, info["action_mask"] * ~ended[:, None]))
        observations, _, terminated, truncated, info = env.step(any_legal(info["action_mask"], generator))
        ended = terminated | truncated
    return map(np.concatenate, zip(*seen, strict=True))


def game_and_rules(variant):
    game, options = VARIANTS[variant]
    return game, {name: value for name, value in options.items() if name != "reward"}


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_layout_covers_the_vector_with_the_fields_of_decode(variant):
    (game, rules), (observations, _) = game_and_rules(variant), some_positions(variant)
    layout, fields = MODULES[game].layout(**rules), MODULES[game].decode(observations)
    places = np.concatenate([np.ravel(indices) for name, indices in layout.items() if name != "reached"])
    assert sorted(places) == list(range(observations.shape[1]))
    assert fields.keys() <= layout.keys()
    for name in fields.keys() - {"phase", "reached"}:
        assert ((observations[:, layout[name]] != 0) == (fields[name] != 0)).all(), name


@pytest.mark.parametrize("variant", ["dice", "dice-four-every", "dice-hot", "tiles-own", "tiles-generated"])
def test_one_hot_is_binary_and_tells_positions_apart(variant):
    (game, rules), (observations, _) = game_and_rules(variant), some_positions(variant)
    encode = encoding("One hot", game, **rules)
    rows = encode(observations)
    assert set(rows.ravel()) == {0, 1}
    assert rows[3] in encode.space
    assert encode(observations[3]).tolist() == rows[3].tolist()
    assert len(np.unique(rows, axis=0)) == len(np.unique(observations, axis=0))


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_encodings_are_those_that_stored_policies_were_trained_on(variant):
    (game, rules), (observations, _) = game_and_rules(variant), some_positions(variant)
    observations = np.concatenate(
        [observations, MODULES[game].positions(observations).expand().positions.observations()]
    )
    checked, fields = find_game(game).read_rules(rules), MODULES[game].decode(observations)
    for name, plain in (
        {"one-hot": dice_one_hot} if game == DICE else {"one-hot": tiles_one_hot, "planes": planes}
    ).items():
        np.testing.assert_array_equal(encoding(name, game, **rules)(observations), plain(checked, fields))


def test_planes_put_a_tile_on_its_space_and_a_door_on_its_side():
    env = make("tiles")
    env.reset(options={"deal": [3]})
    observation = env.step(4 * (1 * 4 + 2))[0]  # row 1, column 2
    planes, fields = encoding("planes", TILES)(observation), MODULES[TILES].decode(observation)
    assert (planes.shape, np.argwhere(planes[0]).tolist()) == ((47, 4, 4), [[1, 2]])
    assert planes[1:5, 1, 2].tolist() == fields["opens"][0, 1, 2].tolist()
    assert np.argwhere(planes[19:23]).tolist() == [
        [2, 3, 1],
        [2, 3, 2],
    ]  # south of the two middle spaces of the last row
    assert (fields["tile_opens"] == planes[27:31].T).all()


@pytest.mark.parametrize("variant", ["dice", "dice-three-forced", "tiles", "tiles-five-step"])
def test_moves_has_a_row_for_each_legal_action_and_zeros_for_the_rest(variant):
    (game, rules), (observations, masks) = game_and_rules(variant), some_positions(variant)
    rows = encoding("moves", game, **rules)(observations)
    assert ((rows.any(axis=2) == masks) & (rows[..., 0] == masks)).all()


def test_moves_that_lead_to_the_same_thing_have_the_same_row():
    env = make("dice-lone")
    env.reset(options={"dice": [0, 0, 1, 1, 2, 3]})
    shovels, keys, both = encoding("moves", DICE, players=1)(env.step(0)[0])[[1, 2, 3]].tolist()
    assert shovels == keys != both


def test_a_users_own_encoding_is_a_function_of_a_batch():
    encode = encoding("own_learners:doubled", DICE)
    assert (encode.space.shape, encode(np.ones((3, 27))).shape) == ((54,), (3, 54))
    with pytest.raises(ValueError, match=r"shaped \(batch, 27\)"):
        encode(np.ones((3, 24)))


@pytest.mark.parametrize(("variant", "within"), [("dice-lone", 0.1), ("tiles", 0.3), ("tiles-generated", 0.5)])
def test_a_shipped_players_values_are_near_what_it_goes_on_to_earn(variant, within):
    game, rules = game_and_rules(variant)
    player, (observations, info) = (
        dungeon_agents.load("pretrained", game, **rules),
        make_vec(variant, 500).reset(seed=0),
    )
    earned = evaluate(game, player, episodes=2000, **rules).mean
    assert abs(player.values(observations, info["action_mask"]).mean()) == pytest.approx(earned, abs=within)


@pytest.mark.parametrize("name", ["DQN", "PPO", "A2C", "QRDQN"])
def test_a_zip_plays_as_its_model_does(name, tmp_path):
    import sb3_contrib
    import stable_baselines3

    kind = getattr(stable_baselines3, name, None) or getattr(sb3_contrib, name)
    options = {"buffer_size": 10} if "DQN" in name else {}
    model = kind("MlpPolicy", make("tiles-own"), seed=0, **options)
    model.save(tmp_path / "model.zip")
    players = from_sb3(model), dungeon_agents.load(f"sb3:{tmp_path}/model.zip", TILES, players=2, tile_set=SMALL_SET)
    observations, masks = some_positions("tiles-own")
    anything = np.ones_like(masks)
    for player in players:
        assert (player.act(observations, anything) == model.predict(observations, deterministic=True)[0]).all()
        assert (masks[range(len(masks)), player.act(observations, masks)] == masks.any(axis=1)).all()
    assert players[0].values(observations, anything) == pytest.approx(players[1].values(observations, anything))


def test_a_recurrent_model_is_refused_when_it_is_loaded(tmp_path):
    from sb3_contrib import RecurrentPPO

    model = RecurrentPPO("MlpLstmPolicy", make("dice"), policy_kwargs={"lstm_hidden_size": 4})
    model.save(tmp_path / "model.zip")
    for load in (lambda: from_sb3(model), lambda: dungeon_agents.load(f"sb3:{tmp_path}/model.zip", DICE)):
        with pytest.raises(ValueError, match="cannot play: it is recurrent"):
            load()


def test_an_encoding_refuses_mixed_rules_also_after_it_has_seen_each():
    encode = encoding("one-hot", DICE)
    batches = [make_vec("dice", 2, goal=goal).reset(seed=0)[0] for goal in (8, 3)]
    for batch in batches:
        assert encode(batch[::-1]).tolist() == encode(batch)[::-1].tolist()
    with pytest.raises(ValueError, match="under one set of rules"):
        encode(np.concatenate(batches))
