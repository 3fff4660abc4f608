"""Builds the training data for predicting reads, and explains a prediction to the editor.

The model itself is in `prediction_model`, which is slow to import.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from math import exp, sqrt
from operator import attrgetter
from statistics import fmean
from typing import Literal

from publisher.domain.articles import Format, Origin, Topic
from publisher.domain.readings import PostResult
from publisher.domain.text import HAN_CHARACTER, fold, shorten, tokenize
from publisher.i18n import join, msg, plural

MAX_EXAMPLES = 5000
CACHED_TITLES = MAX_EXAMPLES + 1000  # A run may rank three times, and its stories need room too.
HALF_LIFE_DAYS = 270
_MAX_LENGTH = 300


@dataclass(frozen=True)
class StoryTraits:
    """What is known of a story before it is written. Imported history has only a title."""

    title: str
    sources: tuple[str, ...] = ()
    format: Format | None = None

    @property
    def length(self) -> int:
        """Return the title's length in bytes, up to a limit.

        Bytes put a Chinese title near an English one that says as much.
        """
        return min(len(self.title.encode(errors="replace")), _MAX_LENGTH)


@dataclass(frozen=True)
class TrainingExample:
    """One past article as training data: its traits, how it did, and how much it counts."""

    traits: StoryTraits
    score: float  # the logarithm of its reads over the usual
    weight: float  # 1 when new


@dataclass(frozen=True)
class Prediction:
    """The reads expected of one story, and how much to favour it in the ranking."""

    score: float  # the one expected
    promise: float  # how far it stands above the other stories, in standard deviations of scores


def build_examples(
    results: Iterable[PostResult], topics: Mapping[int, Topic], today: date
) -> list[TrainingExample]:
    """Turn readership results into at most `MAX_EXAMPLES` examples, weighted by recency.

    An article counts once, however many destinations it went to.
    """
    by_article: defaultdict[object, list[PostResult]] = defaultdict(list)
    for result in results:
        if result.score is not None:
            by_article[result.article_id or (result.title, result.published)].append(result)
    examples = []
    for same in by_article.values():
        first = same[0]
        topic = topics.get(first.article_id or 0)
        if topic and topic.origin is Origin.DIGEST:
            continue  # Its title is a date, and it holds many stories.
        # The story's title and not the article's, as that is what tomorrow's stories have.
        traits = (
            StoryTraits(topic.title, topic.sources, topic.format)
            if topic
            else StoryTraits(first.title)
        )
        age = max((today - first.published).days, 0) if first.published else HALF_LIFE_DAYS
        score = fmean([each.score or 0 for each in same])
        examples.append(TrainingExample(traits, score, 0.5 ** min(age / HALF_LIFE_DAYS, 20)))
    return examples[:MAX_EXAMPLES]


TraitKind = Literal["term", "source", "format", "short", "long"]

_MIN_ARTICLES = 3  # articles behind a reason
_MIN_STANDARD_ERRORS = 2  # standard errors from the usual
_MIN_SPREAD = 0.3
_MAX_NAME_LENGTH = 40
# The model may use these, but as a reason they would tell an editor nothing.
_STOP_WORDS = re.compile(
    r".|\d+|an|the|and|or|but|of|to|in|on|at|by|for|from|with|as|into|is|are|was|were|be|has|have"
    r"|it|its|this|that|their|his|her|will|you|your|my|we|our|do|does|can|not|的.|.的|了.|.了"
)
_FORMAT_NAMES: dict[str, str] = {
    Format.ANALYSIS: msg("analysis"),
    Format.TUTORIAL: msg("tutorial"),
    Format.ROUNDUP: msg("roundup"),
    Format.RETELLING: msg("retelling"),
    Format.INTERVIEW: msg("interview"),
}


@dataclass(frozen=True)
class TraitRecord:
    """How the past articles that share one trait, such as a word or a source, did with readers."""

    kind: TraitKind
    name: str
    articles: int
    times: float  # the geometric mean of their reads over the usual
    errors: float  # how many standard errors that is above or below the usual

    @property
    def is_clear(self) -> bool:
        """Tell whether these articles differ from the usual by at least two standard errors."""
        return abs(self.errors) >= _MIN_STANDARD_ERRORS


@dataclass(frozen=True)
class Outlook:
    """The reads expected of one story, with the best evidence for that."""

    times: float  # the reads expected, over the usual
    articles: int  # all that the model learned from
    record: TraitRecord | None  # the strongest that points the same way


class PastPerformance:
    """Indexes past articles by their traits, to find the evidence behind a prediction."""

    def __init__(self, examples: Sequence[TrainingExample]) -> None:
        self._examples = examples
        self._spread = max(sqrt(fmean([each.score**2 for each in examples])), _MIN_SPREAD)
        self._by_length = sorted(examples, key=lambda each: each.traits.length)
        self._by_term: defaultdict[str, list[TrainingExample]] = defaultdict(list)
        self._by_source: defaultdict[str, list[TrainingExample]] = defaultdict(list)
        for each in examples:
            for term in _title_terms(each.traits.title):
                self._by_term[term].append(each)
            for name in set(each.traits.sources):
                self._by_source[name].append(each)

    def build_outlook(self, story: StoryTraits, score: float) -> Outlook:
        """Return a story's expected reads, with the strongest trait that agrees with `score`."""
        agreeing = [each for each in self._trait_records(story) if each and each.errors * score > 0]
        best = max(agreeing, key=lambda each: abs(each.errors), default=None)
        return Outlook(exp(score), len(self._examples), best)

    def list_format_records(self) -> list[TraitRecord]:
        """List the records of the formats that clearly did better or worse than usual."""
        found = (
            self._summarize_trait(
                "format", form, [e for e in self._examples if e.traits.format is form]
            )
            for form in Format
        )
        return [each for each in found if each and each.is_clear]

    def _trait_records(self, story: StoryTraits) -> Iterator[TraitRecord | None]:
        """Yield how past articles did that share the story's words, sources or title length."""
        for term in _title_terms(story.title):
            if len(alike := self._by_term[term]) >= _MIN_ARTICLES:
                yield self._summarize_trait("term", _expand_chinese_term(term, story, alike), alike)
        for name in story.sources:
            yield self._summarize_trait("source", name, self._by_source[name])
        sized, length = self._by_length, attrgetter("traits.length")
        shorter = sized[: bisect_right(sized, story.length, key=length)]
        longer = sized[bisect_left(sized, story.length, key=length) :]
        if 3 * len(shorter) <= len(sized):
            yield self._summarize_trait("short", "", shorter)
        if 3 * len(longer) <= len(sized):
            yield self._summarize_trait("long", "", longer)

    def _summarize_trait(
        self, kind: TraitKind, name: str, alike: Sequence[TrainingExample]
    ) -> TraitRecord | None:
        """Sum up the reads of the articles that share one trait. Return None if too few do."""
        if len(alike) < _MIN_ARTICLES:
            return None
        mean = fmean([each.score for each in alike])
        errors = mean * sqrt(sum(each.weight for each in alike)) / self._spread
        return TraitRecord(
            kind, shorten(str(name), _MAX_NAME_LENGTH), len(alike), exp(mean), errors
        )


def explain_forecast(outlook: Outlook | None, format_record: TraitRecord | None) -> str:
    """Write a story's expected reads, and the reasons, as sentences for the editor."""
    if outlook is None:
        return msg("No article has reads to compare yet, so they played no part.")
    expected = plural(
        "Expect about {times:.1f}× the usual reads, judging by {count} article.",
        "Expect about {times:.1f}× the usual reads, judging by {count} articles.",
        outlook.articles,
        times=outlook.times,
    )
    reasons = [_describe_record(each) for each in (outlook.record, format_record) if each]
    unexplained = [
        msg("Too few are like it to name a reason."),
        msg("Until reads show otherwise, a shorter headline is expected to do better."),
    ]
    return join(" ", [expected, *(reasons or unexplained)])


def _describe_record(record: TraitRecord) -> str:
    """Say how the past articles with one trait did, compared with the usual reads."""
    figures = {"count": record.articles, "times": record.times}
    match record.kind:
        case "term":
            return msg(
                "{count} articles with “{name}” in the headline had {times:.1f}× the usual reads.",
                name=record.name,
                **figures,
            )
        case "source":
            return msg(
                "{count} articles from {name} had {times:.1f}× the usual reads.",
                name=record.name,
                **figures,
            )
        case "format":
            return msg(
                "{count} articles in the {name} format had {times:.1f}× the usual reads.",
                name=_FORMAT_NAMES[record.name],
                **figures,
            )
        case "short":
            return msg(
                "{count} articles with a headline this short had {times:.1f}× the usual reads.",
                **figures,
            )
        case "long":
            return msg(
                "{count} articles with a headline this long had {times:.1f}× the usual reads.",
                **figures,
            )


@lru_cache(maxsize=CACHED_TITLES)
def _title_terms(title: str) -> dict[str, None]:
    """Return a title's distinct terms, without stop words.

    They are in the title's order, so that ties fall the same way in every process.
    """
    return dict.fromkeys(each for each in tokenize(title[:200]) if not _STOP_WORDS.fullmatch(each))


def _expand_chinese_term(term: str, story: StoryTraits, alike: Sequence[TrainingExample]) -> str:
    """Grow a pair of Chinese characters to all that the titles share: 机器 becomes 机器人."""
    if not HAN_CHARACTER.match(term):
        return term
    title, titles = fold(story.title), [fold(each.traits.title) for each in alike]
    start = title.index(term)
    end = start + len(term)

    def is_in_every_title(text: str) -> bool:
        return all(text in each for each in titles)

    while HAN_CHARACTER.match(title, end) and is_in_every_title(title[start : end + 1]):
        end += 1
    while (
        start
        and HAN_CHARACTER.match(title, start - 1)
        and is_in_every_title(title[start - 1 : end])
    ):
        start -= 1
    return title[start:end]
