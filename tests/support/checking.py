"""An article and its sources, ready for a check."""

from datetime import UTC, datetime

from publisher.checks.contract import CheckInput
from publisher.domain.posts import Content
from publisher.domain.stories import Document


def make_source(text, url="https://news.test/story", title=""):
    """Make a source document, with a passage for each paragraph."""
    read_at = datetime(2026, 1, 1, tzinfo=UTC)
    return Document(title, url, "", None, read_at, tuple(text.split("\n\n")))


def check_input(markdown, *sources, title="", **options):
    """Make a check's input from Markdown and its sources, as documents or as text."""
    documents = [make_source(each) if isinstance(each, str) else each for each in sources]
    return CheckInput(Content(title, markdown), documents, **options)


def flagged_words(check, markdown, *sources, **options):
    """Run a check, and return the words that each of its flags doubts."""
    flags = list(check(check_input(markdown, *sources, **options)))
    assert all(flag.sentence and flag.sentence in markdown for flag in flags)
    return [flag.doubted for flag in flags]
