"""Metrics in words, for tables, progress lines and plots."""

from collections.abc import Mapping, Sequence

AXES = {"score": "points", "turns": "turns to escape", "win_rate": "win rate", "rating": "rating"}
_DIGITS = {"score": 2, "turns": 3, "win_rate": 4, "rating": 0}


def number_words(metric: str, value: float | None) -> str:
    return "-" if value is None else f"{value:.{_DIGITS[metric]}f}"


def interval_words(metric: str, interval: Sequence[float | None]) -> str:
    return "-" if None in interval else " to ".join(number_words(metric, bound) for bound in interval)


def settings_words(settings: Mapping[str, object]) -> str:
    return ", ".join(f"{key}={value}" for key, value in settings.items()) or "as configured"


def result_words(metric: str, mean: float | None) -> str:
    if mean is None:
        return "may never escape"
    return f"win rate {mean:.4f}" if metric == "win_rate" else f"{number_words(metric, mean)} {AXES[metric]}"
