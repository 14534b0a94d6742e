import numpy as np
import pytest

from dungeon_envs import dungeon_dice_v0

SHOVEL, KEYS, LANTERN, DAGGER, LADDER, GUARD = range(6)
ROLL, STOP, CHALLENGE = 0, 32, 64
SIX_DIFFERENT = [SHOVEL, KEYS, LANTERN, DAGGER, LADDER, GUARD]
THREE_KEYS = [KEYS, KEYS, KEYS, SHOVEL, LANTERN, LADDER]
THREE_GUARDS = [GUARD, GUARD, GUARD, KEYS, KEYS, KEYS]
NO_GUARDS = [KEYS] * 18


def keep(*tools):
    return sum(1 << tool for tool in tools)


def bank(*tools):
    return 32 + keep(*tools)


def table(rolls, actions=(ROLL,), **rules):
    env = dungeon_dice_v0.env(on_illegal="raise", **rules)
    env.reset(seed=0, options={"dice": [face for roll in rolls for face in roll]})
    for action in actions:
        env.step(action)
    return env


def legal(env):
    return np.flatnonzero(env.last()[0]["action_mask"]).tolist()


def rich_rival(cards, rolls, actions, **rules):
    """Seat 0 has banked `cards`, in threes, and seat 1 is to move."""
    opening = [SIX_DIFFERENT, THREE_GUARDS] * (cards // 3)
    moves = [ROLL, bank(0, 1, 2, 3, 4), ROLL] * (cards // 3)
    return table([*opening[:-1], *rolls], [*moves[:-1], *actions], **rules)


def test_seat_0_starts_and_must_roll():
    env = table([], [])
    assert env.view()["to_move"] == 0
    assert env.view()["turns"] == 1
    assert env.view()["roll"] is None
    assert legal(env) == [ROLL]
    assert env.action_space("player_0").n == 67


def test_play_goes_up_through_the_seats():
    movers = [table([THREE_GUARDS] * 4, [ROLL] * turns, players=3).agent_selection for turns in range(4)]
    assert movers == ["player_0", "player_1", "player_2", "player_0"]


def test_only_the_dice_off_the_wall_are_rolled_and_one_die_matches_the_wall():
    env = table([THREE_KEYS, [KEYS, SHOVEL, DAGGER]], [ROLL, keep(KEYS)])
    assert env.view()["wall"] == [0, 3, 0, 0, 0, 0]
    assert env.view()["roll"] == [1, 1, 0, 1, 0, 0]
    assert legal(env) == [keep(KEYS), bank(KEYS)]


def test_six_different_symbols_all_go_on_the_wall_for_three_cards():
    env = table([SIX_DIFFERENT])
    assert legal(env) == [32 + 31]
    env.step(32 + 31)
    assert env.view()["cards"] == [3, 0]


def test_matching_guards_go_on_the_wall_with_no_choice():
    env = table([[GUARD, GUARD, KEYS, KEYS, SHOVEL, LADDER], [LADDER] * 4])
    assert legal(env) == [keep(), keep(KEYS), bank(), bank(KEYS)]
    assert env.view()["wall"] == [0] * 6
    env.step(keep())
    assert env.view()["wall"] == [0, 0, 0, 0, 0, 2]


@pytest.mark.parametrize(("guards", "on_wall", "empty_keep"), [("matching", 0, False), ("every", 1, True)])
def test_a_lone_guard_moves_only_when_every_guard_does(guards, on_wall, empty_keep):
    env = table([[GUARD, KEYS, KEYS, SHOVEL, LADDER, DAGGER], [KEYS] * 4], guards=guards)
    assert (keep() in legal(env)) == empty_keep
    env.step(keep(KEYS))
    assert env.view()["wall"][GUARD] == on_wall


def test_the_turn_is_lost_with_its_cards_when_no_die_can_move():
    view = table([THREE_KEYS, [SHOVEL, DAGGER, GUARD]], [ROLL, keep(KEYS)]).view()
    assert view["cards"] == [0, 0]
    assert view["to_move"] == 1
    assert view["at_stake"] == 0


def test_a_third_guard_loses_the_cards_won_this_turn():
    view = table([[KEYS, KEYS, KEYS, GUARD, GUARD, LADDER], [GUARD]], [ROLL, keep(KEYS)]).view()
    assert view["cards"] == [0, 0]
    assert view["to_move"] == 1


@pytest.mark.parametrize(
    ("keeps", "sets"), [("choose", [keep(SHOVEL), keep(KEYS), keep(SHOVEL, KEYS)]), ("forced", [keep(SHOVEL, KEYS)])]
)
def test_the_player_picks_which_matching_tools_to_keep_unless_forced(keeps, sets):
    assert legal(table([[SHOVEL, SHOVEL, KEYS, KEYS, KEYS, LADDER]], keeps=keeps)) == sets + [32 + one for one in sets]


@pytest.mark.parametrize(
    ("roll", "cards"),
    [
        ([KEYS, KEYS, SHOVEL, LADDER, DAGGER, LANTERN], 0),
        (THREE_KEYS, 1),
        ([KEYS] * 4 + [SHOVEL, LADDER], 2),
        ([KEYS] * 5 + [SHOVEL], 3),
        ([KEYS] * 6, 4),
        ([KEYS, KEYS, SHOVEL, SHOVEL, LADDER, LADDER], 1),
        ([KEYS, KEYS, SHOVEL, SHOVEL, GUARD, GUARD], 1),
        ([KEYS] * 3 + [SHOVEL] * 3, 2),
        ([KEYS] * 4 + [SHOVEL] * 2, 2),
    ],
)
def test_what_the_wall_is_worth(roll, cards):
    env = table([roll])
    env.step(legal(env)[-1])
    assert env.view()["cards"] == [cards, 0]
    assert env.view()["to_move"] == 1


def test_three_pairs_may_be_built_over_several_rolls():
    rolls = [[KEYS, KEYS, SHOVEL, LADDER, DAGGER, LANTERN], [SHOVEL, SHOVEL, LADDER, DAGGER], [LADDER, LADDER]]
    assert table(rolls, [ROLL, keep(KEYS), keep(SHOVEL), bank(LADDER)]).view()["cards"] == [1, 0]


def test_a_full_wall_must_be_banked_unless_the_dice_are_hot():
    assert legal(table([[KEYS] * 6])) == [bank(KEYS)]
    view = table([[KEYS] * 6, THREE_KEYS], [ROLL, keep(KEYS)], hot_dice=True).view()
    assert view["wall"] == [0] * 6
    assert sum(view["roll"]) == 6
    assert view["at_stake"] == 4
    assert table([[KEYS] * 6, THREE_KEYS], [ROLL, keep(KEYS), bank(KEYS)], hot_dice=True).view()["cards"] == [5, 0]
    assert table([[KEYS] * 6, THREE_GUARDS], [ROLL, keep(KEYS)], hot_dice=True).view()["cards"] == [0, 0]


@pytest.mark.parametrize(("price", "actions"), [(3, [ROLL, CHALLENGE]), (4, [ROLL]), (0, [ROLL])])
def test_only_an_opponent_who_holds_enough_can_be_challenged(price, actions):
    assert legal(rich_rival(3, [], [], challenge_cards=price)) == actions


def test_a_challenge_names_its_target_by_seats_on():
    assert legal(rich_rival(3, [], [], players=4)) == [ROLL, CHALLENGE + 2]


def test_a_challenge_sets_guards_aside_over_three_rolls_and_takes_cards_at_once():
    env = rich_rival(3, [[GUARD] + [KEYS] * 5, [GUARD] + [KEYS] * 4, [KEYS] * 3 + [GUARD]], [CHALLENGE])
    assert env.view()["cards"] == [0, 0]
    assert env.view()["at_stake"] == 3
    assert legal(env) == [STOP]
    env.step(STOP)
    assert env.view()["cards"] == [0, 3]
    assert env.view()["to_move"] == 0


def test_a_challenge_stops_rolling_once_it_has_succeeded():
    assert rich_rival(3, [THREE_GUARDS, THREE_KEYS], [CHALLENGE, STOP, ROLL]).view()["roll"] == [1, 3, 1, 0, 1, 0]


def test_a_failed_challenge_returns_every_card_taken_in_the_turn():
    env = rich_rival(6, [THREE_GUARDS, NO_GUARDS], [CHALLENGE])
    assert legal(env) == [STOP, CHALLENGE]
    env.step(CHALLENGE)
    assert env.view()["cards"] == [6, 0]
    assert env.view()["to_move"] == 0


def test_a_challenge_succeeds_with_the_stated_chance():
    probabilities = dict(rich_rival(3, [], []).position().play(CHALLENGE).chance_outcomes())
    assert probabilities["success"] == pytest.approx(0.499771, abs=5e-7)


def test_a_first_roll_is_lost_with_the_stated_chance():
    rolling = table([], []).position().play(ROLL)
    lost = sum(chance for faces, chance in rolling.chance_outcomes() if rolling.copy().force(faces).to_move == 1)
    assert lost == pytest.approx(0.062285665, abs=1e-9)


def test_only_banked_cards_win():
    assert not any(table([THREE_KEYS, THREE_KEYS], [ROLL, keep(KEYS)], goal=1).terminations.values())
    env = table([THREE_KEYS], [ROLL, bank(KEYS)], goal=1, players=3)
    assert all(env.terminations.values())
    assert list(env.rewards.values()) == [1, -0.5, -0.5]


def test_a_lone_player_pays_one_for_each_turn_the_last_included():
    env = table([THREE_GUARDS, THREE_KEYS], [], players=1, goal=1)
    assert [env.step(action) or env.rewards["player_0"] for action in (ROLL, ROLL, bank(KEYS))] == [-1, 0, -1]


def test_the_last_turn_ends_the_game_as_a_truncated_tie():
    env = table([THREE_KEYS, THREE_GUARDS], [ROLL, bank(KEYS), ROLL], max_turns=2)
    assert env.last()[1:4] == (0, False, True)
    assert list(env.rewards.values()) == [0, 0]
    assert table([THREE_KEYS], [ROLL, bank(KEYS)], max_turns=1, goal=1).last()[2:4] == (True, False)
