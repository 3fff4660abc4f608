"""Joins two people's changes to one article, where they touched different parts of it."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

from publisher.domain.diff import ONCE_AN_ARTICLE, Matcher
from publisher.domain.posts import Content

_Change = tuple[int, int, tuple[str, ...]]  # the lines from, up to, and what replaces them


def merged(base: Content, ours: Content, theirs: Content) -> Content | None:
    """Merge two edits of an article's content three ways, or return None if they conflict.

    They conflict if both changed the same field, or the same line of the body, in different ways.
    """
    changes: dict[str, Any] = {}
    for name, own in vars(ours).items():
        before, other = getattr(base, name), getattr(theirs, name)
        if own in (before, other):
            continue
        if other == before:
            changes[name] = own
        elif name == "markdown" and (body := _merge_lines(before, own, other)) is not None:
            changes[name] = body
        else:
            return None
    return replace(theirs, **changes)


def _merge_lines(base: str, ours: str, theirs: str) -> str | None:
    """Merge two edits of a text line by line, or return None if they overlap."""
    lines = base.rstrip("\n").split("\n")
    changes = sorted(_line_changes(lines, ours) | _line_changes(lines, theirs))
    if any(later[0] < first[1] or later[0] == first[0] for first, later in pairwise(changes)):
        return None
    for start, end, new in reversed(changes):
        lines[start:end] = new
    return "\n".join(lines) + "\n"


def _line_changes(lines: list[str], text: str) -> set[_Change]:
    """Return the edits that turn `lines` into `text`, each a range and its replacement."""
    new = text.rstrip("\n").split("\n")
    steps = Matcher(lines, new, autojunk=len(lines) > 1000, spare=ONCE_AN_ARTICLE).get_opcodes()
    return {(a, b, tuple(new[c:d])) for kind, a, b, c, d in steps if kind != "equal"}
