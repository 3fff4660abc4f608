"""What was meant by a name in another case, or misspelt."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches


def spelt_as_in(typed: str, names: Collection[str]) -> str | None:
    """Return the name that equals `typed`, exactly or else ignoring case, or None."""
    if typed in names:
        return typed
    return next((name for name in names if name.lower() == typed.lower()), None)


def did_you_mean(
    typed: str, known: Iterable[str], otherwise: str | None = None, likeness: float = 0.7
) -> str:
    """Return a sentence that suggests the closest known name; else `otherwise`, or all of them."""
    names = {name.lower(): name for name in known}
    if close := get_close_matches(typed.lower(), names, n=1, cutoff=likeness):
        return f"Did you mean {names[close[0]]}?"
    return otherwise or f"Choose from: {', '.join(names.values())}."
