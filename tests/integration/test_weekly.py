from datetime import timedelta
from email.utils import format_datetime
from hashlib import sha256

import pytest

from publisher.actions.runs import start_run
from publisher.domain.journal import to_json
from publisher.runs.snapshot import take_snapshot
from tests.support.agents import stories_in, task_of
from tests.support.starters import start

WEEK = ("Quillon", "Marrow", "Tessellate", "A harbour")


@pytest.mark.parametrize(("language", "form"), [("en", "roundup of the week"), ("zh", "每周回顾")])
def test_one_roundup_takes_in_stories_that_are_days_old(newsroom, language, form):
    start(newsroom, "weekly", language)
    for entry, days in zip(newsroom.news.entries, (1, 3, 6, 9), strict=True):
        entry["published"] = format_datetime(newsroom.clock() - timedelta(days=days))
    for number in range(60):  # Today's news alone would fill the shortlist.
        newsroom.news.add(sha256(bytes([number])).hexdigest()[:12], summary=f"Item {number}")

    def topic(chat):
        first, *others = (n for n, line in stories_in(chat).items() if line.startswith(WEEK))
        return {"topics": [{"story_id": first, "also": others, "angle": "Week", "reason": "Week"}]}

    newsroom.agents.topic = topic
    run = start_run(newsroom.services, "weekly")
    newsroom.work()

    [article] = newsroom.articles(run)
    read = {each.title.split()[0] for each in newsroom.store.articles.sources(article.id)}
    assert read == {"Quillon", "Marrow", "Tessellate"} and article.status == "review"
    assert form in task_of(newsroom.agents.chats("writer")[0])
    assert form in newsroom.agents.chats("topic")[0]["messages"][0]["content"]


def test_the_schedule_collects_every_day_and_writes_on_friday(newsroom):
    start(newsroom, "weekly")
    services, wrote = newsroom.services, {}
    newsroom.store.runs.scheduled_since("weekly", "daily at four")
    newsroom.ahead += timedelta(days=(4 - services.today.isoweekday()) % 7)
    for _ in range(2):
        snapshot = to_json(take_snapshot(services, services.home.workflow("weekly")))
        run = newsroom.store.runs.add_for_slot("weekly", snapshot, newsroom.clock())
        newsroom.work()
        assert newsroom.store.runs.get(run.id).status == "done"
        wrote[f"{services.today:%a}"] = [each.topic.title[:7] for each in newsroom.articles(run)]
        newsroom.news.add("Orchard robots pick their first full harvest")
        del newsroom.news.entries[:-1]  # By Friday the feed has dropped the others.
        newsroom.agents.topic = lambda chat: newsroom.agents.picks([min(stories_in(chat))])
        newsroom.ahead += timedelta(days=1)

    assert wrote == {"Thu": [], "Fri": ["Quillon"]}
