"""The network's kernels, against the same network written plainly in torch."""

import csv

import numpy as np
import pytest
import tomli_w
import torch
from helpers import DICE, TILES, any_legal, make_vec

import dungeon_agents
from dungeon_agents._contracts.moves import Moves
from dungeon_agents._learners.move_ppo.network import Scorer
from dungeon_agents._players.move_network.inputs import describe
from dungeon_envs._core.registry import find_game


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("layers", [(64, 64), (5,), (100, 3, 130)])
@pytest.mark.parametrize(
    ("game", "variant", "detailed"), [(DICE, "dice", True), (TILES, "tiles", False), (TILES, "tiles", True)]
)
def test_the_kernels_give_the_outputs_and_gradient_of_torch(game, variant, detailed, layers, threads):
    env = make_vec(variant, 7)
    generator = np.random.default_rng(0)
    observations, info = env.reset(seed=0)
    for _ in range(9):
        observations, *_, info = env.step(any_legal(info["action_mask"], generator))
    moves = describe(find_game(game), observations, info["action_mask"], rivals=True)
    grid = moves.grid()
    *inputs, listed = map(torch.as_tensor, (moves.context, moves.features[grid], moves.tokens[grid], grid >= 0))
    torch.manual_seed(0)
    scorer = Scorer(game, layers, threads, detailed)
    mix = torch.randn(*grid.shape, 2) * listed[..., None]

    def outputs_and_gradient(outputs):
        weighted = outputs * mix
        return weighted, *torch.autograd.grad(weighted.sum(), list(scorer.parameters()))

    quick = outputs_and_gradient(scorer(*inputs, listed))
    plain = outputs_and_gradient(scorer.on_any_device(*inputs))
    torch.testing.assert_close(quick, plain, rtol=1e-4, atol=1e-4)
    assert plain[1].any()


def test_the_details_count_the_rooms_and_further_treasure_of_the_unseen_tiles(tmp_path):
    def tile(*rooms):
        return {"rooms": [{"sides": sides, "items": items} for sides, *items in rooms]}

    def details_of(one):
        board = {"rows": 1, "columns": 2, "entrance": [{"row": 0, "column": 0, "side": "W"}]}
        (tmp_path / "set.toml").write_text(tomli_w.dumps({"name": "twins", "board": board, "tiles": [one, one]}))
        observations, info = make_vec("tiles", 1, tile_set=str(tmp_path / "set.toml")).reset(seed=0)
        details = describe(find_game(TILES), observations, info["action_mask"], rivals=False).context[0, -18:]
        return {int(place): details[place] / 4 for place in details.nonzero()[0]}

    # Three places for each of dead end, corner, straight and junction. Then six for the shapes of whole tiles.
    assert details_of(tile(("NES", "gem"))) == {}
    assert details_of(tile(("NE", "gem", "ring", "crown"))) == {12 + 1: 2}
    assert details_of(tile(("NW", "imp"), ("ES", "gem"))) == {3 + 1: 1, 3 + 2: 1}
    assert details_of(tile(("NS",), ("EW",))) == {6: 2}
    assert details_of(tile(("N", "ring"), ("ESW", "gem"))) == {1: 1, 9 + 1: 1, 12 + 5: 1}


@pytest.mark.parametrize("detailed", [False, True])
def test_a_network_resumes_and_opens_as_a_model_with_or_without_details(tmp_path, detailed):
    settings = {"envs": 4, "rollout_steps": 4, "times": 1, "episodes": 2, "layers": [8], "detailed": detailed}
    dungeon_agents.train("tiles-solo", tmp_path, steps=16, set=settings, quiet=True)
    assert dungeon_agents.train(tmp_path, resume=True, steps=32, quiet=True).steps == 32
    with pytest.raises(ValueError, match=r"hyperparameters\.detailed"):
        dungeon_agents.train(tmp_path, resume=True, steps=48, set={"detailed": not detailed}, quiet=True)
    player = dungeon_agents.load(tmp_path, TILES)
    model = dungeon_agents.to_sb3(tmp_path)
    assert player.description["format_version"] == 2
    assert player.description["network"] == {"layers": [8], "detailed": detailed}
    observations, info = make_vec("tiles", 8).reset(seed=0)
    theirs = model.predict(observations, action_masks=info["action_mask"], deterministic=True)[0]
    assert player.act(observations, info["action_mask"]).tolist() == theirs.tolist()


def test_the_best_moves_come_highest_first_and_a_tie_goes_to_the_earlier():
    moves = Moves(np.zeros((2, 0)), np.array([0, 0, 0, 0, 0, 1]), *[None] * 4)
    assert moves.best(np.array([1, 3, 2, 3, 0, -5.0]), 3).tolist() == [[1, 3, 2], [5, -1, -1]]


def test_training_describes_a_sample_of_the_moves_and_each_as_it_would_anyway():
    env = make_vec("tiles", 40)
    generator = np.random.default_rng(0)
    game = find_game(TILES)
    shares = []
    observations, info = env.reset(seed=0)
    for round_ in range(16):
        every, some = (describe(game, observations, info["action_mask"], False, thinned=how) for how in (False, True))
        names = every.owners * 64 + every.actions
        kept = np.isin(names, some.owners * 64 + some.actions)
        assert all(np.array_equal(whole[kept], part) for whole, part in zip(every[1:], some[1:], strict=True))
        assert set(some.owners) == set(range(40))
        if round_ >= 8:  # eight spaces are few enough to try them all
            assert kept[every.gains == every.gains[every.best(every.gains, 1)[every.owners, 0]]].all()
        shares.append(kept.mean())
        observations, *_, info = env.step(any_legal(info["action_mask"], generator))
    assert shares[0] <= 8 / 16 < shares[8] < 1


def test_two_threads_collect_the_steps_that_one_does(tmp_path):
    settings = {"envs": 9, "rollout_steps": 8, "batch_size": 72, "times": 1, "episodes": 2}
    for threads in (1, 2):
        dungeon_agents.train("tiles-solo", tmp_path / f"{threads}", steps=72, set=settings | {"threads": threads})
    one, two = (
        next(reversed([*csv.DictReader((tmp_path / name / "metrics.csv").read_text().splitlines())])) for name in "12"
    )
    assert [one[key] for key in ("value_loss", "entropy")] == [two[key] for key in ("value_loss", "entropy")]
