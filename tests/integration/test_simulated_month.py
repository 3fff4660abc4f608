"""A month of one workflow's runs and readers, through the real daemon."""

import math
import random
import re
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count
from threading import Event, Thread

from publisher.domain.readings import ReadsRow
from publisher.jobs import daemon, schedule
from publisher.jobs.settings_watch import SettingsWatch
from tests.support.agents import Agents, get_task, parse_stories
from tests.support.feeds import rss
from tests.support.harness import NewsFeed
from tests.support.home import wait_for
from tests.support.readership import import_reads

DAYS, PICKS = 30, 2
# Model-written, and fictional. The subjects are equally long, so only the word tells them apart.
FAVOURITE = "robots"
SUBJECTS = [FAVOURITE, "trains", "drones", "lasers"]
MAKERS = ["Quillon", "Marrow", "Tessellate", "Fennel", "Orchard", "Harbour", "Juniper", "Kestrel"]
DEEDS = ["tests", "recalls", "exports", "redesigns", "leases", "insures", "repairs", "donates"]
PLACES = ["Lisbon", "Osaka", "Nairobi", "Quito", "Perth", "Tallinn", "Chengdu", "Halifax"]


class TopOfTheList(Agents):
    numbers = count(1)

    def topic(self, chat):
        return self.picks(list(parse_stories(chat))[:PICKS])

    def writer(self, chat):
        # A headline may come round again, and a row of reads must name only one article.
        return super().writer(chat).replace("\n", f", part {next(self.numbers)}\n", 1)


@contextmanager
def serving(services):
    stop = Event()
    watch = SettingsWatch(services, lambda: services.home)
    thread = Thread(target=daemon.Daemon(watch).serve, args=[stop])
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def publish_news(news, chance, now):
    for subject in chance.sample(SUBJECTS * 2, 8):
        maker, deed, place = map(chance.choice, (MAKERS, DEEDS, PLACES))
        news.add(f"{maker} {deed} {subject} in {place}", published=now)


def reads_of(article):
    chance = random.Random(article.topic.title)  # A run's articles are stored in no fixed order.
    return round(
        400 * (3 if FAVOURITE in article.topic.title else 1) * math.exp(chance.gauss(0, 0.4))
    )


def favoured_share(days):
    titles = [article.topic.title for day in days for article in day]
    assert len(titles) == PICKS * len(days)
    return sum(FAVOURITE in title for title in titles) / len(titles)


def test_a_month_of_readers_shifts_the_picks_to_their_subject(home, site, model, monkeypatch):
    monkeypatch.setattr(daemon, "POLL_SECONDS", 0.03)
    monkeypatch.setattr(schedule, "SWEEP_SECONDS", 0.1)
    chance, agents, news = random.Random(1), TopOfTheList(model), NewsFeed(site, headlines=())
    site.serve("/wire.xml", lambda _: rss("Wire", news.entries[-8:]))
    home.use(model)
    home.settings(timezone="UTC", backups=0, weekly_summary=False)
    steps = ["collect", "pick", "write", "deliver"]
    alike = {"language": "en", "sources": [news.url], "topics": PICKS, "steps": steps}
    home.workflow("read", schedule="0 8 * * *", max_age="12h", **alike)
    home.workflow("control", schedule="0 8 31 3 *", max_age="12h", **alike)  # the last day only
    now = datetime(2026, 3, 1, 9, tzinfo=UTC)
    services = home.services(lambda: now)
    runs, articles = services.store.runs, services.store.articles
    for name in ("read", "control"):
        schedule.queue_due_run(services, services.home.workflow(name))

    def wait_for_picks(workflow):
        def is_over(run):
            return run.slot.date() == now.date() and run.finished_at

        [run] = wait_for(lambda: list(filter(is_over, runs.latest(workflow, 1))))
        assert run.status == "done", run.fault
        return articles.of_run(run.id)

    picked = []
    with serving(services):
        for _ in range(DAYS):
            publish_news(news, chance, now + timedelta(hours=22))
            now += timedelta(days=1)
            picked.append(wait_for_picks("read"))
            rows = [
                ReadsRow(each.title, None, each.created_at.date(), reads_of(each))
                for yesterdays in picked[-2:-1]
                for each in yesterdays
            ]
            assert all(each.article_id for each in import_reads(services, "read", rows))
        control = wait_for_picks("control")

    assert favoured_share(picked[:4]) <= 0.5  # No reads can be compared yet, and chance is 0.25.
    assert favoured_share(picked[15:]) >= 0.7

    # Not on the last day: once nearly every pick is the favourite, it has become the usual.
    reason = re.compile(r"judging by \d+ articles\. \d+ articles with “robots”")
    last = next(a for day in picked[::-1] for a in day if reason.search(a.topic.forecast))
    assert last.topic.forecast in home.run("runs", "show", last.run_id).out
    assert all("played no part" in each.topic.forecast for each in [*picked[3], *control])
    hinted = ["Likely reads" in get_task(chat) for chat in agents.chats("topic")]
    assert not any(hinted[:4])
    assert any(hinted[15:])
