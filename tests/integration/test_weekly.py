from datetime import timedelta
from email.utils import format_datetime
from hashlib import sha256

import pytest

from publisher.actions.runs import start_run
from publisher.domain.journal import to_json
from publisher.runs.snapshot import take_snapshot
from tests.support.agents import get_task, parse_stories
from tests.support.starters import init_starter

WEEK = ("Quillon", "Marrow", "Tessellate", "A harbour")


@pytest.mark.parametrize(("language", "form"), [("en", "roundup of the week"), ("zh", "每周回顾")])
def test_one_roundup_takes_in_stories_that_are_days_old(harness, language, form):
    init_starter(harness, "weekly", language)
    for entry, days in zip(harness.news.entries, (1, 3, 6, 9), strict=True):
        entry["published"] = format_datetime(harness.clock() - timedelta(days=days))
    for number in range(60):  # Today's news alone would fill the shortlist.
        harness.news.add(sha256(bytes([number])).hexdigest()[:12], summary=f"Item {number}")

    def topic(chat):
        first, *others = (n for n, line in parse_stories(chat).items() if line.startswith(WEEK))
        return {"topics": [{"story_id": first, "also": others, "angle": "Week", "reason": "Week"}]}

    harness.agents.topic = topic
    run = start_run(harness.services, "weekly")
    harness.work()

    [article] = harness.articles(run)
    read = {each.title.split()[0] for each in harness.store.articles.sources(article.id)}
    assert read == {"Quillon", "Marrow", "Tessellate"} and article.status == "review"
    assert form in get_task(harness.agents.chats("writer")[0])
    assert form in harness.agents.chats("topic")[0]["messages"][0]["content"]


def test_the_schedule_collects_every_day_and_writes_on_friday(harness):
    init_starter(harness, "weekly")
    services, wrote = harness.services, {}
    harness.store.runs.scheduled_since("weekly", "daily at four")
    harness.clock_offset += timedelta(days=(4 - services.today.isoweekday()) % 7)
    for _ in range(2):
        snapshot = to_json(take_snapshot(services, services.home.workflow("weekly")))
        run = harness.store.runs.add_for_slot("weekly", snapshot, harness.clock())
        harness.work()
        assert harness.store.runs.get(run.id).status == "done"
        wrote[f"{services.today:%a}"] = [each.topic.title[:7] for each in harness.articles(run)]
        harness.news.add("Orchard robots pick their first full harvest")
        del harness.news.entries[:-1]  # By Friday the feed has dropped the others.
        harness.agents.topic = lambda chat: harness.agents.picks([min(parse_stories(chat))])
        harness.clock_offset += timedelta(days=1)

    assert wrote == {"Thu": [], "Fri": ["Quillon"]}
