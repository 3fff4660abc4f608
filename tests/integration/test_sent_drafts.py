"""Hand-sent drafts follow the readings, and articles with no reads are counted one way."""

from datetime import timedelta

import pytest

from publisher.actions import drafts, pasting
from publisher.actions.missing_reads import list_articles_without_reads
from publisher.actions.read_counts import import_table
from publisher.actions.read_log import restore_entry, undo_entry
from publisher.actions.readings import remove_count, unmatch_post
from publisher.actions.sent_drafts import follow_readings
from publisher.actions.typed_reads import set_reads
from publisher.domain.errors import Refused
from publisher.domain.posts import Content
from publisher.readership.tables.table import parse_table
from tests.support.editor import SAMPLE_CONTENT

pytestmark = pytest.mark.usefixtures("wechat_account")
TITLE, LINK = SAMPLE_CONTENT.title, "https://mp.weixin.qq.com/s/AbCdEf"
SECOND = Content("Lighthouses", "They blink.\n")


@pytest.fixture
def upload(harness, readers):
    def imported(day="", title=TITLE, link=LINK):
        services, text = harness.services, f"标题,日期,链接,阅读量\n{title},{day},{link},520"
        table = parse_table(text.encode(), "reads.csv", services.today)
        return import_table(services, None, table).import_id

    return imported


@pytest.fixture
def waiting(editor, readers):
    editor.approve(article := editor.add())
    return article


def snapshot(harness, article):
    store = harness.store
    return store.articles.get(article), store.articles.history(article), harness.deliveries(article)


def list_live(harness, days):
    found = harness.store.articles.list_live_deliveries(harness.clock() - timedelta(days), 9)
    zone = harness.services.zone
    return {each.article_id: (each.live_at.astimezone(zone).date(), each.url) for each in found}


def list_writes(wechat):
    return [each.path for each in wechat.requests if not each.path.endswith("get")]


@pytest.mark.parametrize("is_dated", [True, False])
@pytest.mark.both_databases
def test_reads_imported_weeks_later_give_the_post_its_own_day_and_not_today(
    harness, editor, wechat, readers, upload, waiting, mei, is_dated
):
    sent_on = harness.services.today + timedelta(is_dated)
    wechat.send(wechat.place_of(TITLE)[0])
    readers.wait(21)
    editor.look(waiting)

    upload(sent_on if is_dated else "")

    assert list_live(harness, 30) == {waiting: (sent_on, LINK)} and not list_live(harness, 7)
    assert "Nothing has gone out." in mei.get("/").text


@pytest.mark.both_databases
def test_undoing_the_only_proof_puts_a_bundle_back_and_writes_nothing(
    harness, editor, wechat, upload, waiting
):
    editor.approve(second := editor.add(SECOND))
    editor.bundle(waiting, second)
    today, writes = harness.services.today, list_writes(wechat)
    before = [snapshot(harness, each) for each in (waiting, second)]
    entry = upload(today)
    assert list_live(harness, 1) == {waiting: (today, LINK), second: (today, None)}

    undo_entry(harness.services, entry)
    harness.work()

    assert [snapshot(harness, each) for each in (waiting, second)] == before
    assert not list_live(harness, 1) and list_writes(wechat) == writes
    restore_entry(harness.services, entry)
    assert list_live(harness, 1) == {waiting: (today, LINK), second: (today, None)}


@pytest.mark.both_databases
def test_undoing_a_match_returns_an_unapproved_article_to_review(harness, editor, wechat, upload):
    article = editor.add()
    wechat.send(wechat.place_of(TITLE)[0])
    editor.look(article)
    before = snapshot(harness, article)
    upload(harness.services.today)
    assert editor.status(article) == "approved"

    [reading] = harness.store.readership.of_article(article)
    unmatch_post(harness.services, reading.id)

    assert editor.status(article) == "review" and harness.deliveries(article)["mp"].vanished
    assert not [
        each for each in harness.store.articles.history(article) if each.action == "published"
    ]
    assert harness.deliveries(article)["mp"].remote == before[2]["mp"].remote


def test_a_link_that_an_import_gave_matches_nothing_and_leaves_with_it(
    harness, readers, upload, waiting
):
    today = harness.services.today
    first = upload(today)
    upload(today, "Something else entirely")

    undo_entry(harness.services, first)

    assert waiting not in readers.reads() and not list_live(harness, 1)


def test_with_other_proof_left_only_the_day_and_link_go(harness, readers, upload, waiting):
    approved_on = harness.services.today
    readers.wait(5)
    set_reads(harness.services, waiting, "500")
    entry = upload(approved_on + timedelta(2))
    assert list_live(harness, 9) == {waiting: (approved_on + timedelta(2), LINK)}

    undo_entry(harness.services, entry)

    assert list_live(harness, 9) == {waiting: (approved_on, None)}


@pytest.mark.parametrize("says_first", [True, False])
def test_what_a_person_confirmed_stays_live_with_its_bundle(
    harness, editor, upload, waiting, says_first
):
    editor.approve(second := editor.add(SECOND))
    editor.bundle(waiting, second)
    if says_first:
        editor.resolve(waiting, "live", url=LINK)
    entry = upload(harness.services.today)
    if not says_first:
        pasting.set_address(harness.services, harness.deliveries(waiting)["mp"], "mei", LINK)
        harness.work()

    undo_entry(harness.services, entry)

    today = harness.services.today
    assert list_live(harness, 1) == {waiting: (today, LINK), second: (today, None)}


def test_a_draft_withdrawn_meanwhile_is_held_and_not_deleted(
    harness, editor, wechat, upload, waiting
):
    entry = upload()
    editor.withdraw(waiting)
    writes = list_writes(wechat)

    undo_entry(harness.services, entry)
    editor.look(waiting)

    delivery = harness.deliveries(waiting)["mp"]
    assert (delivery.status, delivery.public) == ("held", False)
    assert editor.status(waiting) == "withdrawn" and list_writes(wechat) == writes


def test_a_delivery_that_is_busy_at_the_undo_follows_later(harness, editor, upload, waiting):
    entry = upload()
    delivery = harness.deliveries(waiting)["mp"]
    with pytest.raises(Refused, match="undo that import or match"):
        pasting.mark_unsent(harness.services, delivery, "mei")
    with harness.store.deliveries.claim(delivery.id):
        undo_entry(harness.services, entry)

    follow_readings(harness.services)

    assert editor.states(waiting) == {"mp": "manual"}


def test_a_post_that_is_not_to_be_counted_stays_live_and_is_not_asked_for(
    harness, editor, readers, upload, waiting
):
    upload()
    [reading] = harness.store.readership.of_article(waiting)

    remove_count(harness.services, reading.id, for_good=True)
    readers.wait(8)

    assert editor.states(waiting) == {"mp": "live"}
    assert list_articles_without_reads(harness.services) == []


def test_a_date_with_no_year_is_the_same_post_a_year_later(harness, readers, upload, waiting):
    day = harness.services.today
    for _ in range(2):
        upload(f"{day.month}月{day.day}日", link="")
        upload(f"{day.month}月{day.day}日", "An older piece", link="")
        readers.wait(370)

    assert readers.reads() == {waiting: 520, "An older piece": 520}
    assert {each.published for each in readers.results()} == {day}
    assert list_live(harness, 999) == {waiting: (day, None)}


@pytest.mark.both_databases
def test_today_and_readership_agree_with_two_workflows_and_two_destinations(
    harness, editor, readers, mei
):
    harness.configure({name: {"type": "wechat", "route": "paste"} for name in ("mp", "mp2")})
    harness.home.workflow("weekly", sources=[harness.news.url])
    harness.reopen()
    for number, workflow in enumerate(("daily", "daily", "weekly")):
        content = Content(f"Piece {number}", f"Text {number}.\n")
        article = drafts.add(harness.services, workflow, content, "mei").article_id
        editor.approve(article)
        for destination in ("mp", "mp2"):
            editor.resolve(article, "live", destination)
    readers.wait(8)

    today = mei.get("/")

    assert len(list_articles_without_reads(harness.services)) == 3
    for workflow, said in (("daily", "2 articles still have"), ("weekly", "1 article still has")):
        assert f"{said} no reads" in today.follow(f"{workflow} · {said} no reads").text
