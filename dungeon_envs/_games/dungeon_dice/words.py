"""Dungeon Dice in words: positions and actions."""

from collections.abc import Sequence
from typing import Any

from .state import ALL_TOOLS, BANK, CHALLENGE, SYMBOLS, TOOLS

View = dict[str, Any]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun.removesuffix('s')}{'' if number == 1 else 's'}"


def dice_words(counts: Sequence[int]) -> str:
    return ", ".join(counted(count, name) for name, count in zip(SYMBOLS, counts, strict=True) if count) or "empty"


def challenge_target(view: View, action: int) -> int:
    return int(view["to_move"] + action - CHALLENGE + 1) % len(view["cards"])


def action_words(view: View, action: int) -> str:
    if action >= CHALLENGE:
        target = challenge_target(view, action)
        return "challenge again" if view["challenged"] is not None else f"challenge player {target}"
    then = "bank" if action >= BANK else "roll"
    if view["roll"] is None:
        return then
    tools = [counted(view["roll"][tool], SYMBOLS[tool]) for tool in range(TOOLS) if action >> tool & 1]
    kept = " and ".join(tools) or "no tools"
    if action & ALL_TOOLS == ALL_TOOLS:
        kept = "all six"
    return f"keep {kept}, {then}"


def position_words(view: View) -> str:
    """One line on a decision, as the player to move sees it."""
    mine = view["cards"][view["to_move"]]
    others = [str(cards) for seat, cards in enumerate(view["cards"]) if seat != view["to_move"]]
    parts = [counted(mine, "card") + (f" against {', '.join(others)}" if others else "")]
    if view["at_stake"]:
        parts.append(f"{view['at_stake']} at stake")
    if view["roll"] is None:
        parts.append("start of the turn" if view["challenged"] is None else "challenge won")
    else:
        parts += [f"wall {dice_words(view['wall'])}", f"rolled {dice_words(view['roll'])}"]
    return "; ".join(parts)


def headline(view: View) -> str:
    if view["winner"] is not None:
        return f"Player {view['winner']} escapes in turn {view['turns']}"
    if view["over"]:
        return f"No escape after {counted(view['turns'], 'turn')}"
    return f"Turn {view['turns']}: player {view['to_move']} to move"


def position_text(view: View) -> str:
    goal = view["goal"]
    width = min(view["goal"], 40)
    lines = [headline(view)]
    for seat, cards in enumerate(view["cards"]):
        path = ("#" * (min(cards, goal) * width // goal)).ljust(width, ".")
        marker = ">" if seat == view["to_move"] and not view["over"] else " "
        challenged = " (challenged)" if seat == view["challenged"] else ""
        lines.append(f"{marker} player {seat} [{path}] {cards}/{goal}{challenged}")
    if view["roll"] is not None or any(view["wall"]):
        lines.append(f"  wall:     {dice_words(view['wall'])}")
    if view["roll"] is not None:
        lines.append(f"  pit:      {dice_words(view['roll'])}")
    if view["roll"] is not None or any(view["wall"]) or view["at_stake"]:
        lines.append(f"  at stake: {counted(view['at_stake'], 'card')}")
    return "\n".join(lines)
