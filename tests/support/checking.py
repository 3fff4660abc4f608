"""An article and its sources, ready for a check."""

from datetime import UTC, datetime

from publisher.checks.contract import CheckInput
from publisher.domain.posts import Content
from publisher.domain.stories import Document


def source(text, url="https://news.test/story", title=""):
    read_at = datetime(2026, 1, 1, tzinfo=UTC)
    return Document(title, url, "", None, read_at, tuple(text.split("\n\n")))


def check_input(markdown, *sources, title="", **options):
    documents = [source(each) if isinstance(each, str) else each for each in sources]
    return CheckInput(Content(title, markdown), documents, **options)


def flagged_words(check, markdown, *sources, **options):
    flags = list(check(check_input(markdown, *sources, **options)))
    assert all(flag.sentence and flag.sentence in markdown for flag in flags)
    return [flag.doubted for flag in flags]
