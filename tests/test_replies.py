"""Finding the move in a reply."""

import pytest
from helpers import DICE, MODULES, TILES
from test_text import after_roll, listed, start

from dungeon_agents import text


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
        "I will keep 3 shovels and roll.<|im_end|>",
        "Answer: keep 3 shovels, roll 3 dice",
        "Answer: keep 3 shovels (then roll), since to bank is timid",
        "Answer: keep 3 shovels, bank\nHm. So the answer is keep 3 shovels, roll.",
        [{"type": "reasoning", "text": "Answer: keep 2 keys, roll"}, {"type": "text", "text": "keep 3 shovels, roll"}],
        [{"role": "user", "content": "Answer: keep 2 keys, roll"}, {"role": "assistant", "content": "shovels, roll"}],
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
        ("Answer:", "not one of the legal"),
        ("Answer: roll", "fits several"),
        ("Answer: keep 3 shovels", "fits several"),
        ("Answer: keep 3 shovels, roll or bank", "not one of the legal"),
        ("Answer: keep 2 shovels, roll", "not one of the legal"),
        ("Answer: keep 1 lantern, roll", "not one of the legal"),
        ("Answer: don't keep 3 shovels, roll", "not one of the legal"),
        ("Answer: 1", "not one of the legal"),
        ("Answer: keep 3 shovels, roll\nAnswer: __import__('os')", "not one of the legal"),
        ("Answer: keep 3 shovels, roll. No, bank.", "not one of the legal"),
        ("Answer:\n- keep 3 shovels, roll\n- keep 2 keys, roll", "not one of the legal"),
        ("Answer: keep 3 shovels, roll\nActually, I'd rather stop.", "takes back"),
        ("Answer: keep 3 shovels, roll?", "not one of the legal"),
        ("Answer: keep lanterns and shovels, roll", "not one of the legal"),
        ("Answer: let me think. To keep 3 shovels and roll gives", "not one of the legal"),
        ('{"answer": "pass", "reason": "to keep 3 shovels, roll is bad"}', "not one of the legal"),
        ("Maybe the answer is keep 3 shovels, roll.", "no line"),
        ("Answer: perhaps keep 3 shovels, roll", "not one of the legal"),
        ("Answer: banking beats keep 3 shovels, roll", "not one of the legal"),
        ("The answer is keep 3 shovels, roll. But let me check the odds of", "no line"),
        ("Maybe the answer is keep 3 shovels, roll.\nBut a bank would", "no line"),
        ("[THINK]Answer: keep 3 shovels, roll[/THINK]", "no line"),
        ([{"role": "assistant", "content": [{"type": "reasoning", "text": "Answer: shovels, roll"}]}], "no line"),
    ],
)
def test_an_unclear_reply_is_never_guessed(reply, words):
    with pytest.raises(ValueError, match=words):
        text.read_move(after_roll(0, 0, 0, 1, 1, 2), reply)


def as_player_0(position):
    return MODULES[DICE].from_observation(position.observation())


CLEAR_FORMS = [
    "Answer: M because it is actually safer",
    "Answer: M (I gain 1 or 2 cards)",
    "Answer: M\nThe answer is based on expected value.",
    "Answer: M\nThe answer is based on the next roll.",
    "Answer: The best move is M",
    'Answer: The best move for me is "M".',
    "Answer: M<end_of_turn>",
    "analysisWe might bank.assistantfinalAnswer: M",
    "\\boxed{M} is what I play.",
    '{"answer": "M", "reason": "safe, or safer than a bank"}',
    "[THINK]Answer: pass[/THINK]M",
    "Answer: M (49.9%)",
    "Answer: M\n\n1. Waiting gains nothing.",
    "Banking is bad so the answer is M.",
    "I think that the answer is M, since it is safe.",
]


@pytest.mark.parametrize("form", CLEAR_FORMS)
def test_every_move_is_read_in_a_clear_form(form):
    six_different = after_roll(0, 1, 2, 3, 4, 5, hot_dice=True)
    may_challenge = as_player_0(after_roll(0, 0, 0, 0, 0, 0).play(33))
    has_challenged = may_challenge.copy().play(64).force("success")
    for position in (after_roll(0, 0, 1, 1, 5, 5), six_different, may_challenge, has_challenged, start(TILES).force(3)):
        for move in listed(text.prompt(position)):
            assert position.describe(text.read_move(position, form.replace("M", move))) == move


def test_the_prompts_own_words_for_a_move_are_read():
    position = as_player_0(after_roll(0, 0, 0, 0, 0, 0).play(33))
    assert text.read_move(position, "Answer: roll 6 dice") == 0
    for line in text.prompt(position).splitlines()[-4:-2]:
        assert line.startswith(f"- {position.describe(text.read_move(position, f'Answer: {line}'))} (")


@pytest.mark.parametrize(
    "reply", [{"generated_text": "roll"}, [{"generated_text": "roll"}], {"role": "model"}, b"roll"]
)
def test_a_reply_of_an_unknown_shape_is_an_error_and_not_silence(reply):
    with pytest.raises(TypeError, match="a reply is text"):
        text.reward([reply], moves=[["roll", "bank"]], values=[[0, 1]])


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
