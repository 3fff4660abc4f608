"""What the research step gives to later steps."""

from dataclasses import dataclass
from datetime import date

from publisher.pipeline.reading_tools import SourceExcerpt


@dataclass(frozen=True)
class ResearchSource:
    """A source that the research cites, as later steps see it."""

    number: int
    title: str
    site: str
    url: str | None
    document: int
    day: date | None = None  # of its publication


@dataclass(frozen=True)
class ResearchOutput:
    """The output of the research step: cited answers, unanswered questions, and sources."""

    subject: str
    answers: list[dict[str, str]]
    unanswered: list[str]
    sources: list[ResearchSource]
    background: tuple[SourceExcerpt, ...] = ()  # our earlier articles, which end `sources`
