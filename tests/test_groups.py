"""Groups of games from one position, with separate or shared luck."""

import json

import gymnasium
import numpy as np
import pytest
from helpers import DICE, IDS, TILES, json_of, tile_set

import dungeon_agents
from dungeon_agents import collect
from dungeon_envs import dungeon_dice_v0, mysterious_dungeons_v0


def firsts_of(data):
    """Each episode's first row."""
    return np.flatnonzero(np.diff(data["episodes"], prepend=-1))


def returns_of(data):
    return np.bincount(data["episodes"], data["rewards"])


def rolls_of(data):
    """For each roll that a dice player saw: the count of each face, by episode, turn and the number of the roll."""
    fields = dungeon_dice_v0.decode(data["observations"])
    rolls = {}
    turn = number = 0
    for row, episode in enumerate(data["episodes"].tolist()):
        if row == 0 or episode != data["episodes"][row - 1]:
            turn = 0
        if data["masks"][row, 0] and not fields["roll"][row].any():  # the start of a turn
            turn += 1
            number = 0
        elif fields["roll"][row].any():
            number += 1
            rolls[episode, turn, number] = fields["roll"][row]
    return rolls


@pytest.mark.parametrize(
    ("game", "against", "rules"),
    [
        (DICE, ["equilibrium", "random"], {"goal": 3, "challenge_cards": 1}),
        (TILES, "random", {"tile_set": "generated", "board": "2x3"}),
    ],
)
def test_a_group_begins_at_one_position_in_one_seat_and_then_has_luck_of_its_own(game, against, rules):
    data = collect(game, "heuristic", against, episodes=600, group=6, values=False, **rules).arrays
    firsts = firsts_of(data).reshape(-1, 6)
    for name in ("observations", "masks", "seats"):
        assert (data[name][firsts] == data[name][firsts[:, :1]]).all()
    assert len(np.unique(data["observations"][firsts[:, 0]], axis=0)) > 5
    assert set(data["seats"]) == set(range(1 + np.size(against)))
    seen_next = data["next_observations"][firsts]
    assert (seen_next != seen_next[:, :1]).any(axis=(1, 2)).mean() > 0.8


@pytest.mark.parametrize("against", [None, "random", "noisy:0.5:heuristic"])
def test_shared_dice_stay_shared_whatever_happened_earlier(against):
    data = collect(DICE, "random", against, episodes=600, group=2, shared_luck=True, values=False).arrays
    rolls = rolls_of(data)
    pairs = [
        (turn, roll, rolls[episode + 1, turn, number])
        for (episode, turn, number), roll in rolls.items()
        if episode % 2 == 0 and (episode + 1, turn, number) in rolls
    ]
    for _, one, other in pairs:
        fewer, more = sorted([one, other], key=sum)
        assert (fewer <= more).all()
    assert sum(turn >= 5 for turn, _, _ in pairs) > 100
    assert sum(one.sum() != other.sum() for _, one, other in pairs) > 10
    assert (returns_of(data)[::2] != returns_of(data)[1::2]).any()


def test_with_shared_luck_the_opponent_gets_the_same_dice_too():
    """Without challenges, the heuristic's cards then depend on the luck alone."""
    data = collect(DICE, "random", "heuristic", episodes=100, group=2, shared_luck=True, challenge_cards=0).arrays
    fields = dungeon_dice_v0.decode(data["observations"])
    is_turn_start = ~fields["roll"].any(axis=1)
    for episode in range(0, 100, 2):
        one, other = (fields["cards"][is_turn_start & (data["episodes"] == episode + step), 1] for step in (0, 1))
        turns = min(len(one), len(other))
        assert one[:turns].tolist() == other[:turns].tolist()


def test_shared_tiles_come_in_one_order():
    data = collect(TILES, "random", episodes=40, group=4, shared_luck=True, series=2).arrays
    unseen = mysterious_dungeons_v0.decode(data["observations"])["unseen"].reshape(10, 4, -1)
    assert (unseen == unseen[:, :1]).all()
    assert len(np.unique(unseen[:, 0], axis=0)) == 10
    actions = data["actions"].reshape(10, 4, -1)
    assert (actions != actions[:, :1]).any(axis=(1, 2)).all()


@pytest.mark.parametrize("shared_luck", [False, True])
def test_each_game_of_a_group_is_fair(shared_luck):
    rules = {"goal": 3, "challenge_cards": 1}
    options = {"episodes": 12_000, "group": 2, "shared_luck": shared_luck, "values": False}
    data = collect(DICE, "random", "heuristic", **options, **rules).arrays
    truth = dungeon_agents.exact_model(DICE, "heuristic", **rules).evaluate("random")
    for returns in returns_of(data).reshape(-1, 2).T:
        assert returns.mean() == pytest.approx(truth.score, abs=4 * returns.std() / len(returns) ** 0.5)


@pytest.mark.parametrize(
    ("game", "against", "rules"),
    [
        (DICE, None, {"goal": 4}),
        (DICE, "heuristic", {"goal": 4, "challenge_cards": 1}),
        (
            TILES,
            None,
            {"tile_set": tile_set(2, 2, [{"NEW": ["gem"]}, {"EW": ["bat"]}, {"NW": ["ring"]}, {"N": ["gem"]}])},
        ),
    ],
)
def test_games_from_given_positions_earn_those_positions_values(game, against, rules):
    table = dungeon_agents.exact_values(game, "heuristic", against, **rules)
    rows = np.random.default_rng(0).choice(len(table), 6, p=table.visits / table.visits.sum())
    starts = table.observations[rows]
    data = collect(game, "heuristic", against, group=500, start_positions=list(starts), values=False, **rules).arrays
    assert (data["observations"][firsts_of(data)] == starts.repeat(500, axis=0)).all()
    assert not data["seats"].any()
    values = table.values[rows]
    if against:
        values = 2 * values - 1
    if game == TILES:
        values = values - mysterious_dungeons_v0.decode(starts)["scores"][:, 0]
    for returns, value in zip(returns_of(data).reshape(6, 500), values, strict=True):
        assert returns.mean() == pytest.approx(value, abs=4 * returns.std() / 500**0.5 + 0.01)


def test_start_positions_may_each_have_a_generated_set_of_their_own():
    rules = {"tile_set": "generated", "board": "2x3"}
    whole = collect(TILES, "heuristic", episodes=3, **rules).arrays
    last_moves = whole["terminated"]
    data = collect(TILES, "heuristic", start_positions=whole["observations"][last_moves], seed=1, **rules).arrays
    for name in ("observations", "next_observations", "rewards"):
        assert (data[name] == whole[name][last_moves]).all()


def test_the_command_describes_its_groups_and_minari_gets_no_seeds(dungeon, tmp_path, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    command = f"collect {DICE} random --rule goal=1 --episodes 4 --group 2 --shared-luck --minari mine-v0 --json"
    assert json_of(dungeon(*command.split()))["episodes"] == 4
    storage = minari.load_dataset("mine-v0").storage
    assert json.loads(storage.metadata["description"]).items() >= {"group": 2, "shared_luck": True}.items()
    assert not any("seed" in episode for episode in storage.get_episode_metadata(range(4)))


def opening_of(game, **rules):
    return gymnasium.make(IDS[game], **rules).reset(seed=0)[0]


@pytest.mark.parametrize(
    ("game", "options", "words"),
    [
        (DICE, lambda: {"episodes": 10, "group": 4}, "Try episodes=12"),
        (DICE, lambda: {"shared_luck": True}, "two or more"),
        (DICE, lambda: {"start_positions": opening_of(DICE, players=1), "episodes": 2}, "make 1 episodes"),
        (DICE, lambda: {"start_positions": opening_of(DICE, players=1, goal=3)}, "from other rules"),
        (DICE, lambda: {"start_positions": opening_of(DICE, players=2)}, "from other rules"),
        (DICE, lambda: {"start_positions": opening_of(TILES)}, "must be observations of"),
        (DICE, lambda: {"start_positions": []}, "must be observations of"),
        (TILES, lambda: {"start_positions": opening_of(TILES, tile_set="generated")}, "from other rules"),
        (
            TILES,
            lambda: {"start_positions": collect(TILES, "random", episodes=1).arrays["next_observations"]},
            "row 15",
        ),
    ],
)
def test_groups_that_cannot_be_had_are_refused(game, options, words):
    with pytest.raises(ValueError, match=words):
        collect(game, "random", **options())


def test_rows_with_equal_seeds_roll_the_same_dice_as_far_as_their_number_allows():
    start = dungeon_dice_v0.positions(opening_of(DICE, players=1))
    six_dice = start.play([0])[[0] * 3000]
    seeds = np.arange(3000)
    rolls = dungeon_dice_v0.decode(six_dice.draw(seeds).observations())["roll"]
    assert rolls.sum(axis=0)[:5] / rolls.sum(axis=0)[:5].mean() == pytest.approx(1, abs=0.06)
    assert (six_dice.draw(seeds[::-1].tolist()).keys()[::-1] == six_dice.draw(seeds).keys()).all()

    afterstates = six_dice[:1].expand().positions.expand().positions
    afterstates = afterstates[afterstates.is_chance]
    walls = dungeon_dice_v0.decode(afterstates.observations())["wall"].sum(axis=1)
    four_dice = afterstates[[np.flatnonzero(walls == 2)[0]] * 3000]
    fewer = dungeon_dice_v0.decode(four_dice.draw(seeds).observations())["roll"]
    both_go_on = rolls.any(axis=1) & fewer.any(axis=1)
    assert both_go_on.mean() > 0.5
    assert (fewer <= rolls)[both_go_on].all()
    for wrong in ([1, 2], -seeds, seeds / 2):
        with pytest.raises((ValueError, TypeError), match="seed"):
            six_dice.draw(wrong)
