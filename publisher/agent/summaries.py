"""Shortens tool results by quoting from them, so that a summary cannot invent a fact."""

import re

from publisher.domain.text import shorten

_MARK = "[Shortened to its labels and key facts. Repeat the call once if you need it whole.]"
_LABEL = re.compile(r"\s*(\[[\w.]{1,20}\])?\s*(.*)", re.DOTALL)
_TAG = re.compile(r"</?\w+>")
_SENTENCE_END = re.compile(r"(?<=[。！？；])(?![”」])|(?<=[.!?;])\s+")
_CLAUSE_END = re.compile(r"[，。！？；]|[,.!?;]\s+")
_FIGURE = re.compile(r"\d|百分之|[一二两三四五六七八九十][十百千万亿成倍]")
_OPENING_CHARACTERS = 60


def summarize_result(result: str, *, terse: bool) -> str:
    """Shorten a tool result to each line's label, opening and sentences that hold a figure.

    A `terse` one keeps only the label and the clauses that hold a figure.
    """
    lines = (_summarize_line(line, terse) for line in result.splitlines())
    return "\n".join([_MARK, *filter(None, lines)])


def _summarize_line(line: str, terse: bool) -> str:
    """Shorten one line of a tool result to its label, opening and figures."""
    found = _LABEL.fullmatch(line)
    if not found or _TAG.fullmatch(line):  # Tags mark where untrusted text begins and ends.
        return line
    pieces = (_CLAUSE_END if terse else _SENTENCE_END).split(found[2])
    kept = [piece for piece in pieces if _FIGURE.search(piece)]
    if not terse and not _FIGURE.search(pieces[0]):
        kept.insert(0, shorten(pieces[0], _OPENING_CHARACTERS))
    return f"{found[1] or ''} {' … '.join(kept)}".strip()
