import os
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path
from threading import Event

import pytest
from sqlalchemy import insert, select, text

from publisher.config.sources import SourceSettings
from publisher.domain.parallel import map_in_threads
from publisher.domain.sources import FIRST_REST, TRIPS_AFTER
from publisher.domain.stories import Document, Listing, SourceItem
from publisher.net.hosts import MAX_CONCURRENT, MAX_PER_HOST
from publisher.pipeline.polling import poll_sources
from publisher.sources.parser_pool import MAX_IN_PROCESS
from publisher.sources.urls import hash_item_identity
from publisher.storage import tables
from publisher.storage.sources import listing_to_rows
from tests.support.feeds import rss
from tests.support.home import wait_for
from tests.support.web import Reply, Site


def feed(*titles, **fields):
    return rss("Wire", [{"title": title, "guid": title} | fields for title in titles])


class Poller:
    """Opens the home anew for each poll, as after a restart."""

    def __init__(self, home):
        self.home, self.now = home, datetime(2026, 3, 1, tzinfo=UTC)
        home.settings()

    @property
    def services(self):
        return self.home.services(lambda: self.now)

    def all(self, sources, force=False):
        typed = [SourceSettings.model_validate(source) for source in sources]
        return poll_sources(self.services, "daily", typed, force=force)

    def __call__(self, url, *, days=0, force=False, **settings):
        self.now += timedelta(days=days)
        return self.all([{"url": url, **settings}], force)[0]

    def items(self, key):
        return {item.title: item for item in self.services.store.items.of_sources("daily", [key])}


@pytest.fixture
def poller(home):
    return Poller(home)


@pytest.mark.both_databases
def test_each_distinct_source_gets_one_result_in_order(poller, site):
    good, page = site.serve("/a", feed("A", "B")), site.serve("/b", "<html>Log in</html>")
    polled = poller.all([page, good, page, "http://bad host/", site.url + "/gone"])
    assert [(each.served, each.new_items) for each in polled[:2]] == [(False, 0), (True, 2)]
    kinds = [each.health.fault and each.health.fault.kind for each in polled]
    assert kinds == ["wrong_shape", None, "address", "http_status"]
    assert poller.services.store.sources.health("daily")[good] == polled[1].health


@pytest.mark.parametrize(
    ("given", "asked"), [("ETag", "If-None-Match"), ("Last-Modified", "If-Modified-Since")]
)
def test_an_unchanged_feed_is_not_sent_again(poller, site, given, asked):
    whole = Reply(feed("A"), headers={given: "mark"})
    url = site.serve("/", lambda r: Reply(status=304) if r.headers[asked] == "mark" else whole)
    poller(url)
    again = poller(url, days=1)
    assert site.requests[1].headers[asked] == "mark"
    assert (again.served, again.new_items, again.health.listed) == (True, 0, 1)
    assert again.health.last_success == poller.now


def test_a_changed_time_zone_reads_the_same_feed_again(poller, site):
    whole = Reply(feed("A", published="2026-02-01 08:00"), headers={"ETag": "1"})
    url = site.serve("/", lambda r: Reply(status=304) if r.headers["If-None-Match"] else whole)
    poller(url)
    poller(url, timezone="UTC")
    assert poller.items(url)["A"].published == datetime(2026, 2, 1, 8, tzinfo=UTC)


def test_the_etag_of_a_wrong_reply_is_not_kept(poller, site):
    url = site.serve("/", Reply("<html>Log in</html>", headers={"ETag": "1"}))
    assert not poller(url).served and not poller(url).served
    assert site.requests[1].headers["If-None-Match"] is None


def test_only_items_that_changed_are_written_again(poller, site):
    url = site.serve("/", feed("A", "B"))
    poller(url)
    spy = "CREATE TRIGGER spy AFTER UPDATE ON items BEGIN INSERT INTO seen VALUES (new.title); END"
    database = poller.services.store.database
    database.change(text("CREATE TABLE seen (title)"))
    database.change(text(spy))
    site.serve("/", feed("A", "B", "C").replace("<title>B", "<title>B, corrected"))
    assert poller(url).new_items == 1
    assert database.values(text("SELECT title FROM seen")) == ["B, corrected"]


def test_a_failing_source_rests_across_restarts_and_is_probed_later(poller, site):
    url = site.serve("/", Reply(status=500))
    health = [poller(url) for _ in range(TRIPS_AFTER + 2)][-1].health
    assert len(site.requests) == health.failures == TRIPS_AFTER
    poller.now += FIRST_REST
    assert poller(url).health.resting_until == poller.now + 2 * FIRST_REST
    site.serve("/", feed("A"))
    health = poller(url, days=1).health
    assert (health.fault, health.failures, health.resting_until) == (None, 0, None)


@pytest.mark.parametrize("mend", [{"force": True}, {"cookie": "session=renewed"}])
def test_asking_by_hand_or_changing_a_setting_passes_the_breaker(poller, site, mend):
    url = site.serve("/", Reply(status=403))
    for _ in range(TRIPS_AFTER):
        poller(url)
    site.serve("/", feed("A"))
    assert not poller(url).served
    assert poller(url, **mend).served


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_holds_even_against_force(poller, site, as_date):
    wait = format_datetime(datetime.now(UTC) + timedelta(hours=1), True) if as_date else 3600
    url = site.serve("/", Reply(status=429, headers={"Retry-After": wait}))
    rest = poller(url).health.resting_until - poller.now
    assert timedelta(minutes=59) < rest <= timedelta(hours=1)
    site.serve("/", feed("A"))
    assert not poller(url, force=True).served and len(site.requests) == 1
    poller.now += rest
    assert poller(url).served


@pytest.mark.parametrize(("wait", "days"), [("9" * 400, 1), ("soon", None), ("-5", None)])
def test_an_absurd_retry_after_is_capped_or_ignored(poller, site, wait, days):
    health = poller(site.serve("/", Reply(status=503, headers={"Retry-After": wait}))).health
    assert health.resting_until == (days and poller.now + timedelta(days=days))


def test_a_fallback_serves_under_the_primary_key_and_hides_no_fault(poller, site):
    url = site.serve("/", Reply(status=500))
    with Site() as spare:
        polled = poller(url, fallback=spare.serve("/", feed("Spare")))
    assert (polled.served, polled.health.last_success) == (True, None)
    assert "HTTP 500" in polled.health.fault.message
    assert list(poller.items(url)) == ["Spare"]


def test_headers_and_cookie_stay_with_their_host(poller, site):
    with Site() as other:
        url = site.serve("/", Reply(status=302, headers={"Location": other.serve("/", feed("A"))}))
        polled = poller(url, headers={"X-Pass": "p"}, cookie="c=1", fallback=other.url)
    assert polled.health.fault is None
    sent = [[s.requests[0].headers[name] for name in ("X-Pass", "Cookie")] for s in (site, other)]
    assert sent == [["p", "c=1"], [None, None]]


def test_a_source_goes_through_its_own_proxy_whose_password_stays_hidden(poller, site):
    site.serve("/feed", feed("A"))
    with Site() as proxy:
        proxy.serve("/feed", feed("Proxied"))
        address = proxy.url.replace("//", "//me:hunter2@")
        poller(site.url + "/feed", proxy=address)
    assert (list(poller.items(site.url + "/feed")), site.requests) == (["Proxied"], [])
    message = poller(site.url + "/feed", proxy=address).health.fault.message
    assert "proxy" in message and "hunter2" not in message


def test_a_folder_or_a_document_is_read_whatever_its_type(poller, home):
    note = home.write("notes/a.md", "# Quillon\n\nIt heals itself.\n")
    for path in (note, note.parent):
        assert poller(str(path)).new_items == 1


def test_a_hot_list_without_numbers_stands_in_row_order():
    listing = Listing("Hot", (SourceItem("a", "A"), SourceItem("b", "B")))
    for ranked, standings in ((True, [1, 0.5]), (False, [None, None])):
        rows = listing_to_rows(listing, hash_item_identity, ranked=ranked)
        assert [row["standing"] for row in rows.values()] == standings


def test_a_busy_host_gets_few_requests_and_delays_no_other(poller, site):
    other_was_read, open_meanwhile = Event(), []

    def other(_):
        wait_for(lambda: len(site.requests) >= MAX_PER_HOST)
        time.sleep(0.1)
        open_meanwhile.append(len(site.requests))
        other_was_read.set()
        return feed("B")

    site.serve("/", lambda _: other_was_read.wait(10) and feed("A"))
    with Site("127.0.0.2") as quiet:
        urls = [f"{site.url}/?n={n}" for n in range(MAX_CONCURRENT + 1)] + [quiet.serve("/", other)]
        assert [each.new_items for each in poller.all(urls)] == [1] * len(urls)
    assert open_meanwhile == [MAX_PER_HOST]


def test_waiting_for_a_busy_host_does_not_use_up_the_deadline(poller, site):
    url = site.serve("/", lambda _: time.sleep(0.2) or "ok")
    http, count = poller.services.http.trusting([url]), 6 * MAX_PER_HOST
    started = time.monotonic()
    bodies = map_in_threads(lambda _: http.get(url, seconds=1).body, range(count), count)
    assert bodies == [b"ok"] * count and time.monotonic() - started > 1


def _is_alive(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="needs Linux")
def test_parser_processes_die_with_a_killed_poll(home, site):
    release = Event()
    site.serve("/", feed("A"))
    urls = [f"{site.url}/?n={n}" for n in range(MAX_IN_PROCESS + 8)]
    home.settings()
    home.workflow(sources=[*urls, site.serve("/slow", lambda _: release.wait(30) and "")])
    with home.start("sources", "poll") as process:
        wait_for(lambda: len(site.requests) > len(urls))
        lists = Path(f"/proc/{process.pid}/task").glob("*/children")
        children = [pid for each in lists for pid in each.read_text().split()]
        os.kill(process.pid, 9)
        release.set()
        assert len(children) >= 2
        wait_for(lambda: not any(map(_is_alive, children)), 20)


def test_old_items_are_pruned_and_one_still_listed_never_turns_fresh(poller, site):
    url = site.serve("/", feed("Stays", "Leaves", "Flickers"))
    first = poller(url).health.last_success
    site.serve("/", feed("Stays", "Flickers"))
    poller(url, days=29)
    assert "Leaves" in poller.items(url)
    site.serve("/", feed("Stays"))
    poller(url, days=2)
    site.serve("/", feed("Stays", "Flickers"))
    assert poller(url, days=1).new_items == 0
    dates = {title: item.collected_at for title, item in poller.items(url).items()}
    assert dates == {"Stays": first, "Flickers": first}


def test_a_source_no_longer_polled_is_forgotten(poller, site):
    dropped = site.serve("/old", feed("A"))
    poller(dropped)
    poller(site.serve("/", feed("B")), days=91)
    assert not poller.items(dropped)
    assert dropped not in poller.services.store.sources.health("daily")


def test_evidence_outlives_pruning_if_cited_or_if_its_run_may_go_on(poller):
    store, then = poller.services.store, poller.now
    document = Document("T", None, "Wire", None, then, ("Text.",))
    kept = {name: store.items.save_document(name, "", document) for name in ("cited", "waiting")}
    store.items.save_document("done", "", document)
    for status, ended in (("waiting", None), ("done", then)):
        run = {"workflow": status, "status": status, "dry_run": False, "finished_at": ended}
        store.database.change(insert(tables.runs).values(**run, created_at=then))
    words = dict.fromkeys(("workflow", "status", "origin", "language", "title"), "cited")
    store.database.change(insert(tables.articles).values(**words, id=1, created_at=then))
    cite = insert(tables.article_sources).values(article_id=1, number=1, document_id=kept["cited"])
    store.database.change(cite)
    poller.now += timedelta(days=31)
    poller.all([])
    assert set(store.database.values(select(tables.documents.c.id))) == set(kept.values())
