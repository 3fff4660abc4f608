"""Picks the source's figure that a wrong one was meant to be, if that is more than a guess."""

from collections.abc import Sequence
from itertools import islice

from publisher.checks.numbers.amounts import Amount
from publisher.checks.numbers.dates import DateOrTime
from publisher.checks.numbers.rivals import Claim, RivalFinder, could_be_confused
from publisher.checks.numbers.source_figures import (
    MAX_CANDIDATES,
    AmountMention,
    Mention,
    SourceFigures,
    to_base_units,
)
from publisher.domain.diff import Matcher

_MIN_LIKENESS = 0.05
_LIKENESS_WEIGHT = 2  # against the weights of `rivals`
_MIN_FIT = 1  # a citation, a figure in common, or more than one word


def find_nearest(claim: Claim, figures: SourceFigures, rivals: RivalFinder) -> Mention | None:
    """Return a figure of the claim's kind and size, from a sentence about the same thing."""
    if isinstance(claim, Amount) and (versions := figures.versions.get(claim.name)):
        return rivals.find_rival(claim) or max(
            (mentions[0] for mentions in islice(versions.values(), MAX_CANDIDATES)),
            key=lambda each: Matcher(claim.label, each.amount.label).ratio(),
        )
    anywhere: Sequence[Mention]
    if isinstance(claim, DateOrTime):
        anywhere = list(islice(figures.dates.values(), MAX_CANDIDATES))
    else:
        anywhere = figures.find_nearby_amounts(claim)[: 3 * MAX_CANDIDATES]
    alike = [each for each in anywhere if each.words and could_be_confused(claim, each)]
    fits = rivals.score_fits(claim, [*rivals.list_rivals(claim), *alike])
    # Where there is one figure of the kind, a word in common is enough, or another language.
    if len(alike) == 1 and (fits[alike[0]] or rivals.is_foreign(alike[0])):
        fits[alike[0]] += _MIN_FIT
    scores = {
        each: fit + _LIKENESS_WEIGHT * likeness
        for each, fit in fits.items()
        if fit >= _MIN_FIT and (likeness := measure_likeness(claim, each)) >= _MIN_LIKENESS
    }
    return max(scores, key=scores.__getitem__, default=None)


def measure_likeness(claim: Claim, mention: Mention) -> float:
    """Score from 0 to 1 how easily a figure of the claim's kind could be miswritten as it."""
    if not (isinstance(claim, Amount) and isinstance(mention, AmountMention)):
        return 1
    claimed, known = claim.readings[0], mention.amount.readings[0]
    # The same digits at another scale are a common slip in translation.
    same_digits = f"{claimed.value:e}".split("e")[0] == f"{known.value:e}".split("e")[0]
    return max(compare_sizes(to_base_units(claimed), to_base_units(known)), same_digits / 2)


def compare_sizes(one: float, other: float) -> float:
    """Return the smaller of two sizes as a share of the larger."""
    low, high = sorted((abs(one), abs(other)))
    return low / high if high else 1
