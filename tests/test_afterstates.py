"""Learners that plan, and `afterstate-td`."""

import json

import numpy as np
import pytest
import torch
from helpers import DICE, MODULES, SMALL_SET, TILES, any_legal, make_vec

import dungeon_agents
from dungeon_agents._learners.afterstate_td.incremental import graph_of, values_of
from dungeon_agents._learners.afterstate_td.learner import Step, lambda_returns
from dungeon_agents._learners.afterstate_td.network import ValueNetwork
from dungeon_agents._learners.afterstate_td.player import AfterstatePlayer
from dungeon_agents._players.policy_files import read_policy
from dungeon_agents._players.simulator import Simulator
from dungeon_envs._api import Usage, find_game


def simulator_for(game, name, **rules):
    return Simulator(find_game(game), dungeon_agents.encoding(name, game, **rules), Usage())


@pytest.mark.parametrize(
    ("shape", "convolutions", "layers"),
    [
        ((47, 4, 4), (32, 32, 32), (32,)),
        ((70, 2, 5), (65, 7, 3, 9), (130, 5)),
        ((3, 1, 1), (4,), (2,)),
        ((150,), (), (128, 70)),
        ((5, 6), (), (3,)),
    ],
)
def test_working_out_only_the_changes_gives_torchs_values(shape, convolutions, layers):
    torch.manual_seed(0)
    generator, network = np.random.default_rng(0), ValueNetwork(shape, convolutions, layers)
    changes = generator.normal(0, 5, (40, *shape)) * (generator.random((40, *shape)) < 0.1)
    rows = changes.cumsum(axis=0, dtype=np.float32)
    values = values_of(graph_of(network, shape), rows, np.arange(40) // 9)
    assert values == pytest.approx(network(torch.as_tensor(rows)).detach().numpy(), abs=1e-4)
    assert (values_of(graph_of(network, shape), rows[9:18], np.zeros(9, int)) == values[9:18]).all()


def test_a_target_starts_from_the_best_next_move_and_stops_at_an_ending():
    best, chosen, later_reward = np.array([[9.0, 5, 7], [9, 4, 6], [1, 2, 3]])[..., None]
    steps = Step(best, chosen, later_reward, np.array([[False], [True], [False]]), np.ones((3, 1), bool))
    assert lambda_returns(steps, np.array([10.0]), 0.5).ravel().tolist() == [1 + 5 + 0.5 * (2 - 4), 2, 3 + 10]


@pytest.mark.parametrize(
    ("variant", "game", "rules", "depth"),
    [
        ("tiles", TILES, {"tile_set": SMALL_SET}, 2),
        ("dice", DICE, {"goal": 2, "challenge_cards": 1}, 2),
        ("dice-lone", DICE, {"players": 1, "goal": 2}, 2),
        ("dice", DICE, {}, 1),
    ],
)
def test_the_player_looks_ahead_as_plain_expectimax_does(variant, game, rules, depth):
    simulator = simulator_for(game, "planes" if game == TILES else "one-hot", **rules)
    network = ValueNetwork(simulator.space.shape, (4, 4), (8,))

    def worth(position, moves_left):
        if position.is_over:
            return position.returns()[0]
        if not moves_left or position.to_move:
            return (
                position.returns()[0] + network(torch.as_tensor(simulator.encode(position.observation(0))[None])).item()
            )
        if position.is_chance:
            return sum(
                probabilities * worth(position.copy().force(one), moves_left)
                for one, probabilities in position.chance_outcomes()
            )
        return max(worth(position.copy().play(action), moves_left - 1) for action in position.legal_actions())

    env, generator = make_vec(variant, 3, **rules), np.random.default_rng(0)
    info = env.reset(seed=0)[1]
    for _ in range(3):
        observations, *_, info = env.step(any_legal(info["action_mask"], generator))
    player = AfterstatePlayer(simulator, graph_of(network, simulator.space.shape), depth)
    plain = [worth(one, depth) - one.returns()[0] for one in MODULES[game].positions(observations)]
    assert player.values(observations, info["action_mask"]) == pytest.approx(plain, abs=1e-4)


def test_each_position_that_a_move_or_chance_makes_is_a_call():
    simulator = simulator_for(DICE, "raw")
    games = simulator.positions(make_vec("dice", 2, seat=0).reset(seed=0)[0])
    counts = [simulator.calls]
    after = games.play([0, 0])
    for work in (after.keys, after.expand, after.draw, games.draw, lambda: games[0].play(0).draw()):
        work()
        counts.append(simulator.calls)
    assert np.diff(counts).tolist() == [2, 2 * 462, 2, 0, 2]


def test_tile_tables_are_refused_by_name():
    with pytest.raises(ValueError, match="afterstate-td plays mysterious-dungeons only with players=1"):
        dungeon_agents.train("tiles-duel", learner="afterstate-td")


def test_a_learner_that_plans_must_take_the_simulator(tmp_path):
    class Forgetful:
        uses_simulator, update, weights = True, print, print
        make_player = classmethod(lambda cls, weights, observation_space, action_space, simulator: None)

        def __init__(self, env, seed, device):
            pass

    with pytest.raises(ValueError, match="its __init__ must take the keyword simulator"):
        dungeon_agents.train("dice-solo", tmp_path, learner=Forgetful)


class Stop(Exception):
    pass


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "settings"),
    [
        ("dice-three-self-play", {"goal": 2, "encoding": "one-hot", "every": 1}),
        ("tiles-solo", {"tile_set": "generated", "board": "2x3", "encoding": "planes"}),
    ],
)
def test_a_resumed_run_ends_with_the_same_weights_and_calls(tmp_path, config, settings):
    def stop_half_way(row):
        if row["steps"]:
            raise Stop

    small = settings | {"num_envs": 8, "times": 2, "episodes": 2, "layers": [8]}
    options = {"learner": "afterstate-td", "steps": 512, "set": small, "quiet": True}
    whole = dungeon_agents.train(config, tmp_path / "whole", **options)
    with pytest.raises(Stop):
        dungeon_agents.train(config, tmp_path / "parts", callback=stop_half_way, **options)
    dungeon_agents.train(tmp_path / "parts", resume=True, quiet=True)
    assert json.loads((tmp_path / "parts/result.json").read_text())["simulator_calls"] == whole.simulator_calls > 512
    ours, theirs = (read_policy(tmp_path / name / "policy.safetensors")[1] for name in ("whole", "parts"))
    assert all((ours[name] == theirs[name]).all() for name in ours)


@pytest.mark.slow
def test_a_short_run_comes_close_to_perfect_play_and_knows_its_values(tmp_path):
    settings = {"goal": 2, "encoding": "one-hot", "times": 1}
    dungeon_agents.train("dice-solo", tmp_path, learner="afterstate-td", steps=2**16, set=settings, quiet=True)
    ours, baseline = (
        dungeon_agents.evaluate(DICE, player, exact=True, players=1, goal=2) for player in (tmp_path, "heuristic")
    )
    assert ours.best_possible <= ours.mean < baseline.mean
    observations, info = make_vec("dice-lone", 1, goal=2).reset(seed=0)
    value = dungeon_agents.load(tmp_path, DICE).values(observations, info["action_mask"])
    assert value == pytest.approx([-ours.mean], abs=0.3)
