"""Defines the inputs and outputs of the prediction of reads, and builds its training data."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from statistics import fmean

from publisher.domain.articles import Format, Origin, Topic
from publisher.domain.readings import PostResult

MAX_EXAMPLES = 1000  # the fit takes their square in memory and their cube in time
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
class Example:
    """One past article as training data: its traits, how it did, and how much it counts."""

    traits: StoryTraits
    score: float  # the logarithm of its reads over the usual
    weight: float  # 1 when new


@dataclass(frozen=True)
class Prediction:
    """The reads expected of one story, and how much to favour it in the ranking."""

    score: float  # the one expected
    # How far it stands above the other stories, in standard deviations of the scores,
    # with what writing it would teach counted in.
    promise: float


def build_examples(
    results: Iterable[PostResult], topics: Mapping[int, Topic], today: date
) -> list[Example]:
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
        examples.append(Example(traits, score, 0.5 ** min(age / HALF_LIFE_DAYS, 20)))
    return examples[:MAX_EXAMPLES]
