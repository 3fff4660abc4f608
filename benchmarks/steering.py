"""Measures when predictions are set aside: python -m benchmarks.steering [--accounts N]

Each simulated account publishes the ranker's top stories every day to a synthetic audience, and
learns their reads the next day. Taking the very top is the hardest case for the test, since it
leaves the picks' predictions closest together.
"""

import argparse
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from statistics import fmean, median

from publisher.domain.readings import PostResult
from publisher.domain.stories import StoredItem, Story
from publisher.memory.accuracy import Verdict, judge_predictions
from publisher.memory.prediction import build_examples
from publisher.pipeline.collect import rank_stories
from publisher.readership.comparing import (
    MAX_NEIGHBOUR_DISTANCE,
    ReadsCurve,
    score_against_neighbours,
)
from publisher.storage.predictions import PredictedArticle

DAYS, PICKS = 120, 3
START = datetime(2026, 1, 1, tzinfo=UTC)
SUBJECTS = ("robots", "batteries", "chips", "privacy", "space", "medicine", "games", "farming")
_LETTERS = random.Random(0)
WORDS = ["".join(_LETTERS.choices("abcdefghiklmnoprstuw", k=3 + n % 6)) for n in range(300)]


@dataclass(frozen=True)
class Audience:
    """What moves an audience's reads, besides luck."""

    name: str
    favourite: float = 1  # times the reads, for two subjects of the eight
    leaning: float = 0  # the spread of its liking for each subject, and of half that for each word
    flips: bool = False  # halfway through, its likes become dislikes
    stories: int = 20  # on offer each day


AUDIENCES = (
    Audience("No taste"),
    Audience("Reads two subjects in eight 3× as much", favourite=3),
    Audience("The same, with 60 stories a day to choose from", favourite=3, stories=60),
    Audience("Has a mild liking or dislike for every word", leaning=0.35),
    Audience("Turns against its two subjects halfway", favourite=3, flips=True),
)


@dataclass(frozen=True)
class Day:
    """One day of an account: the verdict that it began with, and how good its picks were."""

    verdict: Verdict
    gain: float  # the logarithm of the picks' appeal over that of all the stories


def simulate(audience: Audience, seed: int, *, gated: bool = True) -> Iterator[Day]:
    """Run one account. Unless `gated`, predictions steer whatever the verdict."""
    chance = random.Random(f"{audience.name} {seed}")
    liking = {each: chance.gauss(0, audience.leaning / 2) for each in WORDS}
    for place, subject in enumerate(SUBJECTS):
        liking[subject] = chance.gauss(math.log(audience.favourite) * (place < 2), audience.leaning)
    results: list[PostResult] = []
    curves: list[ReadsCurve] = []
    predicted: dict[int, PredictedArticle] = {}
    steered = True
    for day in range(DAYS):
        now, sign = START + timedelta(days=day), -1 if audience.flips and 2 * day >= DAYS else 1
        stories = [_make_story(number, now, chance) for number in range(audience.stories)]
        appeal = [sign * sum(map(liking.__getitem__, each.title.split())) for each in stories]
        known = [
            replace(predicted[each.id], actual=math.exp(each.score))
            for each in results
            if each.id in predicted and each.score is not None
        ]
        accuracy = judge_predictions(known, steered=steered)
        steered = accuracy.steers
        examples = build_examples(reversed(results), {}, now.date())
        picks, forecast = rank_stories(stories, examples, now, PICKS, steer=steered or not gated)
        for story in picks:
            luck = chance.lognormvariate(0, 0.6) * (20 if chance.random() < 0.02 else 1)
            reads, number = round(1000 * math.exp(appeal[story.id]) * luck), len(results)
            results.append(PostResult(number, None, "", story.title, now.date(), reads, None, None))
            curves.append(ReadsCurve.from_totals(now.date(), {now.date() + timedelta(1): reads}))
            if story.id in forecast.outlooks:
                times = forecast.outlooks[story.id].times
                predicted[number] = PredictedArticle(number, "", None, times, 1, forecast.spread)
        for at in range(max(len(results) - PICKS - MAX_NEIGHBOUR_DISTANCE, 0), len(results)):
            results[at] = replace(results[at], score=score_against_neighbours(curves, at))
        yield Day(accuracy.verdict, fmean(appeal[each.id] for each in picks) - fmean(appeal))


def _make_story(number: int, now: datetime, chance: random.Random) -> Story:
    """Make a story of the last day, with one subject among a few other words."""
    words = [chance.choice(SUBJECTS), *chance.sample(WORDS, chance.randint(3, 7))]
    title, source = " ".join(chance.sample(words, len(words))), f"source {chance.randrange(6)}"
    at = now - timedelta(days=chance.random())
    return Story((StoredItem(number, source, source, str(number), title, "", None, at, at),))


def summarize(accounts: Sequence[Sequence[Day]]) -> str:
    """Say how many accounts set predictions aside, how soon, for how long, and how often."""
    aside = [[day.verdict is Verdict.SET_ASIDE for day in days] for days in accounts]
    first = [PICKS * each.index(True) for each in aside if any(each)]
    stops = [sum(now and not before for before, now in pairwise(each)) for each in aside]
    praised = sum(any(day.verdict is Verdict.HELPS for day in days) for days in accounts)
    back = sum(any(before and not now for before, now in pairwise(each)) for each in aside)
    return (
        f"set aside in {len(first)} of {len(accounts)}, "
        f"at a median of {median(first or [math.nan]):.0f} articles, "
        f"for {fmean(map(fmean, aside)):.0%} of all days; back in {back}; "
        f"set aside twice in {sum(each > 1 for each in stops)}; ever said to work in {praised}"
    )


def measure_lift(accounts: Sequence[Sequence[Day]]) -> float:
    """Return the picks' appeal over that of all the stories, as a geometric mean."""
    return math.exp(fmean(day.gain for days in accounts for day in days))


def main() -> None:
    """Simulate accounts with each audience, and print what became of their predictions."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accounts", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=7000)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.accounts)
    for audience in AUDIENCES:
        gated = [list(simulate(audience, seed)) for seed in seeds]
        # An account that never set them aside would run the same again.
        always = [
            list(simulate(audience, seed, gated=False))
            if any(day.verdict is Verdict.SET_ASIDE for day in days)
            else days
            for seed, days in zip(seeds, gated, strict=True)
        ]
        lifts = f"lift {measure_lift(gated):.2f}, or {measure_lift(always):.2f} if always steering"
        print(f"{audience.name}: {summarize(gated)}; {lifts}", flush=True)


if __name__ == "__main__":
    main()
