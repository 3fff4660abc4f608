"""Judges the predictions made before publication by the reads that followed.

It is a sequential test, so it may be looked at daily: each article adds its log-likelihood ratio
of "predictions and reads go together" to "they are unrelated". benchmarks/steering.py measures it.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import ceil, log, sqrt
from statistics import NormalDist, fmean, median

from publisher.i18n import join, msg
from publisher.storage.predictions import PredictedArticle
from publisher.storage.store import Store

MIN_ARTICLES, MAX_ARTICLES = 30, 300
_USEFUL_CORRELATION = 0.2  # what a useful predictor would reach, if stories were picked at random
_CLEAR_EVIDENCE = 2  # either way; the gap between the two keeps the verdict from flapping
_MAX_EVIDENCE = 3  # either way, so that a long record does not hide a change
_RANGE_ARTICLES = MIN_ARTICLES

SET_ASIDE = msg(
    "Predictions of reads have lately done no better than chance here, so they play no part in "
    "choosing stories."
)


class Verdict(StrEnum):
    """What the reads say of the predictions. Under any but `SET_ASIDE`, those steer the ranking."""

    TOO_FEW = "too_few"
    UNCLEAR = "unclear"
    HELPS = "helps"
    SET_ASIDE = "set_aside"


@dataclass(frozen=True)
class Half:
    """The half of the articles with the higher predictions, or the lower."""

    articles: int
    times_usual: float  # the median, which one runaway hit does not move


@dataclass(frozen=True)
class Accuracy:
    """How a workflow's predictions compare with the reads that followed."""

    verdict: Verdict
    articles: Sequence[PredictedArticle]  # the oldest first
    needed: int | None = None  # more articles, until there is a verdict; rough if it is unclear
    favoured: Half | None = None
    others: Half | None = None

    @property
    def steers(self) -> bool:
        """Whether predictions count in the ranking, and are shown to the topic agent."""
        return self.verdict is not Verdict.SET_ASIDE

    @property
    def ratio(self) -> float | None:
        """The favoured half's reads over the other half's, or None with too few articles."""
        if not (self.favoured and self.others):
            return None
        return self.favoured.times_usual / self.others.times_usual

    def describe(self) -> str:
        """Say how the predictions have done, and whether they steer the choice of stories."""
        count = len(self.articles)
        if self.ratio is None:
            return msg(
                "There are too few articles to tell whether predictions of reads work here. It "
                "takes {least} with a prediction and reads to compare: {count} so far, {needed} "
                "to go.",
                least=MIN_ARTICLES,
                count=count,
                needed=self.needed,
            )
        halves = msg(
            "Of the last {count} articles, the half that they favoured had {ratio:.1f}× the reads "
            "of the other half.",
            count=count,
            ratio=self.ratio,
        )
        if self.verdict is Verdict.HELPS:
            return msg("Predictions of reads work here, and help to choose stories.") + " " + halves
        if self.verdict is Verdict.SET_ASIDE:
            later = msg(
                "They are still made and checked, and will count again once they prove right."
            )
            return join(" ", [SET_ASIDE, halves, later])
        unclear = msg("It is not yet clear whether predictions of reads work here.")
        meanwhile = msg(
            "Roughly {count} more articles should settle it. Until then, predictions help to "
            "choose stories.",
            count=self.needed,
        )
        return join(" ", [unclear, halves, meanwhile])


def load_accuracy(store: Store, workflow: str) -> Accuracy:
    """Judge the predictions for a workflow's latest articles by the reads that they have now."""
    articles = store.predictions.list_with_reads(workflow, MAX_ARTICLES)
    steered = store.predictions.has_steered_last_pick(workflow, MAX_ARTICLES)
    return judge_predictions(articles, steered=steered)


def judge_predictions(articles: Sequence[PredictedArticle], *, steered: bool) -> Accuracy:
    """Judge the predictions for these articles, which come oldest first.

    `steered` is whether predictions steered the last pick. That stands until the evidence is
    clearly against it, as reads go on growing and could carry the evidence back over one line.
    """
    articles = articles[-MAX_ARTICLES:]
    if len(articles) < MIN_ARTICLES:
        return Accuracy(Verdict.TOO_FEW, articles, MIN_ARTICLES - len(articles))
    evidence, halves = _weigh_evidence(articles), _split_in_halves(articles)
    if evidence >= _CLEAR_EVIDENCE:
        return Accuracy(Verdict.HELPS, articles, None, *halves)
    if evidence <= -_CLEAR_EVIDENCE or not steered:
        return Accuracy(Verdict.SET_ASIDE, articles, None, *halves)
    # The mean time that a random walk takes to reach either line.
    step = _USEFUL_CORRELATION * max(_measure_ranges(articles)[-1], 0.5)
    needed = (_CLEAR_EVIDENCE**2 - evidence**2) / step**2
    return Accuracy(Verdict.UNCLEAR, articles, 10 * ceil(needed / 10), *halves)


def _weigh_evidence(articles: Sequence[PredictedArticle]) -> float:
    """Sum each article's evidence that predictions and reads go together, within the limits."""
    predicted = _rank_normally([each.predicted for each in articles])
    actual = _rank_normally([each.actual for each in articles])
    evidence = 0.0
    for one, other, share in zip(predicted, actual, _measure_ranges(articles), strict=True):
        expected = _USEFUL_CORRELATION * share * one
        evidence += expected * other - expected**2 / 2
        evidence = max(-_MAX_EVIDENCE, min(evidence, _MAX_EVIDENCE))
    return evidence


def _measure_ranges(articles: Sequence[PredictedArticle]) -> list[float]:
    """Return for each article how much the picks around it differ in prediction, from 0 to 1.

    At 1 they differ as much as all the stories did. A good predictor has only its favourites
    written, and cannot be expected to tell those apart, so less is asked of it then.
    """
    shares: list[float] = []
    for start in range(0, len(articles), _RANGE_ARTICLES):
        end = min(start + _RANGE_ARTICLES, len(articles))
        near = articles[end - _RANGE_ARTICLES : end]
        scores = [log(each.predicted) for each in near]
        mean, offered = fmean(scores), fmean([each.spread for each in near])
        picked = sqrt(fmean([(score - mean) ** 2 for score in scores]))
        shares += [picked / offered if picked < offered else 1] * (end - start)
    return shares


def _rank_normally(values: Sequence[float]) -> list[float]:
    """Replace each value with the normal quantile of its rank. Equal values share one."""
    ordered, quantile = sorted(values), NormalDist().inv_cdf
    places = (bisect_left(ordered, each) + bisect_right(ordered, each) for each in values)
    return [quantile(place / (2 * len(values))) for place in places]


def _split_in_halves(articles: Sequence[PredictedArticle]) -> tuple[Half, Half]:
    """Return the half with the higher predictions, and the rest."""
    actual = [each.actual for each in sorted(articles, key=lambda each: -each.predicted)]
    favoured, others = actual[: len(actual) // 2], actual[len(actual) // 2 :]
    return Half(len(favoured), median(favoured)), Half(len(others), median(others))
