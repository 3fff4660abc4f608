"""An account's imported history steers its first run."""

from datetime import timedelta

import pytest

from publisher.domain.readings import ReadsRow
from publisher.pipeline.collect import load_examples
from tests.support.agents import parse_stories
from tests.support.archive import add_post
from tests.support.harness import NewsFeed
from tests.support.readership import import_reads

SUBJECTS = ["trains", "drones", "robots", "lasers"]


def list_old_posts(harness, count):
    """List rows of reads from months ago, in which robots had three times as many."""
    return [
        ReadsRow(
            f"Old {subject}, part {n}",
            f"https://old.example/{n}",
            harness.services.today - timedelta(days=100 + n),
            300 if subject == "robots" else 100,
        )
        for n in range(count)
        for subject in [SUBJECTS[n % 4]]
    ]


def test_the_first_run_picks_what_the_imported_posts_readers_liked(harness):
    news = NewsFeed(harness.site, "subjects", [f"Quillon sells {each}" for each in SUBJECTS])
    harness.configure(sources=[news.url], steps=["collect", "pick", "write", "deliver"])
    harness.agents.topic = lambda chat: harness.agents.picks(list(parse_stories(chat))[:1])
    import_reads(harness.services, None, list_old_posts(harness, 40))

    [article] = harness.articles(harness.run())
    assert article.topic.title == "Quillon sells robots"
    assert "judging by 40 articles. 10 articles with “robots”" in article.topic.forecast


@pytest.mark.both_databases
def test_reads_with_only_an_address_teach_by_the_archives_title_or_not_at_all(harness):
    rows = list_old_posts(harness, 8)
    for row in rows[:6]:
        add_post(harness.store, row.title, url=row.url)
    untitled = [ReadsRow("", row.url, row.published, row.reads) for row in rows]
    import_reads(harness.services, None, untitled)

    examples = load_examples(harness.store, "daily", harness.services.today)
    assert [each.traits.title for each in examples] == [row.title for row in rows[:6]]
