import numpy as np
import pytest
from helpers import door, tile_set

from dungeon_agents._games.mysterious_dungeons import tile_sets as tiles
from dungeon_envs import mysterious_dungeons_v0

ROCK = {}


def laid(tiles, actions=None, rows=1, **board):
    """A lone player's env after tile n has gone on space n, or where `actions` say."""
    env = mysterious_dungeons_v0.env(tile_set=tile_set(rows, len(tiles) // rows, tiles, **board), on_illegal="raise")
    env.reset(options={"deal": list(range(len(tiles)))})
    for action in range(0, 4 * len(tiles), 4) if actions is None else actions:
        env.step(action)
    return env


def score(*arguments, **board):
    return laid(*arguments, **board).view()["scores"][0]


def legal_spaces(env):
    masks = env.last()[0]["action_mask"].reshape(-1, 4)
    assert (masks == masks[:, :1]).all(), "all four rotations of a legal space are legal"
    return np.flatnonzero(masks[:, 0]).tolist()


def test_the_standard_game_has_sixteen_rounds_of_twenty_tiles_on_any_empty_space():
    env = mysterious_dungeons_v0.env()
    drawn = []
    env.reset(seed=0)
    for space in range(16):
        assert legal_spaces(env) == list(range(space, 16))
        drawn.append(env.view()["tile"])
        env.step(4 * space + 3)
    assert env.view()["boards"] == [[[tile, 3] for tile in drawn]]
    assert len(set(drawn)) == 16
    assert len(env.view()["unseen"]) == 4
    assert env.view()["tile"] is None
    assert env.last()[2]
    assert tiles.check("standard").ceiling == pytest.approx(16.2)


def test_twelve_treasures_and_two_dark_figures_make_eight():
    treasures = ["goblet", "gem", "diamond", "coins", "ring", "crown"]
    assert score([{"EW": treasures}, {"EW": ["imp", "ghost"]}, {"W": treasures}]) == 12 - 4


def test_every_dark_figure_costs_two_and_scores_may_be_negative():
    assert score([{"W": ["imp", "bat", "spider", "goblin", "ghost", "skeleton"]}]) == -12


def test_rotation_counts_clockwise_quarter_turns():
    assert [score([{"N": ["gem"]}], [turns], entrance=[door(0, 0, "E")]) for turns in range(4)] == [0, 1, 0, 0]


def test_an_action_counts_spaces_along_the_rows():
    assert laid([ROCK] * 6, [(1 * 3 + 2) * 4 + 1], rows=2).view()["boards"] == [[None] * 5 + [[0, 1]]]


def test_a_corridor_into_a_wall_is_allowed_and_leads_nowhere():
    assert score([{"EW": ["gem"]}, {"NS": ["gem"]}]) == 1
    assert score([{"W": ["gem"]}, {"W": ["gem"]}]) == 1


def test_two_rooms_of_one_tile_do_not_connect():
    assert score([{"NW": ["gem"], "ES": ["crown"]}, {"W": ["ring"]}]) == 1


def test_the_rim_is_reached_through_its_door_and_leads_nowhere():
    rim = [door(0, 0, "N", "crown"), door(0, 1, "N", "gem"), door(0, 0, "S", "bat")]
    assert score([{"NW": []}, {"N": ["ring"]}], rim=rim) == 1


def test_each_entrance_starts_a_journey():
    assert score([{"W": ["gem"]}, {"E": ["gem"]}], entrance=[door(0, 0, "W"), door(0, 1, "E")]) == 2


def test_an_item_counts_once_however_many_ways_lead_to_it():
    assert score([{"NESW": ["gem"]}] * 4, rows=2) == 4


def test_points_are_paid_when_a_placement_connects_them():
    env = laid([{"W": ["gem", "ring"]}, {"EW": []}], [4])
    assert env.rewards == {"player_0": 0}
    env.step(0)
    assert env.rewards == {"player_0": 2}


def test_scores_may_overflow_a_byte():
    assert score([{"EW": ["gem"] * 50}] * 8) == 400
    assert score([{"EW": ["imp"] * 50}] * 8) == -800


@pytest.mark.parametrize(
    ("turns", "rewards"), [([0, 1, 1], [1, -0.5, -0.5]), ([0, 0, 1], [0.5, 0.5, -1]), ([1, 1, 1], [0, 0, 0])]
)
def test_most_points_wins_and_equal_scores_share_the_win(turns, rewards):
    env = mysterious_dungeons_v0.parallel_env(players=3, tile_set=tile_set(1, 1, [{"W": ["gem"]}]))
    env.reset()
    assert list(env.step(dict(zip(env.agents, turns, strict=True)))[1].values()) == rewards


def test_all_players_place_the_same_tile_on_their_own_boards():
    env = mysterious_dungeons_v0.parallel_env(players=2)
    env.reset(options={"deal": [7]})
    env.step({"player_0": 0, "player_1": 5})
    assert [board[:2] for board in env.view()["boards"]] == [[[7, 0], None], [None, [7, 1]]]


def test_step_by_step_starts_at_an_entrance_and_stays_connected():
    env = mysterious_dungeons_v0.env(step_by_step=True)
    env.reset(seed=0)
    assert legal_spaces(env) == [13, 14]
    env.step(13 * 4)
    assert legal_spaces(env) == [9, 12, 14]


def test_a_series_clears_the_boards_shuffles_again_and_adds_up():
    env = mysterious_dungeons_v0.env(series=2, tile_set=tile_set(1, 2, [{"EW": ["gem"]}, {"W": ["ring"]}]))
    env.reset(options={"deal": [0, 1, 1, 0]})
    env.step(0)
    env.step(4)
    assert env.view()["boards"] == [[None, None]]
    assert env.view()["tile"] == 1
    assert env.view()["scores"] == [2]
    env.step(0)
    assert not env.last()[2]
    env.step(4)
    assert env.view()["scores"] == [3]
    assert env.last()[2]
