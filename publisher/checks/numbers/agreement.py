"""Decides whether an amount in an article is an honest way to state one in a source."""

import re
from math import isclose

from publisher.checks.numbers.amounts import Amount, Interpretation
from publisher.checks.numbers.dates import Fields
from publisher.checks.numbers.units import count_different_things

_DIRECTION = {"over": 1, "under": -1, "nearly": -1}


def in_base_units(reading: Interpretation) -> float:
    """Return the value converted to its measure's base unit, such as metres or seconds."""
    unit = reading.unit
    return reading.value * unit.size + unit.zero if unit else reading.value


def measure_of(reading: Interpretation) -> str:
    """Return what the unit measures, such as "length" or "dollar"; "" if there is no unit."""
    return reading.unit.measure if reading.unit else ""


def year_in(amount: Amount) -> Fields | None:
    """Return the amount as date fields if it could be a year, such as a bare 2024; else None."""
    if re.fullmatch(r"(?:1[5-9]|2[01])\d\d", amount.label) and not amount.readings[0].unit:
        return frozenset({("year", int(amount.label))})
    return None


def honest_range(claim: Amount, reading: Interpretation) -> tuple[float, float]:
    """Return the lowest and highest true values, in base units, that a claim could stand for.

    It allows for rounding, and for a hedge such as "about" or "over".
    """
    value, step = reading.value, reading.step
    if claim.hedge == "several":
        low, high = step, value
    else:
        # A hedged 25 or 150 was rounded to the nearest 5 or 50.
        wide = step * 5 if value > 10 * step and round(value / step) % 5 == 0 else step
        rounding = min(step / 2, value * 0.05)
        about = max(min(step / 2, value * 0.15), min(wide / 2, value * 0.06), value * 0.02)
        below, above = {
            "": (rounding, rounding),
            "about": (about, about),
            "nearly": (max(min(wide * 0.999, value * 0.15), value * 0.02), 0),
            "over": (0, min(wide, value * (0.5 if value > step else 1)) * 0.999),
            "under": (min(wide, value * 0.5) * 0.999, 0),
        }[claim.hedge]
        low, high = value - below, value + above
    low, high = (in_base_units(Interpretation(each, step, reading.unit)) for each in (low, high))
    return low - abs(low) * 1e-12, high + abs(high) * 1e-12


def fits(claim: Amount, said: Interpretation, source: Amount, known: Interpretation) -> bool:
    """Return whether a source's amount supports a claim, given their nouns, hedges and rounding.

    The two readings must be of one measure, with the source's in the claim's acceptable range.
    """
    if count_different_things(claim.noun, source.noun):
        return False
    if source.idiom and not (known.unit or source.noun):
        return False  # The 万 of 包罗万象 counts nothing.
    if source.hedge == "several":
        return claim.hedge == "several"
    if isclose(in_base_units(said), in_base_units(known)):
        opposed = _DIRECTION.get(claim.hedge, 0) * _DIRECTION.get(source.hedge, 0) < 0
        return not opposed and not (
            source.name and claim.noun and _is_version_not_count(source, claim)
        )
    # Versions, years and scores are not rounded, and a rounded figure gains no digits.
    if year_in(source) and not (source.noun and source.noun == claim.noun):
        return False
    rounds = said.unit or claim.hedge or claim.noun or said.value >= 10_000
    return bool(rounds) and not source.name and (said.step >= known.step or said.unit != known.unit)


def lends_figure(
    claim: Amount, said: Interpretation, source: Amount, known: Interpretation
) -> bool:
    """Return whether equal figures still agree although only one of them has a unit.

    A unit is often left out, as in a table cell or after "aged".
    """
    if said.unit and known.unit:
        return False
    measure = measure_of(said) or measure_of(known)
    if measure == "rank":
        return True
    if said.unit:
        return not (source.noun or source.name or source.idiom or source.casual)
    return not claim.noun and measure != "percent"


def _is_version_not_count(source: Amount, claim: Amount) -> bool:
    """Given a named figure in the source, return whether the claim counts something else."""
    return not claim.name and source.noun != claim.noun
