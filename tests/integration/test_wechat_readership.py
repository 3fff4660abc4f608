from datetime import timedelta
from math import log

import pytest

from publisher.actions import drafts
from publisher.actions.read_questions import accept_question, decline_question
from publisher.actions.read_syncs import sync_if_due
from publisher.actions.report import build_report
from publisher.domain.errors import NotFound, UsageError
from publisher.domain.posts import Content
from tests.support.editor import SAMPLE_CONTENT
from tests.support.wechat_statistics import CALL, StatisticsStandIn

pytestmark = pytest.mark.usefixtures("wechat_account")


@pytest.fixture
def statistics(wechat):
    return StatisticsStandIn(wechat)


@pytest.fixture
def send(editor, wechat, readers):
    def by_hand(content=SAMPLE_CONTENT):
        article = editor.add(content)
        editor.approve(article)
        return article, wechat.send(wechat.place_of(content.title)[0])

    return by_hand


@pytest.mark.both_databases
def test_an_article_published_by_api_is_found_by_its_id_whatever_it_is_called(
    harness, editor, wechat, readers, statistics
):
    harness.configure({"mp": wechat.settings() | {"publish": True}})
    article = editor.add()
    editor.approve(article)
    readers.wait(0.01)
    editor.look(article)
    read = statistics.read(wechat.publications.all[0], 1000, title="Something else entirely")
    read.url = "https://mp.weixin.qq.com/s/AbCdEf"
    statistics.own(SAMPLE_CONTENT.title, 80)
    readers.wait(2)

    synced = readers.sync()

    assert (synced.status, synced.ours, synced.history) == ("synced", 1, 1)
    [reading] = (each for each in synced.readings if each.article_id == article)
    figures = reading.reads, reading.shares, reading.likes, reading.follows, reading.finish_rate
    assert figures == (750, 75, 37, 15, 0.42)
    assert (
        readers.reads() == {article: 750, SAMPLE_CONTENT.title: 60}
        and not readers.doubtful_matches()
    )


def test_a_row_settles_a_draft_that_was_sent_by_hand(harness, readers, statistics, send):
    article, sent = send()
    statistics.read(sent, 1000)
    readers.wait(1)

    readers.sync()

    delivery = harness.deliveries(article)["mp"]
    assert (delivery.status, delivery.remote.url) == ("live", sent.url())
    assert readers.reads() == {article: 500}


def test_each_article_of_a_bundle_gets_its_own_reads_and_address(
    harness, editor, wechat, readers, statistics
):
    ids = [editor.add(Content(f"Tide {name}", f"{name} water.\n")) for name in ("high", "low")]
    editor.bundle(*ids)
    sent = wechat.send(wechat.place_of("Tide high")[0])
    statistics.read(sent, 1000), statistics.read(sent, 200, index=1)
    readers.wait(1)

    readers.sync()

    assert readers.reads() == dict(zip(ids, (500, 100), strict=True))
    assert [harness.deliveries(i)["mp"].remote.url for i in ids] == [sent.url(0), sent.url(1)]


def test_totals_are_not_added_up_and_syncing_twice_changes_nothing(readers, statistics, send):
    article, sent = send()
    statistics.read(sent, 1000)
    for _ in range(3):
        readers.wait(1)
        readers.sync()
    before = readers.stored()

    readers.sync()

    assert readers.reads() == {article: 875} and readers.stored() == before


@pytest.mark.parametrize("errcode", [47009, 48001])
def test_an_account_without_statistics_is_unavailable_and_never_zero(
    wechat, readers, statistics, send, errcode
):
    statistics.read(send()[1], 1000)
    wechat.fail(CALL, errcode=errcode)
    readers.wait(2)

    synced = readers.sync()

    assert (synced.fault.kind, synced.failed) == ("unavailable", False)
    assert "metrics import" in synced.fault.message
    assert readers.stored() == [] and len(wechat.calls(CALL)) == 1


def test_no_row_for_an_article_is_unavailable_and_never_zero(editor, readers, statistics, send):
    article, _ = send()
    editor.resolve(article, "live")
    statistics.own("Last week's notice", 64, days_ago=7)
    readers.wait(2)

    synced = readers.sync()

    assert (synced.fault, synced.uncounted) == (None, (article,))
    assert readers.reads() == {"Last week's notice": 64}


@pytest.mark.parametrize("title", ["Notes from the flying harbour", "渡轮起飞了"])
def test_a_retitled_article_is_offered_and_once_accepted_stays_matched(
    harness, editor, readers, statistics, send, title
):
    article, sent = send()
    statistics.read(sent, 1000, title=title)
    statistics.own("An older piece", 64, days_ago=9)
    readers.wait(1)
    readers.sync()

    [doubt] = readers.doubtful_matches()
    assert (doubt.reading.title, [each.id for each in doubt.articles]) == (title, [article])
    assert editor.states(article) == {"mp": "manual"}

    accept_question(harness.services, doubt.reading.id, "mei")
    readers.wait(1)
    readers.sync()

    assert readers.reads() == {article: 750, "An older piece": 64}
    assert readers.results()[0].title == title
    assert editor.states(article) == {"mp": "live"} and not readers.doubtful_matches()
    with pytest.raises(NotFound):
        decline_question(harness.services, doubt.reading.id)


def test_a_declined_row_is_history_and_is_not_offered_again(
    harness, editor, readers, statistics, send
):
    article, _ = send()
    statistics.own("Opening hours", 100)
    readers.wait(1)
    readers.sync()

    decline_question(harness.services, readers.doubtful_matches()[0].reading.id)
    readers.wait(1)
    readers.sync()

    assert not readers.doubtful_matches() and readers.reads() == {"Opening hours": 75}
    assert editor.states(article) == {"mp": "manual"}


def test_accepting_one_row_withdraws_the_article_from_the_others(
    harness, readers, statistics, send
):
    (first, sent), (second, _) = send(), send(Content("Tide tables", "High at six.\n"))
    statistics.read(sent, 1000, title="渡轮起飞了"), statistics.own("营业时间", 100)
    readers.wait(1)
    readers.sync()
    match = next(
        d.reading.id for d in readers.doubtful_matches() if d.reading.title == "渡轮起飞了"
    )

    with pytest.raises(UsageError, match="--article"):
        accept_question(harness.services, match, "mei")
    accept_question(harness.services, match, "mei", article_id=first)

    assert [(d.reading.title, d.reading.offered) for d in readers.doubtful_matches()] == [
        ("营业时间", (second,))
    ]


def test_a_new_article_is_scored_against_the_others_on_their_first_day(readers, statistics, send):
    for days_ago in range(10, 80, 10):
        statistics.own(f"Old {days_ago}", 998, days_ago)
    article, sent = send()
    statistics.read(sent, 1998)
    readers.wait(1)

    readers.sync()

    scores = {each.article_id or each.title: each.score for each in readers.results()}
    assert scores.pop(article) == pytest.approx(log(2))
    assert list(scores.values()) == [0] * 7


def test_a_spent_quota_stops_the_calls_and_keeps_what_was_read(wechat, readers, statistics):
    statistics.own("Recent", 100, days_ago=1), statistics.own("Older", 100, days_ago=60)
    wechat.quotas[CALL] = 3

    assert readers.sync().fault.kind == "quota"
    assert readers.reads() == {"Recent": 50} and len(wechat.calls(CALL)) == 4

    del wechat.quotas[CALL]
    readers.wait(1)
    readers.sync()
    assert readers.reads() == {"Recent": 75, "Older": 100}

    wechat.requests.clear()
    readers.sync()
    assert len(wechat.calls(CALL)) == 31


def test_the_daily_sync_runs_once_a_day_and_again_only_for_late_figures(
    harness, readers, statistics
):
    def synced_after(hours):
        harness.clock_offset += timedelta(hours=hours)
        harness.reopen()
        return (
            sync_if_due(harness.services, harness.services.home.workflow("daily"), "mp") is not None
        )

    statistics.own("Yesterday's", 100, days_ago=1), statistics.own("Older", 100, days_ago=20)
    statistics.days_late = 1
    assert [synced_after(0), synced_after(1)] == [True, False]
    assert readers.reads() == {"Older": 100}

    statistics.days_late = 0
    # At 15:00, 20:00, then 08:00, 09:00 and 10:00 the next day.
    assert [synced_after(h) for h in (2.1, 4.9, 12, 1, 1)] == [True, False, False, True, False]
    assert readers.reads()["Yesterday's"] == 75


def test_a_reply_of_another_shape_is_a_failure_and_stores_nothing(wechat, readers, statistics):
    wechat._routes[CALL] = lambda _: {"list": [{"msgid": "1_1", "detail_list": [{"x": 1}]}]}

    assert readers.sync().failed and readers.stored() == []


@pytest.mark.parametrize("order", [("daily", "weekly"), ("weekly", "daily")])
def test_workflows_that_share_an_account_do_not_learn_from_each_others_articles(
    harness, wechat, readers, statistics, order
):
    harness.home.workflow("weekly", language="en")
    ids = {}
    for name, title, sent_as in (("daily", "Tides", "Tides"), ("weekly", "Ferries", "渡轮")):
        ids[name] = drafts.add(harness.services, name, Content(title, title), "mei").article_id
        harness.work()
        statistics.read(wechat.send(wechat.place_of(title)[0]), 1000, title=sent_as)
    statistics.own("Ours before", 64, days_ago=9)
    readers.wait(1)

    for name in order:
        readers.sync(name)
    assert readers.reads("daily") == {ids["daily"]: 500, "Ours before": 64}
    assert not readers.doubtful_matches("daily")
    assert build_report(harness.services, "daily").readers.reads == 564

    [doubt] = readers.doubtful_matches("weekly")
    accept_question(harness.services, doubt.reading.id, "mei")
    for name in order:
        readers.sync(name)
    for name in order:
        assert readers.reads(name) == {ids[name]: 500, "Ours before": 64}
    assert len(readers.stored()) == 4
