"""Finding the move in a model's reply. All steps take linear time.

The rule: the answer begins at the first move word after the last marker, and ends where a reason begins. Its move
words must fit exactly one legal move. A word of doubt is a move word that fits none.
"""

import itertools
import re
from collections.abc import Mapping, Sequence

from dungeon_envs._api import InputError, InputTypeError, is_list, quoted

from .._contracts.registry import REPLY_WORDS

_THINKING_BEGINS = re.compile(r"<think(?:ing)?>|\[think\]")
_THINKING_ENDS = re.compile(r"</think(?:ing)?>|\[/think\]|assistantfinal")
_MARKER = re.compile(
    r"""answer(?: is)?[ *_`"'”]{0,8}(?:[:：=]|[-–—] )|^[# *_]{0,9}(?:final )?answer[ *_\r]{0,8}$|<answer>|\\boxed""",
    re.MULTILINE,
)
_MARKUP = re.compile(r"\\[a-z]+|<[^<>\s]{1,30}>|```\w*\n")
_SENTENCE_END = re.compile(r'[.!\n]|",')
_REASON = re.compile(r'[.!\n:;(){}"–—]| - |\b(?:because|since|which|as|so|for|with)\b')
_RETRACTION = re.compile(
    r"[.!\n]\W{0,9}(?:\w+\W{1,3})?(?:wait\b|actually|on second|changed my|scratch that|correction)"
)
_WORD = re.compile(r"[^\W_]+|\?")

_DOUBTS = "? or maybe perhaps if unless no not never cannot t but except avoid"  # t as in don't
_FILLERS = _WORD.findall("a again and at choose i ll move my of on the then to will")
_NUMBERS = {word: str(number) for number, word in enumerate(_WORD.findall("zero one two three four five six"))}
_READ_AS = dict.fromkeys(_FILLERS, "") | _NUMBERS | REPLY_WORDS.synonyms


class Unreadable(InputError):
    """A reply names no one legal move."""


def text_of(reply: object) -> str:
    """Return what the model said in a text, a message, a message's part, or a list of those, without its reasoning."""
    if isinstance(reply, str) or reply is None:
        return reply or ""
    if is_list(reply):
        return "\n".join(map(text_of, reply))
    if isinstance(reply, Mapping):
        if reply.get("role") in ("system", "developer", "user", "tool"):
            return ""
        if reply.get("type") in ("reasoning", "thinking", "redacted_thinking"):
            return ""
        if "content" in reply or "text" in reply:
            return text_of(reply.get("content", reply.get("text")))
    raise InputTypeError(f'a reply is text, a message with "content", or a list of messages, not {quoted(reply)}')


def _terms(text: str) -> set[str]:
    """Return the words in the singular, without those that say nothing. A count is joined to its thing: "2 key"."""
    words = [_READ_AS.get(word, word.removesuffix("s")) for word in _WORD.findall(text)]
    terms = set()
    for word, following in itertools.pairwise([*words, ""]):
        if word.isdecimal() and following in REPLY_WORDS.things:
            terms.add(f"{word} {following}")
        elif not (word.isdecimal() and following in REPLY_WORDS.units):
            terms.add(word)
    return terms - {"", *REPLY_WORDS.units}


class _Reader:
    def __init__(self, moves: Sequence[str]) -> None:
        self._moves = [_terms(move.casefold()) for move in moves]
        self._known = _terms(_DOUBTS).union(REPLY_WORDS.verbs, REPLY_WORDS.things, *self._moves)

    def _move_words(self, text: str) -> set[str]:
        return {term for term in _terms(text) if term in self._known or any(map(str.isdecimal, term))}

    def _is_only_a_move(self, text: str) -> bool:
        terms = _terms(text)
        return self._move_words(text) == terms and not all(map(str.isdecimal, terms))

    def after_marker(self, text: str) -> str:
        """A loose "the answer is" is a marker only in the last sentence. A reply that is only a move needs none."""
        last_sentence = _SENTENCE_END.split(text.rstrip('.!*_`"” \t\r\n'))[-1]
        lead_in, _, claim = last_sentence.partition("answer is")
        first_clause = _REASON.split(_MARKUP.sub(" ", claim).lstrip(' "'))[0]
        if not re.search("maybe|perhaps", lead_in) and self._is_only_a_move(first_clause):
            return claim
        *earlier, rest = _MARKER.split(text)
        if not earlier and not self._is_only_a_move(_MARKUP.sub(" ", text)):
            raise Unreadable('the reply has no line with "Answer:" and a move')
        return rest

    def fitting(self, answer: str) -> list[int]:
        """An answer may leave out words. But it names all the things that its move keeps, or none."""
        if not self._move_words(_SENTENCE_END.split(answer)[0]):
            return []
        fits = self._moves
        said: set[str] = set()
        for clause in filter(_terms, _REASON.split(answer)):
            if said and not self._is_only_a_move(clause):
                break
            said |= self._move_words(clause)
            things = said & REPLY_WORDS.things
            fits = [move for move in fits if said <= move and things in (set(), move & REPLY_WORDS.things)]
        if all(map(str.isdecimal, said)):
            return []
        return [self._moves.index(move) for move in ([said] if said in fits else fits)]


def find_move(reply: object, moves: Sequence[str]) -> int:
    """Return the place among `moves` of the one that the reply's last answer names."""
    reader = _Reader(moves)
    text = _THINKING_BEGINS.split(_THINKING_ENDS.split(text_of(reply).casefold())[-1])[0]
    answer = re.sub(r"^[\W_]+", "", _MARKUP.sub(" ", reader.after_marker(text)))
    first_line = quoted(answer.partition("\n")[0].strip())
    if _RETRACTION.search(answer):
        raise Unreadable(f"the reply takes back the answer {first_line}, and has no later one")
    fits = reader.fitting(answer)
    if len(fits) != 1:
        raise Unreadable(f"the answer {first_line} {'fits several' if fits else 'is not one of the'} legal moves")
    return fits[0]
