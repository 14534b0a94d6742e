"""Finding the move in a model's reply, from nothing but the words of the legal moves. All steps take linear time."""

import itertools
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dungeon_envs._api import InputError, InputTypeError, shown

from .._contracts.registry import REPLY_WORDS

_DRESS = r"""[ \t*_`"'”’]{0,8}"""  # Markdown and quotes
_MARKER = re.compile(
    rf"(?<![a-z])(?<!this )(?<!that )answer{_DRESS}(?:is\b{_DRESS}:?|[:：=]|[-–—] )"  # within a line
    rf"|^#{{0,6}}{_DRESS}(?:final )?answer{_DRESS}\r?$"  # as a heading
    r"|<answer>|\\boxed ?\{",
    re.IGNORECASE | re.MULTILINE,
)
_MARKUP = re.compile(r"\\[a-zA-Z]+|</?[a-z]{1,12}>|<\|\w{1,20}\|>|[*_`]")
_LINE = re.compile(r"\w[^\n]*")
_END_OF_MOVE = re.compile(r"[:(;.!–—]| - |\b(?:because|since|which|as|so)\b")
_SECOND_THOUGHTS = r"wait|actually|on second thoughts?|changed? my mind|scratch that|correction"
_RETRACTION, _DOUBT = (
    re.compile(rf"\b(?:{_SECOND_THOUGHTS})\b", re.IGNORECASE),
    re.compile(r"\b(?:or|maybe|perhaps|unless)\b|\?"),
)
_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six")
_FILLERS = (
    "a",
    "again",
    "and",
    "at",
    "choose",
    "i",
    "ll",
    "move",
    "my",
    "of",
    "on",
    "the",
    "then",
    "to",
    "will",
    "with",
)
_READ_AS = {word: str(number) for number, word in enumerate(_NUMBERS)} | dict.fromkeys(_FILLERS, "") | REPLY_WORDS
_MOST_WORDS, _MOST_CLAUSES = 40, 20


class Unreadable(InputError):
    """A reply names no one legal move."""


def text_of(reply: object) -> str:
    """A reply may also be a message, a list of messages, or a message's list of parts. No content is an empty reply."""
    if isinstance(reply, str) or reply is None:
        return reply or ""
    if isinstance(reply, Mapping):
        return text_of(reply.get("content", reply.get("text"))) if reply.get("role", "assistant") == "assistant" else ""
    if isinstance(reply, list | tuple):
        return "\n".join(map(text_of, reply))
    raise InputTypeError(f"a reply is text or a list of messages, not {shown(reply)}")


def _words(text: str) -> list[str]:
    """In the singular, and without those that say nothing. Too long a text is cut short, and then fits no move."""
    found = [match[0] for match in itertools.islice(re.finditer(r"\w+", text), _MOST_WORDS)]
    words = [_READ_AS.get(word, word) for word in found] + ["..."] * (len(found) == _MOST_WORDS)
    return [word.removesuffix("s") or word for word in words if word]


class _Phrase(NamedTuple):
    words: set[str]  # without the counts
    counts: set[tuple[str, str]]  # such as ("2", "key")
    ends: set[str]  # its first and last word, which say what kind of move it is


class _Matcher:
    """An answer may leave out words, as long as one move is left. But it names all that a move counts, or nothing."""

    def __init__(self, moves: Sequence[str]) -> None:
        words = [_words(move.casefold()) for move in moves]
        self._counted = {noun for each in words for count, noun in itertools.pairwise(each) if count.isdecimal()}
        self._moves = list(map(self._phrase, words))

    def _phrase(self, words: list[str]) -> _Phrase:
        pairs = list(itertools.pairwise([*words, ""]))
        counts = {(word, noun) for word, noun in pairs if word.isdecimal() and noun in self._counted}
        ends = {word for word in words[:1] + words[-1:] if not word.isdecimal()}
        return _Phrase({word for word, after in pairs if (word, after) not in counts}, counts, ends)

    def fitting(self, text: str) -> list[int]:
        said = self._phrase(_words(text))
        things = said.words & self._counted
        fits = [
            number
            for number, move in enumerate(self._moves)
            if said.words <= move.words
            and said.counts <= move.counts
            and said.words & move.ends
            and things in (set(), move.words & self._counted)
        ]
        return [number for number in fits if self._moves[number].words == said.words] or fits


def _plain(text: str) -> str:
    return _MARKUP.sub(" ", text).casefold()


def _named(matcher: _Matcher, line: str, later: str) -> int:
    """`line` begins with the move, and may go on with a reason. `later` is the rest of the reply."""
    end, fits = _END_OF_MOVE.search(line), matcher.fitting(line)
    clauses = [match[0] for match in itertools.islice(_LINE.finditer(later), 1)]
    if not fits and end:
        fits = matcher.fitting(line[: end.start()])
        clauses += re.split(r"[,.;:()!–—]", line[end.start() :], maxsplit=_MOST_CLAUSES)
    answer = shown(line.strip())
    if _DOUBT.search(line) or len(fits) > 1:
        raise Unreadable(f"the answer {answer} does not settle on one move")
    if not fits:
        raise Unreadable(f"the answer {answer} is not one of the legal moves")
    others = [found for found in map(matcher.fitting, clauses) if found and fits[0] not in found]
    if others or _RETRACTION.search(line) or _RETRACTION.search(later):
        raise Unreadable(f"the reply goes on to another choice after the answer {answer}, and has no last answer")
    return fits[0]


def find_move(reply: object, moves: Sequence[str]) -> int:
    """The place among `moves` of the one that the reply's last answer names. A reply that is only a move counts too."""
    text, matcher = text_of(reply).rpartition("</think>")[2].partition("<think>")[0], _Matcher(moves)
    ends = [match.end() for match in _MARKER.finditer(text)]
    if not ends:
        if len(fits := matcher.fitting(_plain(text))) == 1 and "?" not in text:
            return fits[0]
        raise Unreadable('the reply has no line with "Answer:" and a move')
    rest = _plain(re.sub(r"```\w*\n", "\n", text[ends[-1] :]))
    if not (line := _LINE.search(rest)):
        raise Unreadable("the reply's last answer is empty")
    return _named(matcher, line[0], rest[line.end() :])
