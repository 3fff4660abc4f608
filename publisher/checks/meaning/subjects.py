"""Finds a figure that a sentence says of one thing, and its source of another."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from publisher.checks.meaning.claim import Claim, Difference
from publisher.checks.statements import (
    Statement,
    are_near,
    find_figures,
    find_shared,
    find_terms,
    is_figure,
    split_clauses,
    weigh,
)
from publisher.i18n import msg

_MAX_FIGURES = 12  # in one sentence
_MAX_CACHED = 1024
_RESPECTIVELY = re.compile("分别|依次|respectively")
_RESOLUTION = re.compile(r"\d{3,4}p|[248]K")
_ITEM_END = re.compile("[、和与及]")


@dataclass(frozen=True)
class _Measurement:
    """A figure, and the words that say what it measures."""

    shown: str
    term: str
    measure: str
    near: frozenset[str]  # the terms of its own clause
    wide: frozenset[str]  # with those of its sentence that belong to no figure like it


def find_misplaced_figure(claim: Claim) -> Iterator[Difference]:
    """Find each figure whose clause is like that of another figure in the source, not its own."""
    known = [(x, each) for each in claim.statements for x in _list_measurements(each.text)]
    claimed = _list_measurements(claim.text)
    for figure in claimed:
        same = [each for each, _ in known if each.term == figure.term]
        for rival, statement in known if same else ():
            if rival.measure != figure.measure or are_near(rival.term, figure.term):
                continue
            given = [each for each in claimed if are_near(each.term, rival.term)]
            if not given and _follows_own_statement(claim, figure, statement):
                continue
            is_translated = statement.language != claim.language
            if all(
                _is_exchanged(figure, given, own, rival)
                if given
                else _is_taken(figure, own, rival, is_translated=is_translated)
                for own in same
            ):
                reason = msg(
                    "The source seems to say {figure} of something else, and {other} of this.",
                    figure=figure.shown,
                    other=rival.shown,
                )
                yield Difference(reason, figure.shown, statement)


def _follows_own_statement(claim: Claim, figure: _Measurement, rival: Statement) -> bool:
    """Tell whether a sentence is far more like a statement with its figure than like a rival's."""
    holders = [each for each in claim.statements if figure.term in each.terms]
    rivals, *own = (
        weigh(find_shared(claim.text, each.text) - {figure.term}) for each in (rival, *holders)
    )
    return max(own, default=0) >= 2 * rivals + 2


def _weigh_words(
    figure: _Measurement, own: _Measurement, rival: _Measurement
) -> tuple[float, float]:
    """Weigh the words of a figure that fit only its place in the source, and only a rival's."""
    return weigh((figure.near & own.near) - rival.near), weigh(
        (figure.near & rival.near) - own.wide
    )


def _is_exchanged(
    figure: _Measurement, given: list[_Measurement], own: _Measurement, rival: _Measurement
) -> bool:
    """Tell whether a sentence has two figures, each with the words of the other."""
    right, wrong = _weigh_words(figure, own, rival)
    others = (_weigh_words(each, rival, own) for each in given if each.near != figure.near)
    scores = [bool(wrong and bad) and wrong + bad > right + good for good, bad in others]
    return bool(scores) and all(scores)


def _is_taken(
    figure: _Measurement, own: _Measurement, rival: _Measurement, *, is_translated: bool
) -> bool:
    """Tell whether a figure has the words of a rival that the sentence leaves out, not its own."""
    right, wrong = _weigh_words(figure, own, rival)
    if not own.near - rival.near or (is_translated and wrong < 3):
        return False
    is_exact = rival.near - own.wide <= figure.near
    return wrong >= (0.5 if is_exact else 1 if figure.measure else 2) and wrong > 4 * right


@lru_cache(maxsize=_MAX_CACHED)
def _list_measurements(text: str) -> tuple[_Measurement, ...]:
    """List a sentence's figures, each with the words that belong to it."""
    found: list[tuple[str, str, str, frozenset[str]]] = []
    clauses = split_clauses(text)
    for index, clause in enumerate(clauses):
        figures = find_figures(clause)[:_MAX_FIGURES]
        if _RESPECTIVELY.search(text) and (len(figures) > 1 or text.isascii()):
            parts = _split_list("，".join(clauses[max(0, index - 1) : index + 1]), len(figures))
        elif "、" in clause and len(figures) == clause.count("、") + 1:
            parts = clause.split("、")
        else:
            cuts = [0, *(each.end for each in figures[:-1]), len(clause)]
            parts = [clause[start:end] for start, end in pairwise(cuts)]
        found += [
            (clause[each.start : each.end].strip(), each.term, each.measure, _find_words(part))
            for each, part in zip(figures, parts, strict=False)
            if not _RESOLUTION.match(clause, each.start)
        ]
    free = _find_words("，".join(each for each in clauses if not find_figures(each)))
    if _RESPECTIVELY.search(text):
        free = free.difference(*(near for *_, near in found))
    found = found[:_MAX_FIGURES]
    return tuple(
        _Measurement(
            shown, term, measure, near, free.union(near, *(x[3] for x in found if x[2] != measure))
        )
        for shown, term, measure, near in found
    )


def _split_list(text: str, count: int) -> list[str]:
    """Return the `count` items that figures are given for "respectively", or none if unclear."""
    for clause in reversed(_RESPECTIVELY.split(text)[0].split("，")):
        items = _ITEM_END.split(clause.partition("等")[0])
        if len(items) == count > 1:
            return items
    return []


def _find_words(text: str) -> frozenset[str]:
    """Return the terms around a text's figures, without the figures and their units."""
    for figure in reversed(find_figures(text)):
        text = f"{text[: figure.start]} {text[figure.end :]}"
    return frozenset(term for term in find_terms(text) if not is_figure(term))
