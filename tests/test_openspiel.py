"""The games inside OpenSpiel, and its players inside ours."""

import itertools
import json
import pickle

import numpy as np
import pyspiel
import pytest
import torch
from helpers import DICE, SMALL_SET, TILES, python
from open_spiel.python import observation, policy, rl_agent
from open_spiel.python.algorithms import (
    ismcts,
    mcts,
    mcts_agent,
    outcome_sampling_mccfr,
    tabular_qlearner,
    value_iteration,
)
from open_spiel.python.bots.policy import PolicyBot
from open_spiel.python.pytorch import dqn, nfsp, ppo

import dungeon_agents
import dungeon_envs.openspiel  # noqa: F401
from dungeon_agents import from_openspiel
from dungeon_envs import dungeon_dice_v0

pytestmark = pytest.mark.slow

Type, Private = pyspiel.GameType, pyspiel.PrivateInfoType
DUEL = {"players": 2, "goal": 1}
SMALL_DUEL = {"players": 2, "tile_set": "small"}


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("python_dungeon_dice", {"goal": 3}),
        ("python_dungeon_dice", {"players": 1, "goal": 2, "hot_dice": True}),
        ("python_dungeon_dice", {"players": 4, "max_turns": 6, "keeps": "forced", "challenge_cards": 1}),
        ("python_mysterious_dungeons", {}),
        ("python_mysterious_dungeons", {"players": 3, "step_by_step": True, "series": 2, "tile_set": str(SMALL_SET)}),
    ],
)
def test_they_pass_its_random_simulation_with_serialisation(name, rules):
    game = pyspiel.load_game(name, rules)
    pyspiel.random_sim_test(game, num_sims=2, serialize=True, verbose=False)
    assert pickle.loads(pickle.dumps(game)).get_parameters() == game.get_parameters()


@pytest.mark.parametrize(
    ("name", "information", "utility"),
    [
        ("python_dungeon_dice(players=3)", Type.Information.PERFECT_INFORMATION, Type.Utility.ZERO_SUM),
        ("python_mysterious_dungeons", Type.Information.PERFECT_INFORMATION, Type.Utility.GENERAL_SUM),
        ("python_mysterious_dungeons(players=2)", Type.Information.IMPERFECT_INFORMATION, Type.Utility.ZERO_SUM),
    ],
)
def test_each_game_has_its_true_type(name, information, utility):
    kind = pyspiel.load_game(name).get_type()
    assert kind.information == information
    assert kind.utility == utility


def test_a_rivals_placement_is_hidden_until_the_round_ends():
    drawn = pyspiel.load_game("python_mysterious_dungeons(players=2)").new_initial_state().child(7)
    one = drawn.child(0)
    other = drawn.child(20)

    def seen(state, player):
        return (
            state.information_state_string(player),
            state.observation_string(player),
            state.observation_tensor(player),
        )

    assert seen(one, 1) == seen(other, 1)
    assert seen(one, 0) != seen(other, 0)
    assert str(one) != str(other)
    assert all(a != b for a, b in zip(seen(one.child(0), 1), seen(other.child(0), 1), strict=True))
    assert one.resample_from_infostate(1, lambda: 20.5 / 64).history() == other.history()


def observed(state, player, public, recall, private):
    kind = pyspiel.IIGObservationType(public_info=public, perfect_recall=recall, private_info=private)
    observer = observation.make_observation(state.get_game(), kind)
    observer.set_from(state, player)
    return observer.string_from(state, player), None if observer.tensor is None else observer.tensor.tolist()


@pytest.mark.parametrize(("public", "recall"), list(itertools.product([True, False], repeat=2)))
def test_an_observer_shows_a_hidden_placement_only_with_its_players_private_information(public, recall):
    drawn = pyspiel.load_game("python_mysterious_dungeons(players=2)").new_initial_state().child(7)

    def shows(player, private):
        one, other = (observed(drawn.child(action), player, public, recall, private) for action in (0, 20))
        return one != other

    assert [shows(player, Private.NONE) for player in (0, 1)] == [False, False]
    assert [shows(player, Private.ALL_PLAYERS) for player in (0, 1)] == [True, True]
    assert [shows(player, Private.SINGLE_PLAYER) for player in (0, 1)] == [recall or not public, False]


@pytest.mark.parametrize("recall", [True, False])
def test_public_information_is_the_same_for_all_and_is_left_out_on_request(recall):
    start = pyspiel.load_game("python_mysterious_dungeons(players=2)").new_initial_state()
    one, other = (start.child(tile).child(0).child(20).child(3).child(8) for tile in (6, 7))
    assert observed(one, 0, True, recall, Private.NONE) == observed(one, 1, True, recall, Private.NONE)
    assert observed(one, 0, True, recall, Private.NONE) != observed(other, 0, True, recall, Private.NONE)
    for state in (one, other):
        assert observed(state, 0, False, recall, Private.SINGLE_PLAYER) == ("player 0: [8]", None)


def test_its_value_iteration_gives_our_value_of_a_duel():
    rules = {"goal": 1, "keeps": "forced", "guards": "every"}
    game = pyspiel.load_game("python_dungeon_dice", rules)
    values = value_iteration.value_iteration(game, depth_limit=-1, threshold=1e-9, cyclic_game=True)
    wins = (1 + values[str(game.new_initial_state())]) / 2
    assert wins == pytest.approx(dungeon_agents.solve(DICE, **rules).value, abs=1e-8)


def test_a_uniform_policy_is_our_random_player():
    uniform = from_openspiel(policy.UniformRandomPolicy(pyspiel.load_game("python_dungeon_dice(goal=1)")), DICE, goal=1)
    theirs, ours = (dungeon_agents.evaluate(DICE, one, "optimal", exact=True, goal=1) for one in (uniform, "random"))
    assert theirs.mean == pytest.approx(ours.mean)


def test_a_bot_that_was_made_for_one_seat_plays_them_all():
    bot = from_openspiel(pyspiel.make_uniform_random_bot(1, 0), DICE, players=2)
    assert 0 < dungeon_agents.evaluate(DICE, bot, "random", episodes=20).mean < 1


def test_its_searches_beat_random_play():
    rules = {"players": 2, "tile_set": "small"}
    generator = np.random.RandomState(0)
    game = pyspiel.load_game("python_mysterious_dungeons", rules)
    rollouts = mcts.RandomRolloutEvaluator(1, generator)
    bot = from_openspiel(mcts.MCTSBot(game, 1, 60, rollouts, solve=False, random_state=generator), TILES, **rules)
    assert dungeon_agents.evaluate(TILES, bot, "random", episodes=24, **rules).interval[0] > 0.5
    second_to_move = game.new_initial_state().child(0).child(0)
    assert ismcts.ISMCTSBot(game, rollouts, 1, 30, random_state=generator).step(second_to_move) in range(24)


class ByHistory:
    def __init__(self, method):
        self.method = method

    def action_probabilities(self, state):
        return {}[str(getattr(state, self.method)())]


HISTORY_KEYED = {
    "mccfr": lambda game: outcome_sampling_mccfr.OutcomeSamplingSolver(game).average_policy(),
    "tabular": lambda game: policy.TabularPolicy(game, states={"first": game.new_initial_state().child(0)}),
    "native-mccfr": lambda game: pyspiel.OutcomeSamplingMCCFRSolver(game).average_policy(),
    "native-tabular": lambda game: pyspiel.TabularPolicy({}),
    "native-partial": lambda game: pyspiel.PartialTabularPolicy(),
    "history": lambda game: ByHistory("history"),
    "history-string": lambda game: ByHistory("history_str"),
}


@pytest.mark.parametrize("kind", HISTORY_KEYED)
def test_a_policy_that_is_keyed_by_histories_is_refused(kind):
    theirs = HISTORY_KEYED[kind](pyspiel.load_game("python_mysterious_dungeons", SMALL_DUEL))
    with pytest.raises(ValueError, match="keyed by whole histories"):
        from_openspiel(theirs, TILES, **SMALL_DUEL)


def test_a_bot_may_read_histories_only_to_search():
    game = pyspiel.load_game("python_mysterious_dungeons", SMALL_DUEL)

    def play(bot):
        return dungeon_agents.evaluate(
            TILES, from_openspiel(bot, TILES, **SMALL_DUEL), "random", episodes=2, **SMALL_DUEL
        )

    python_bot = PolicyBot(0, np.random.RandomState(0), HISTORY_KEYED["mccfr"](game))
    for bot in (python_bot, pyspiel.make_policy_bot(game, 0, 0, pyspiel.TabularPolicy({}))):
        with pytest.raises(ValueError, match="keyed by whole histories"):
            play(bot)
    assert play(ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(), 1, 4)).episodes == 2


def test_its_native_searches_are_refused_for_their_python_twins():
    game = pyspiel.load_game("python_dungeon_dice")
    rollouts = pyspiel.RandomRolloutEvaluator(1, 0)
    most_visited = pyspiel.ISMCTSFinalPolicyType.MAX_VISIT_COUNT
    with pytest.raises(ValueError, match=r"Use open_spiel\.python\.algorithms\.mcts\.MCTSBot"):
        from_openspiel(pyspiel.MCTSBot(game, rollouts, 2, 10, 10, False, 0, False), DICE)
    with pytest.raises(ValueError, match=r"Use open_spiel\.python\.algorithms\.ismcts\.ISMCTSBot"):
        from_openspiel(pyspiel.ISMCTSBot(0, rollouts, 2, 10, -1, most_visited, False, False), DICE)


@pytest.fixture
def choice():
    """The observations and masks of one position with several legal actions."""
    env = dungeon_dice_v0.vector_env(num_envs=64, **DUEL)
    observations, info = env.reset(seed=0)
    while (info["action_mask"].sum(axis=1) < 3).all():
        observations, *_, info = env.step(info["action_mask"].argmax(axis=1))
    row = info["action_mask"].sum(axis=1).argmax()
    return observations[[row]], info["action_mask"][[row]].astype(bool)


def nfsp_and_its_network(size, actions):
    agent = nfsp.NFSP(1, size, actions, [8], reservoir_buffer_capacity=10, anticipatory_param=1.0)
    return agent, agent._avg_network  # with that parameter, training always leaves it in its other mode


def ppo_and_its_network(size, actions):
    agent = ppo.PPO((size,), actions, 2, player_id=1, agent_fn=ppo.PPOAgent)
    return agent, agent.network.actor


@pytest.mark.parametrize("make", [nfsp_and_its_network, ppo_and_its_network])
def test_a_stochastic_agent_has_its_networks_probabilities_and_draws_from_them(make, choice):
    observations, masks = choice
    agent, network = make(observations.shape[1], masks.shape[1])
    weights = network(torch.tensor(observations)).exp().detach().numpy() * masks
    expected = weights / weights.sum()
    player = from_openspiel(agent, DICE, **DUEL)
    np.testing.assert_allclose(player.probabilities(observations, masks), expected, atol=1e-6)
    actions = player.act(observations.repeat(1000, axis=0), masks.repeat(1000, axis=0))
    np.testing.assert_allclose(np.bincount(actions, minlength=masks.shape[1]) / 1000, expected[0], atol=0.06)


def test_a_greedy_agent_plays_its_best_action(choice):
    observations, masks = choice
    agent = dqn.DQN(1, observations.shape[1], masks.shape[1])
    best = np.where(masks, agent._q_network(torch.tensor(observations)).detach(), -np.inf).argmax()
    assert from_openspiel(agent, DICE, **DUEL).probabilities(observations, masks)[0, best] == 1


def test_an_agent_that_gives_no_probabilities_plays_its_action(choice):
    class LastAction:
        def step(self, time_step, is_evaluation=False):
            return rl_agent.StepOutput(time_step.observations["legal_actions"][0][-1], None)

    player = from_openspiel(LastAction(), DICE, **DUEL)
    assert not hasattr(player, "probabilities")
    assert player.act(*choice).tolist() == [np.flatnonzero(choice[1])[-1]]


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="change with each episode"):
        pyspiel.load_game("python_mysterious_dungeons(tile_set=generated)")
    with pytest.raises(ValueError, match="take no parameters"):
        pyspiel.load_game("python_dungeon_dice").make_observer({"colour": 1})
    with pytest.raises(ValueError, match="every seat's observation"):
        from_openspiel(tabular_qlearner.QLearner(0, 67, centralized=True), DICE)
    with pytest.raises(ValueError, match="its bot instead"):
        from_openspiel(mcts_agent.MCTSAgent(0, 67, None), DICE)
    with pytest.raises(TypeError, match="not a bot"):
        from_openspiel(json, DICE)
    with pytest.raises(ValueError, match="the same rules"):
        dungeon_agents.evaluate(DICE, from_openspiel(pyspiel.make_uniform_random_bot(0, 0), DICE, players=3), "random")


def test_python_exits_cleanly_after_the_games_were_registered():
    process = python("import dungeon_envs.openspiel, pyspiel; game = pyspiel.load_game('python_dungeon_dice')")
    assert process.communicate()[1] == ""
    assert process.returncode == 0
