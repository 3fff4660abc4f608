"""A write that lands minutes late is known as ours, and the last instruction holds."""

from datetime import timedelta
from itertools import count

import pytest

from publisher.actions import drafts
from publisher.actions.runs import run_overdue_maintenance
from publisher.cli.article_views import article_to_json, format_article
from publisher.domain.errors import Refused
from tests.support.late_writes import (
    DRIFT,
    GLIDE,
    PAST_THE_DEADLINE,
    edit_in_wordpress,
    list_remote_actions,
    read_post_state,
    relayed_settings,
)
from tests.support.plugins import add_plugin, reopen
from tests.support.web import DROP, Reply
from tests.support.wechat_publishing import DELETED, RUNNING
from tests.support.wordpress_posts import read_term_names, writes_a_post

STRIP_COMMENTS = "add_filter('content_save_pre', fn($c) => preg_replace('/<!--.*?-->/s', '', $c));"
STRIP_ALL = (
    "add_filter('content_save_pre', fn($c) => preg_replace('/<!--.*?-->|<.?span.*?>/s', '', $c));"
)


@pytest.fixture
def article(wordpress_article):
    return wordpress_article


@pytest.fixture(params=["", STRIP_COMMENTS, STRIP_ALL], ids=["plain", "no comments", "no marks"])
def any_site(request, wordpress):
    wordpress.plugin(request.param)


def land_slowly(wordpress, land):
    """WordPress dates a write by when it began, so a slow one is dated before those it follows."""
    backdating = wordpress.plugin("""
        add_filter('wp_insert_post_data', fn($post) => array_fill_keys(
            ['post_date', 'post_date_gmt', 'post_modified', 'post_modified_gmt'],
            '2020-01-01 00:00:00'
        ) + $post);
    """)
    land(then_work=False)
    backdating.unlink()


def show_article(harness, article):
    return format_article(harness.services, harness.store.articles.get(article))


def test_a_late_release_does_not_outlast_a_withdrawal(
    any_site, harness, editor, article, wordpress, act_at_once, delay_next_write
):
    land = delay_next_write()
    act_at_once("approve", article)
    editor.withdraw(article)
    assert "may be live" in show_article(harness, article) and "withdrawn" not in show_article(
        harness, article
    )

    land()

    assert read_post_state(wordpress) == ("draft", "fly") and editor.status(article) == "withdrawn"
    assert list_remote_actions(harness, article) == []


def test_a_late_update_does_not_outlast_the_approved_text(
    any_site, harness, editor, article, wordpress, act_at_once, delay_next_write
):
    land = delay_next_write()
    act_at_once("edit", article, markdown=GLIDE)
    editor.edit(article, markdown=DRIFT)
    editor.approve(article)

    land()

    assert read_post_state(wordpress) == ("publish", "drift") and editor.states(article) == {
        "blog": "live"
    }
    assert list_remote_actions(harness, article) == []


def test_a_release_that_never_lands_is_called_withdrawn_only_after_its_deadline(
    harness, editor, article, act_at_once, delay_next_write
):
    delay_next_write()
    act_at_once("approve", article)
    editor.withdraw(article)

    def said():
        told = article_to_json(harness.services, harness.store.articles.get(article))
        return told["status"], *(told["deliveries"][0][k] for k in ("status", "may_be_live"))

    harness.clock_offset += timedelta(minutes=58)
    harness.work()
    assert said() == ("withdrawing", "draft", True)
    harness.work(max_wait=PAST_THE_DEADLINE)
    assert said() == ("withdrawn", "withdrawn", False)
    assert harness.store.deliveries.unfinished() == []


def test_a_write_that_lands_past_its_deadline_is_still_known_as_ours(
    harness, editor, article, wordpress, act_at_once, delay_next_write
):
    land = delay_next_write()
    act_at_once("approve", article)
    editor.withdraw(article)
    harness.clock_offset += PAST_THE_DEADLINE
    harness.work()

    land()
    run_overdue_maintenance(harness.services)
    harness.work()

    assert (
        read_post_state(wordpress) == ("draft", "fly")
        and list_remote_actions(harness, article) == []
    )


def test_a_live_post_gets_back_its_text_address_date_and_tags_while_a_newer_text_waits(
    harness, editor, article, wordpress, act_at_once, delay_next_write
):
    land = delay_next_write()
    act_at_once("edit", article, markdown=GLIDE, slug="old", tags=("old",))
    editor.edit(article, markdown=DRIFT, slug="new", tags=("new",))
    editor.approve(article)
    wordpress.api("POST", f"posts/{wordpress.posts()[0]['id']}", date_gmt="2020-01-01T00:00:00")
    editor.edit(article, markdown="Not approved.\n")
    editor.look(article)

    land()

    [post] = wordpress.posts()
    assert read_post_state(wordpress) == ("publish", "drift") and editor.status(article) == "review"
    assert (post["slug"], post["date_gmt"]) == ("new", "2020-01-01T00:00:00")
    assert read_term_names(wordpress, "tags", post["tags"]) == {"new"}


def test_a_late_take_down_does_not_outlast_a_new_approval(
    editor, article, wordpress, act_at_once, delay_next_write
):
    editor.approve(article)
    land = delay_next_write()
    editor.withdraw(article)
    editor.edit(article, markdown=GLIDE)
    editor.approve(article)

    land()

    assert read_post_state(wordpress) == ("publish", "glide")


def test_a_late_release_does_not_outlast_a_schedule(
    harness, editor, article, wordpress, act_at_once, delay_next_write
):
    land, at = delay_next_write(), (harness.clock() + timedelta(days=1)).replace(microsecond=0)
    act_at_once("approve", article)
    editor.approve(article, at=at)

    land()

    assert read_post_state(wordpress) == ("future", "fly")
    assert harness.deliveries(article)["blog"].goes_out_at == at


@pytest.mark.parametrize("last", ["publish", "future"])
def test_a_release_for_another_time_that_lands_just_after_the_last_one_does_not_outlast_it(
    harness, editor, wordpress, relay, act_at_once, delay_next_write, last
):
    """XML-RPC answers a write without the post, so the late write is in what is read back."""
    harness.configure({"blog": relayed_settings(relay, wordpress, transport="xmlrpc")})
    article, at = editor.add(), (harness.clock() + timedelta(days=1)).replace(microsecond=0)
    times = {"publish": (at, None), "future": (None, at)}[last]
    land = delay_next_write()
    act_at_once("approve", article, at=times[0])
    # A write that is held inside PHP has passed its `if_not_modified_since` already.
    wordpress.plugin("""
        add_filter('wp_insert_post_data', fn($post) => array_fill_keys(
            ['post_modified', 'post_modified_gmt'], '2020-01-01 00:00:00'
        ) + $post);
    """)

    def land_after_the_write(request, forward):
        reply = forward()
        if writes_a_post(request):
            relay.intercept = lambda request, forward: forward()
            land(then_work=False)
        return reply

    relay.intercept = land_after_the_write
    editor.approve(article, at=times[1])
    harness.work()

    assert read_post_state(wordpress) == (last, "fly")
    assert list_remote_actions(harness, article) == []


@pytest.mark.parametrize(("action", "left"), [("edit", ["glide"]), ("reject", [])])
def test_a_late_write_that_happens_to_cancel_a_schedule_does_not_end_the_work(
    harness, editor, article, wordpress, act_at_once, delay_next_write, action, left
):
    land = delay_next_write()
    act_at_once("edit", article, markdown=DRIFT)
    editor.approve(article, at=harness.clock() + timedelta(days=1))
    harness.work, work = lambda: None, harness.work
    getattr(editor, action)(article, **{"markdown": GLIDE} if action == "edit" else {})
    harness.work = work

    land()

    drafts_left = [post for post in wordpress.posts() if post["status"] != "trash"]
    assert [read_post_state(wordpress)[1] for _ in drafts_left] == left


def test_a_late_release_does_not_publish_an_article_that_is_back_in_review(
    editor, article, wordpress, act_at_once, delay_next_write
):
    land = delay_next_write()
    act_at_once("approve", article)
    editor.edit(article, markdown=GLIDE)

    land()

    assert read_post_state(wordpress) == ("draft", "glide") and editor.status(article) == "review"


@pytest.mark.parametrize("transport", ["rest", "xmlrpc"])
def test_a_rejected_draft_is_erased_so_that_no_late_release_can_revive_it(
    harness, editor, wordpress, relay, act_at_once, delay_next_write, transport
):
    harness.configure({"blog": relayed_settings(relay, wordpress, transport=transport)})
    article, land = editor.add(), delay_next_write()
    act_at_once("approve", article)
    editor.reject(article)
    assert editor.states(article) == {"blog": "withdrawn"}

    land()

    assert wordpress.posts() == []


def test_a_late_removal_does_not_take_the_post_that_was_approved_since(
    harness, editor, article, wordpress, delay_next_write
):
    land = delay_next_write()
    harness.clock_offset += timedelta(days=8)
    run_overdue_maintenance(harness.services)
    harness.work(max_wait=timedelta())
    assert editor.status(article) == "expired"
    editor.approve(article)

    land()

    assert [post["status"] for post in wordpress.posts()] == ["trash", "publish"]


def test_a_post_that_a_person_trashed_goes_back_to_the_trash_or_further(
    harness, editor, article, wordpress, act_at_once, delay_next_write
):
    land = delay_next_write()
    act_at_once("approve", article)
    editor.withdraw(article)
    wordpress.api("DELETE", f"posts/{wordpress.posts()[0]['id']}")
    editor.look(article)

    land()

    assert {post["status"] for post in wordpress.posts()} <= {"trash"}


def test_the_spare_draft_of_a_late_create_is_removed(
    harness, editor, wordpress, relay, delay_next_write
):
    harness.configure({"blog": relayed_settings(relay, wordpress)})
    land = delay_next_write()
    editor.approve(editor.add())

    land()

    assert read_post_state(wordpress) == ("publish", "fly")


def test_a_spare_draft_that_is_being_removed_is_not_taken_for_the_real_one(
    harness, editor, wordpress, relay, act_at_once, delay_next_write
):
    harness.configure({"blog": relayed_settings(relay, wordpress)})
    land_create = delay_next_write()
    article = act_at_once("add")
    drafts.approve(harness.services, article, "mei")
    editor.withdraw(article)
    land_removal = delay_next_write()
    land_create()

    editor.approve(article)
    land_removal()

    assert read_post_state(wordpress) == ("publish", "fly")


def test_a_write_is_still_ours_when_a_read_fails_just_after_it_is_seen(
    harness, article, wordpress, relay, act_at_once, delay_next_write
):
    land, reads = delay_next_write(), count()
    act_at_once("approve", article)
    land(then_work=False)
    relay.intercept = lambda request, forward: Reply("", 500) if next(reads) == 1 else forward()

    harness.work()

    assert (
        read_post_state(wordpress) == ("publish", "fly")
        and list_remote_actions(harness, article) == []
    )


def test_a_persons_edit_that_a_late_write_replaced_is_offered_back(
    harness, editor, article, wordpress, delay_next_write
):
    land = delay_next_write()
    editor.edit(article, markdown=GLIDE)
    editor.edit(article, markdown=DRIFT)
    [post] = wordpress.posts()
    wordpress.api("POST", f"posts/{post['id']}", content="<p>The ferries now sink.</p>")

    land_slowly(wordpress, land)
    harness.work()

    assert read_post_state(wordpress) == ("draft", "drift") and editor.states(article) == {
        "blog": "held"
    }
    editor.resolve(article, "theirs")
    assert read_post_state(wordpress) == ("draft", "sink") and editor.states(article) == {
        "blog": "draft"
    }


def test_our_own_text_is_not_offered_back_when_a_slow_write_is_dated_before_it(
    harness, editor, article, wordpress, act_at_once, delay_next_write
):
    land = delay_next_write()
    act_at_once("approve", article)
    editor.edit(article, markdown=GLIDE)
    land_slowly(wordpress, land)

    harness.work()

    assert read_post_state(wordpress) == ("draft", "glide") and editor.states(article) == {
        "blog": "draft"
    }


def test_a_persons_edit_at_the_moment_of_a_write_is_offered_back(
    harness, editor, article, wordpress, relay
):
    def edit_first(request, forward):
        if writes_a_post(request):
            edit_in_wordpress(wordpress)
        return forward()

    relay.intercept = edit_first
    editor.edit(article, markdown=DRIFT)

    assert "sink" in harness.deliveries(article)["blog"].conflict.content.markdown
    editor.resolve(article, "ours")
    assert read_post_state(wordpress) == ("draft", "drift") and editor.states(article) == {
        "blog": "draft"
    }


def test_a_persons_edit_on_top_of_an_unanswered_write_is_theirs(
    harness, editor, article, wordpress, relay, act_at_once
):
    def lose_the_reply(request, forward):
        reply = forward()
        return DROP if writes_a_post(request) else reply

    relay.intercept = lose_the_reply
    act_at_once("edit", article, markdown=GLIDE)
    edit_in_wordpress(wordpress)

    harness.work()

    assert read_post_state(wordpress) == ("draft", "sink")
    assert list_remote_actions(harness, article) == ["edited"]


def test_a_site_that_never_answers_a_write_still_gets_there(editor, article, wordpress, relay):
    def gateway_timeout(request, forward):
        reply = forward()
        return Reply("", 504) if writes_a_post(request) else reply

    relay.intercept = gateway_timeout
    editor.edit(article, markdown=GLIDE)
    editor.approve(article)

    assert read_post_state(wordpress) == ("publish", "glide") and editor.states(article) == {
        "blog": "live"
    }


def test_a_publish_that_was_stored_behind_a_502_may_be_live_until_it_is_known(
    harness, editor, article, wordpress, relay, mei
):
    def store_then_fail(request, forward):
        reply = forward()
        if not writes_a_post(request):
            return reply
        relay.intercept = lambda request, forward: Reply("", 503)
        return Reply("", 502)

    relay.intercept = store_then_fail
    editor.approve(article)
    assert "May be live" in mei.get(f"/articles/{article}").text
    editor.reject(article)
    harness.work(max_wait=timedelta(minutes=31))
    harness.clock_offset += PAST_THE_DEADLINE
    harness.work()
    assert read_post_state(wordpress) == ("publish", "fly") and "May be live" in mei.get("/").text

    relay.intercept = lambda request, forward: forward()
    harness.work(max_wait=PAST_THE_DEADLINE)

    assert read_post_state(wordpress) == ("trash", "fly") and "May be live" not in mei.get("/").text


def test_a_post_that_may_be_live_cannot_be_given_up_before_its_deadline(
    harness, editor, article, relay, act_at_once, delay_next_write
):
    delay_next_write()
    act_at_once("approve", article)
    relay.intercept = lambda request, forward: Reply("", 401)
    harness.work()

    with pytest.raises(Refused, match="can still land"):
        editor.resolve(article, "gone")
    harness.clock_offset += PAST_THE_DEADLINE
    editor.resolve(article, "gone")
    assert editor.states(article) == {"blog": "withdrawn"}


def test_a_post_that_should_be_down_is_never_given_up_on(
    harness, editor, article, wordpress, relay
):
    editor.approve(article)
    relay.intercept = lambda request, forward: Reply("", 503)
    editor.withdraw(article)
    for _ in range(10):
        harness.clock_offset += timedelta(hours=3)
        harness.work()
    assert "[withdrawing]" in show_article(harness, article)

    relay.intercept = lambda request, forward: forward()
    harness.work(max_wait=timedelta(hours=9))

    assert read_post_state(wordpress) == ("draft", "fly")


def test_reads_pass_a_cache_that_ignores_no_cache(harness, editor, wordpress, relay):
    kept = {}

    def cache(request, forward):
        if request.method != "GET":
            return forward()
        return kept.setdefault(str(sorted(request.query.items())), forward())

    relay.intercept = cache
    harness.configure({"blog": relayed_settings(relay, wordpress)})
    article = editor.add()
    editor.approve(article)

    assert read_post_state(wordpress) == ("publish", "fly") and editor.states(article) == {
        "blog": "live"
    }


def test_a_late_wechat_update_cannot_reach_the_draft_that_is_to_be_sent(
    harness, editor, wechat, act_at_once, delay_next_call
):
    harness.configure({"mp": wechat.settings()})
    article, land = editor.add(), delay_next_call("draft/update")
    act_at_once("edit", article, markdown=GLIDE)
    editor.edit(article, markdown=DRIFT)
    editor.approve(article)
    writes = len(wechat.calls("draft/update"))

    land()

    assert len(wechat.calls("draft/update")) == writes and editor.states(article) == {
        "mp": "manual"
    }
    assert len(wechat.drafts) == 1 and "drift" in str(wechat.drafts)


def test_a_late_wechat_update_is_corrected(
    harness, editor, wechat, wechat_article, act_at_once, delay_next_call
):
    land = delay_next_call("draft/update")
    act_at_once("edit", wechat_article, markdown=GLIDE)
    editor.edit(wechat_article, markdown=DRIFT)

    land()

    assert "drift" in str(wechat.drafts) and list_remote_actions(harness, wechat_article) == []


def test_the_spare_wechat_draft_of_a_late_create_is_removed(
    harness, editor, wechat, delay_next_call
):
    harness.configure({"mp": wechat.settings()})
    land = delay_next_call("draft/add")
    article = editor.add()
    editor.edit(article, markdown=GLIDE)

    land()

    assert list(wechat.drafts) == [harness.deliveries(article)["mp"].remote.id]


def test_the_spare_draft_of_a_late_bundle_is_removed(harness, editor, wechat, delay_next_call):
    harness.configure({"mp": wechat.settings()})
    first, second = editor.add(), editor.add()
    editor.edit(second, title="Another", markdown=GLIDE)
    land = delay_next_call("draft/add")
    editor.bundle(first, second)

    land()

    assert list(wechat.drafts) == [harness.deliveries(first)["mp"].remote.id]


def test_a_lost_request_to_publish_on_wechat_may_be_live(harness, editor, wechat, wechat_article):
    wechat.fail("freepublish/submit", DROP)

    editor.approve(wechat_article)

    assert "may be live" in show_article(harness, wechat_article)


def test_an_approval_ends_the_wait_to_take_down_what_wechat_may_be_publishing(
    harness, editor, wechat, wechat_article
):
    wechat.fail("freepublish/submit", DROP, after=True)
    wechat.publications.outcome = RUNNING
    editor.approve(wechat_article)
    editor.withdraw(wechat_article)

    editor.approve(wechat_article)
    wechat.publications.finish()
    harness.work(max_wait=PAST_THE_DEADLINE)

    assert len(wechat.publications.live()) == 1 and editor.states(wechat_article) == {"mp": "live"}


def test_a_late_wechat_delete_does_not_outlast_a_new_approval(
    harness, editor, wechat, wechat_article, act_at_once, delay_next_call
):
    editor.approve(wechat_article)
    land = delay_next_call("freepublish/delete")
    act_at_once("withdraw", wechat_article)
    editor.approve(wechat_article)

    land()

    assert len(wechat.publications.live()) == 1 and editor.states(wechat_article) == {"mp": "live"}


def test_an_article_that_was_deleted_in_wechat_stops_being_called_live(
    harness, editor, wechat, wechat_article
):
    editor.approve(wechat_article)
    wechat.publications.all[0].status = DELETED
    harness.clock_offset += timedelta(days=1)

    editor.look(wechat_article)

    assert editor.states(wechat_article) == {"mp": "withdrawn"}


def test_a_plugins_release_with_no_answer_is_undone_at_once_and_at_its_deadline(
    harness, editor, act_at_once
):
    state = harness.home.write("state", "private")
    add_plugin(
        harness.home,
        "mine",
        f"""
        from pathlib import Path
        @destination
        class Mine:
            def create(self, post): return "1"
            def release(self, id, post):
                Path({str(state)!r}).write_text("public")
                raise TimeoutError
            def take_down(self, id): Path({str(state)!r}).write_text("private")
        """,
    )
    harness.home.settings(destinations={"mine": {"type": "mine"}})
    reopen(harness)
    article = editor.add()
    act_at_once("approve", article)

    editor.withdraw(article)

    assert state.read_text() == "private" and "may be live" in show_article(harness, article)
    state.write_text("public")
    harness.work(max_wait=PAST_THE_DEADLINE)
    assert state.read_text() == "private" and "[withdrawn]" in show_article(harness, article)
