"""Advice for a name that was misspelt."""

from collections.abc import Iterable
from difflib import get_close_matches


def did_you_mean(
    typed: str, known: Iterable[str], otherwise: str | None = None, likeness: float = 0.7
) -> str:
    names = {name.lower(): name for name in known}
    if close := get_close_matches(typed.lower(), names, n=1, cutoff=likeness):
        return f"Did you mean {names[close[0]]}?"
    return otherwise or f"Choose from: {', '.join(names.values())}."
