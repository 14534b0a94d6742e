"""Prompts, and the player and the env that are made of them."""

import copy
import functools
import itertools
import pickle
import re
import tomllib

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv
from helpers import DICE, IDS, MODULES, TILES, VARIANTS, make_from_module, python

import dungeon_agents
from dungeon_agents import text
from dungeon_envs._api import find_game, opening

SMALL_SET = tomllib.loads(dungeon_agents.tiles.generate(seed=1, board="2x2"))


def listed(prompt):
    return re.findall(r"^- (.*) \(", prompt.partition("The legal moves")[2], re.MULTILINE)


def first_listed(prompts):
    return [f"Let me see.\nAnswer: {listed(prompt)[0]}" for prompt in prompts]


def start(game, **rules):
    return opening(find_game(game), find_game(game).read_rules(rules))


def after_roll(*faces, **rules):
    return start(DICE, **rules).play(0).force(faces)


def values_by_words(position, values):
    return {position.describe(action): round(values[action], 9) for action in position.legal_actions()}


def test_no_two_dice_positions_share_a_prompt_under_any_rules():
    changes = [{}, {"keeps": "forced"}, {"guards": "every"}, {"hot_dice": True}, {"challenge_cards": 0}, {"players": 1}]
    observations = []
    for change in [*changes, {"players": 3}, {"goal": 3}, {"goal": 3, "challenge_cards": 2}]:
        rules = {"goal": 2, "challenge_cards": 1, "players": 2} | change
        table = dungeon_agents.exact_values(DICE, "random", ["random"] * (rules["players"] - 1), **rules)
        fields = MODULES[DICE].decode(table.observations)
        only_two_tools_on_the_wall = ~(fields["wall"][:, 1:5].any(axis=1) | fields["roll"][:, 1:3].any(axis=1))
        observations += list(table.observations[only_two_tools_on_the_wall if change else slice(None)])
    assert len({text.prompt(MODULES[DICE].from_observation(one)) for one in observations}) == len(observations) > 8000


def test_tile_positions_with_one_prompt_have_the_same_values():
    own = SMALL_SET
    other_last_tile = own | {"tiles": [*own["tiles"][:-1], {"rooms": [{"sides": "NESW", "items": ["gem"]}]}]}
    other_rim = own | {"board": own["board"] | {"rim": own["board"]["rim"][1:]}}
    sets = [own, own | {"tiles": own["tiles"][::-1]}, other_last_tile, other_rim]
    known = {}
    repeats = 0
    for rules in [
        *({"tile_set": one} for one in sets),
        {"tile_set": own, "step_by_step": True},
        {"tile_set": own, "series": 2},
    ]:
        data = dungeon_agents.collect(TILES, "noisy:0.3:heuristic", episodes=60, **rules).arrays
        observations, rows = np.unique(data["observations"], axis=0, return_index=True)
        for observation, values in zip(observations, data["best_action_values"][rows], strict=True):
            position = MODULES[TILES].from_observation(observation)
            repeats += (prompt := text.prompt(position)) in known
            assert known.setdefault(prompt, values_by_words(position, values)) == values_by_words(position, values)
    assert repeats > 10


@pytest.mark.parametrize("variant", [name for name in VARIANTS if name.count("-") < 3])
def test_a_prompt_keeps_the_secrets_and_lists_each_result_once(variant):
    env, generator = make_from_module(variant, "env"), np.random.default_rng(0)
    env.reset(seed=0)
    position = env.position(seed=0)
    for _ in range(25):
        prompt = text.prompt(position)
        assert prompt.isascii()
        assert text.prompt(position.copy().redraw(1)) == prompt
        if position.is_over:
            break
        legal = position.legal_actions()
        results = MODULES[VARIANTS[variant][0]].positions(position.observation())[[0] * len(legal)].play(legal).keys()
        read = [text.read_move(position, f"Answer: {move}") for move in listed(prompt)]
        assert sorted(results[legal.index(action)] for action in read) == sorted(set(results))
        position.play(generator.choice(legal)).draw()


def test_the_wall_is_shown_while_a_roll_is_due_and_tools_are_counted():
    position = after_roll(0, 0, 1, 2, 3, 5)
    assert "keep 2 shovels, roll (rolls 4 dice, with 0 cards at stake)" in text.prompt(position)
    position.play(1)
    assert "On the wall: 2 shovels.\nA roll is due." in text.prompt(position)
    assert "2 shovels" in str(position)


@pytest.mark.parametrize(("game", "rules"), [(DICE, {"hot_dice": True}), (TILES, {"tile_set": "generated"})])
def test_the_instructions_are_what_a_brief_prompt_leaves_out(game, rules):
    usual, brief = (text.env(game, brief=brief, values=False, **rules).reset(seed=1)[0] for brief in (False, True))
    the_rules, how_to_answer = usual.split(f"\n\n{brief}\n\n")
    assert text.instructions(game, **rules).startswith(the_rules)
    assert text.instructions(game, **rules).endswith(how_to_answer)


def test_a_player_asks_in_batches_and_its_games_are_judged_and_replayed(tmp_path):
    batches = []

    def generate(prompts):
        batches.append(prompts)
        return first_listed(prompts)

    player = text.player(generate, DICE, goal=3)
    report = dungeon_agents.evaluate(DICE, player, "optimal", episodes=20, record=tmp_path, goal=3)
    asked = [prompt for batch in batches for prompt in batch]
    assert report.replies == {"decisions": len(asked), "second_tries": 0, "random_moves": 0}
    assert min(len(listed(prompt)) for prompt in asked) == 2
    assert max(map(len, batches)) > 5
    assert dungeon_agents.replay(tmp_path / "game-00000.json").players == ["text:generate", "optimal"]
    assert dungeon_agents.analyse(DICE, player, "optimal", games=20, goal=3).total_cost > 0


def test_a_bad_reply_gets_one_more_try_with_the_reason():
    def learns(prompts):
        return first_listed(prompts) if '"fly" is not one of' in prompts[0] else ["Answer: fly"] * len(prompts)

    for generate, random_moves in ((learns, 0), (lambda prompts: [None] * len(prompts), 10)):
        counts = dungeon_agents.evaluate(TILES, text.player(generate, TILES), episodes=2, tile_set="small").replies
        assert counts["decisions"] == counts["second_tries"] >= 10
        assert counts["random_moves"] == (counts["decisions"] if random_moves else 0)
    with pytest.raises(ValueError, match="a reply to each of its 2 prompts"):
        dungeon_agents.evaluate(TILES, text.player(lambda prompts: "a1 turn 0", TILES), episodes=2)


@pytest.mark.parametrize(("game", "rules"), [(DICE, {"players": 2, "goal": 2}), (TILES, {"tile_set": "small"})])
def test_a_silent_player_makes_the_worst_moves(game, rules):
    values_of = dungeon_agents.solve(game, **rules).action_values
    against = "random" if game == DICE else None
    data = dungeon_agents.collect(game, "random", against, episodes=8, values=False, **rules).arrays
    values = values_of(data["observations"])
    actions = text.player(lambda prompts: [""] * len(prompts), game).act(data["observations"], ~np.isnan(values))
    assert values[np.arange(len(values)), actions] == pytest.approx(np.nanmin(values, axis=1))


def test_a_chooser_plays_the_move_at_its_index():
    def choose(prompts, moves):
        assert [listed(prompt) for prompt in prompts] == moves
        assert "The rules" not in "".join(prompts)
        return np.zeros(len(prompts), int)

    chosen, written = (
        dungeon_agents.analyse(DICE, player, "optimal", games=10, goal=3)
        for player in (text.chooser(choose, DICE, brief=True), text.player(first_listed, DICE))
    )
    assert chosen.total_cost == written.total_cost > 0
    with pytest.raises(ValueError, match="the index of a move"):
        dungeon_agents.evaluate(TILES, text.chooser(lambda prompts, moves: [-1], TILES), episodes=1)


def test_the_env_follows_gymnasium_and_gives_a_second_try_and_then_the_worst_move():
    check_env(env := text.env(DICE, opponents="optimal", goal=3), skip_render_check=True)
    prompt, first_info = env.reset(seed=0)
    second_prompt, reward, *_, info = env.step("hello")
    assert second_prompt.startswith(prompt)
    assert "no line" in second_prompt
    assert reward == 0
    assert "loss" not in info
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    step = env.step("hello")
    assert [twin.step("hello") for twin in twins] == [step, step]
    assert step[4]["random_move"]
    assert step[4]["loss"] == np.ptp(first_info["values"]) > 0


def test_the_env_works_in_a_default_async_vector_env():
    makers = [functools.partial(text.env, DICE, goal=3, values=False)] * 2
    seen = []
    for envs in (AsyncVectorEnv(makers), SyncVectorEnv(makers)):
        prompts, info = envs.reset(seed=0)
        seen.append([prompts, envs.step([info["moves"][0][0], "Answer: 掷"])[0]])
        envs.close()
    assert seen[0] == seen[1]


def worst_reply(info):
    return info["moves"][np.argmin(info["values"])]


def loss_return(env, seed, reply=worst_reply, most_steps=None):
    """Play a game, and give it up if it has not ended after so many steps."""
    info = env.reset(seed=seed)[1]
    total = 0.0
    for _ in itertools.islice(itertools.count(), most_steps):
        _, reward, terminated, truncated, info = env.step(reply(info) if info["moves"] else "")
        total += reward
        if terminated or truncated:
            return total
    return total + env.give_up()


def test_with_the_loss_as_reward_each_step_pays_what_its_values_say():
    env = text.env(DICE, opponents="optimal", reward="loss", goal=3)
    info = env.reset(seed=0)[1]
    for place in (0, -1):
        expected = info["values"][place] - max(info["values"])
        _, reward, *_, info = env.step(info["moves"][place])
        assert reward == pytest.approx(expected)
    assert env.give_up() == -max(info["values"])
    with pytest.raises(ResetNeeded):
        env.step("roll")
    assert loss_return(env, 1, lambda info: info["moves"][np.argmax(info["values"])]) == 0


@pytest.mark.parametrize(
    ("game", "rules", "worst_result"),
    [
        (DICE, {"goal": 2, "opponents": "optimal"}, 0),
        (DICE, {"goal": 2, "opponents": "optimal", "max_turns": 3}, 0),
        (DICE, {"goal": 2, "players": 1, "max_turns": 12}, -12),
        (DICE, {"goal": 8, "players": 1, "max_turns": 3}, -3),  # a limit that perfect play seldom beats
        (TILES, {"tile_set": SMALL_SET, "series": 2}, None),
    ],
)
def test_silence_quitting_and_running_out_of_turns_earn_no_more_than_bad_play(game, rules, worst_result):
    env = text.env(game, reward="loss", **rules)
    seeds = range(60)
    assert [loss_return(env, seed, lambda info: "") for seed in seeds[:3]] == [loss_return(env, s) for s in seeds[:3]]
    bad_play = np.array([loss_return(env, seed) for seed in seeds])
    quitting = np.array([loss_return(env, seed, most_steps=0) for seed in seeds])
    gains = quitting - bad_play
    assert gains.mean() < 3 * gains.std() / len(gains) ** 0.5 + 1e-9

    if game == TILES:
        forfeiting = gymnasium.make(IDS[TILES], **rules)
        forfeiting.reset(seed=0)
        paid = forfeiting.step(0)[1]
        with pytest.warns(UserWarning, match="forfeited"):
            worst_result = paid + forfeiting.step(0)[1]
        expected = worst_result - dungeon_agents.solve(TILES, **rules).value
    elif worst_result == 0:
        expected = -0.5
    else:
        expected = worst_result + dungeon_agents.solve(DICE, players=1, goal=rules["goal"]).value
    assert quitting.mean() == pytest.approx(expected, rel=0.2 if worst_result == 0 else 0.05)


@pytest.mark.parametrize("options", [{}, {"tile_set": "small", "players": 2}, {"tile_set": "small", "values": False}])
def test_the_loss_is_refused_as_a_reward_where_some_are_unknown(options):
    with pytest.raises(ValueError, match='reward="loss" needs'):
        text.env(TILES, reward="loss", **options)


@pytest.mark.parametrize(("game", "rules"), [(DICE, {"players": 1, "goal": 2}), (TILES, {"tile_set": "small"})])
def test_the_envs_losses_and_rewards_add_up_to_perfect_play(game, rules):
    env, totals = text.env(game, **rules), np.zeros(200)
    for seed in range(len(totals)):
        info, is_over = env.reset(seed=seed)[1], False
        while not is_over:
            _, reward, terminated, truncated, info = env.step("".join(info["moves"][:1]))
            totals[seed], is_over = totals[seed] + reward + info.get("loss", 0), terminated or truncated
    assert abs(abs(totals.mean()) - dungeon_agents.solve(game, **rules).value) < 3 * totals.std() / len(totals) ** 0.5


def test_a_large_set_has_losses_only_near_its_end():
    env = text.env(TILES)
    infos = [env.reset(seed=0)[1]]
    while infos[-1]["moves"]:
        infos.append(env.step(infos[-1]["moves"][0])[4])
    assert ["loss" in info for info in infos[1:16]] == [False] * 11 + [True] * 4


@pytest.mark.slow
def test_text_needs_no_torch_and_no_extra():
    code = f"import sys; from dungeon_agents import text; text.questions({DICE!r}, 1, goal=2); print(*sys.modules)"
    output, errors = python(code).communicate()
    assert {"numba", "torch", "inspect_ai"} & {*output.split()} == {"numba"}, errors
