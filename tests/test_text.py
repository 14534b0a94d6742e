"""Prompts, replies, questions, and the player and the env that are made of them."""

import copy
import json
import pickle
import re
import tomllib

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import DATA, DICE, MODULES, TILES, VARIANTS, json_of, make_from_module, python

import dungeon_agents
from dungeon_agents import text
from dungeon_envs._api import find_game, opening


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
    own = tomllib.loads(dungeon_agents.tiles.generate(seed=1, board="2x2"))
    other_last_tile = own | {"tiles": [*own["tiles"][:-1], {"rooms": [{"sides": "NESW", "items": ["gem"]}]}]}
    other_rim = own | {"board": own["board"] | {"rim": own["board"]["rim"][1:]}}
    sets, known, repeats = [own, own | {"tiles": own["tiles"][::-1]}, other_last_tile, other_rim], {}, 0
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
        assert (prompt.isascii(), text.prompt(position.copy().redraw(1))) == (True, prompt)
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
    assert ("On the wall: 2 shovels.\nA roll is due." in text.prompt(position), "2 shovels" in str(position)) == (
        True,
        True,
    )


@pytest.mark.parametrize(
    "reply",
    [
        "Banking gives 1 card, or I could keep 2 keys, roll.\nAnswer: keep 3 shovels, roll",
        "ANSWER: KEEP 3 SHOVELS, ROLL.",
        "**Answer:** `keep 3 shovels, roll`",
        "**Answer**: *keep three shovels and roll the dice*\r\n",
        "answer: “keep shovels, roll”",
        "### Final Answer\n\n```text\nkeep 3 shovels, roll\n```",
        "The final answer is $\\boxed{\\text{keep 3 shovels, roll}}$. I hope it is correct.",
        "Answer: keep 3 shovels, bank\nWait, that is too timid.\nFinal answer: keep 3 shovels, roll",
        "Answer: keep 3 shovels, roll (rolls 3 dice, with 1 card at stake)",
        "Answer: keep 3 shovels, roll\nThis answer is better than banking. I trust my answer\n",
        "<think>Answer: keep 2 keys, roll</think><answer>keep 3 shovels, roll</answer>",
        '{"answer": "keep 3 shovels, roll"}',
        "keep 3 shovels, roll",
    ],
)
def test_a_reply_is_read_as_models_write_it(reply):
    assert text.read_move(after_roll(0, 0, 0, 1, 1, 2), reply) == 1


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("", "no line"),
        ("I could keep 3 shovels, roll", "no line"),
        ("<think>Answer: keep 3 shovels, roll", "no line"),
        ("Answer:", "is empty"),
        ("Answer: roll", "does not settle"),
        ("Answer: keep 3 shovels", "does not settle"),
        ("Answer: keep 3 shovels, roll or bank", "does not settle"),
        ("Answer: keep 2 shovels, roll", "not one of the legal"),
        ("Answer: keep 1 lantern, roll", "not one of the legal"),
        ("Answer: don't keep 3 shovels, roll", "not one of the legal"),
        ("Answer: 1", "not one of the legal"),
        ("Answer: keep 3 shovels, roll\nAnswer: __import__('os')", "not one of the legal"),
        ("Answer: keep 3 shovels, roll. No, bank.", "another choice"),
        ("Answer:\n- keep 3 shovels, roll\n- keep 2 keys, roll", "another choice"),
        ("Answer: keep 3 shovels, roll\nActually, I'd rather stop.", "another choice"),
    ],
)
def test_an_unclear_reply_is_never_guessed(reply, words):
    with pytest.raises(ValueError, match=words):
        text.read_move(after_roll(0, 0, 0, 1, 1, 2), reply)


def test_a_move_that_is_not_listed_for_its_twin_is_understood():
    straight = next(
        position for tile in range(20) if len(listed(text.prompt(position := start(TILES).force(tile)))) == 32
    )
    assert text.read_move(straight, "Answer: Place the tile at B1, rotation 3") == 7


@pytest.mark.parametrize(
    "filling", ["answer: ", "\\boxed{", "*", " ", "a", "\n", "\u0316\u0301", "```", "<", "answer" + 9 * "*"]
)
def test_a_megabyte_is_read(filling):
    """A pattern that took quadratic time would never finish."""
    position, noise = after_roll(0, 0, 0, 1, 1, 2), filling * (10**6 // len(filling))
    assert text.read_move(position, f"{noise}\nAnswer: keep 3 shovels, roll") == 1
    with pytest.raises(ValueError, match=r"^.{0,300}$"):
        text.read_move(position, f"Answer: x{noise}")


def test_the_reward_is_the_scaled_loss():
    replies = [
        "Answer: a1 turn 0",
        [{"role": "assistant", "content": "Answer: b1 turn 0"}],
        "Answer: c1 turn 0",
        "pass",
    ]
    columns = {"moves": [["a1 turn 0", "b1 turn 0", "c1 turn 0"]] * 4, "values": [[5, 4, 1]] * 4}
    assert text.reward(replies, prompts=None, trainer_state=object(), **columns) == [0, -0.25, -1, -2]
    with pytest.raises(ValueError, match="the column values"):
        text.reward(replies, moves=columns["moves"])


def test_a_player_asks_in_batches_and_its_games_are_judged_and_replayed(tmp_path):
    batches = []

    def generate(prompts):
        batches.append(prompts)
        return first_listed(prompts)

    player = text.player(generate, DICE, goal=3)
    report = dungeon_agents.evaluate(DICE, player, "optimal", episodes=20, record=tmp_path, goal=3)
    asked = [prompt for batch in batches for prompt in batch]
    assert report.replies == {"decisions": len(asked), "second_tries": 0, "random_moves": 0}
    assert (min(len(listed(prompt)) for prompt in asked), max(map(len, batches)) > 5) == (2, True)
    assert dungeon_agents.replay(tmp_path / "game-00000.json").players == ["text:generate", "optimal"]
    assert dungeon_agents.analyse(DICE, player, "optimal", games=20, goal=3).total_cost > 0


def test_a_bad_reply_gets_one_more_try_with_the_reason_and_then_a_random_move():
    def learns(prompts):
        return first_listed(prompts) if '"fly" is not one of' in prompts[0] else ["Answer: fly"] * len(prompts)

    for generate, random_moves in ((learns, 0), (lambda prompts: [None] * len(prompts), 10)):
        counts = dungeon_agents.evaluate(TILES, text.player(generate, TILES), episodes=2, tile_set="small").replies
        assert counts["decisions"] == counts["second_tries"] >= 10
        assert counts["random_moves"] == (counts["decisions"] if random_moves else 0)
    with pytest.raises(ValueError, match="a reply to each of its 2 prompts"):
        dungeon_agents.evaluate(TILES, text.player(lambda prompts: "a1 turn 0", TILES), episodes=2)


def test_the_env_follows_gymnasium_and_gives_a_second_try():
    check_env(env := text.env(DICE, opponents="optimal", goal=3), skip_render_check=True)
    prompt, _ = env.reset(seed=0)
    second, reward, *_, info = env.step("hello")
    assert (second.startswith(prompt), "no line" in second, reward, "loss" in info) == (True, True, 0, False)
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    assert [twin.step("hello") for twin in twins] == 2 * [step := env.step("hello")]
    assert (step[4]["random_move"], step[4]["loss"] >= 0) == (True, True)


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


def test_dice_questions_are_exact_and_their_splits_share_no_position_under_other_names():
    def position_of(row):
        table = row["prompt"].partition("The table:\n")[2].partition("\n\n")[0]
        wall, roll = ("".join(re.findall(f"{start}: (.*)", table)) for start in ("wall", "rolled"))
        *tools, guards = [
            tuple("".join(re.findall(rf"(\d) {name}", part)) for part in (wall, roll))
            for name in ("shovel", "key", "lantern", "dagger", "ladder", "guard")
        ]
        return str([sorted(tools), guards, re.findall(r"(\d+) cards?", table)])

    test, train = (text.questions(DICE, 1000, split, seed) for split, seed in (("test", 0), ("train", 1)))
    assert len({row["prompt"] for row in test + train}) == 2000
    assert not {*map(position_of, test)} & {*map(position_of, train)}
    assert all(listed(row["prompt"]) == row["moves"] and np.ptp(row["values"]) >= 0.01 for row in test)
    for place in (0, -1):
        gains = [row["values"][place] - np.mean(row["values"]) for row in test + train]
        assert abs(np.mean(gains)) < 3 * np.std(gains) / len(gains) ** 0.5


def test_a_questions_values_are_those_of_its_position():
    rows, table = (
        text.questions(DICE, 50, against="heuristic", goal=2),
        dungeon_agents.exact_values(DICE, "random", "heuristic", goal=2),
    )
    positions = map(MODULES[DICE].from_observation, table.observations)
    truth = {
        text.prompt(one): values_by_words(one, values)
        for one, values in zip(positions, table.best_action_values, strict=True)
    }
    for row in rows:
        assert row["values"] == pytest.approx([truth[row["prompt"]][move] for move in row["moves"]])


SAMPLES = [f"{DICE} --count 3", f"{TILES} --count 1", f"{TILES} --count 2 --rule tile_set=generated --rule board=2x2"]


def test_the_same_command_gives_the_stored_file_while_the_wording_has_its_version(dungeon, tmp_path):
    for number, command in enumerate(SAMPLES):
        report = json_of(dungeon("questions", *command.split(), "--out", f"{number}.jsonl", "--json"))
        assert [row["loss"] for row in report["baselines"] if row["answers"] == "perfect"] == [0]
    made = "".join((tmp_path / f"{number}.jsonl").read_text() for number in range(3))
    assert made == (DATA / "questions-v1.jsonl").read_text()
    assert json.loads(made.splitlines()[0]) == text.questions(DICE, 10)[0]
    assert "exists already" in dungeon("questions", DICE, "--out", "0.jsonl")[2]


@pytest.mark.parametrize(
    ("game", "options", "words"),
    [
        (DICE, {"goal": 1, "count": 10**6}, "only about"),
        (TILES, {"players": 2}, "lone player"),
        (DICE, {"split": "tset"}, "test"),
    ],
)
def test_questions_that_cannot_be_had_are_refused(game, options, words):
    with pytest.raises(ValueError, match=words):
        text.questions(game, **options)


@pytest.mark.slow
def test_text_needs_no_torch_and_no_extra():
    code = f"import sys; from dungeon_agents import text; text.questions({DICE!r}, 1, goal=2); print(*sys.modules)"
    output, errors = python(code).communicate()
    assert {"numba", "torch", "inspect_ai"} & {*output.split()} == {"numba"}, errors
