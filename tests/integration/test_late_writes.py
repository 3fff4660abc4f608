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
    done_by_people_there,
    edit_there,
    there,
    through,
)
from tests.support.plugins import add_plugin, reopen
from tests.support.web import DROP, Reply
from tests.support.wechat_publishing import DELETED, RUNNING
from tests.support.wordpress_posts import names, writes_a_post

STRIP_COMMENTS = "add_filter('content_save_pre', fn($c) => preg_replace('/<!--.*?-->/s', '', $c));"
STRIP_ALL = (
    "add_filter('content_save_pre', fn($c) => preg_replace('/<!--.*?-->|<.?span.*?>/s', '', $c));"
)


@pytest.fixture
def article(on_wordpress):
    return on_wordpress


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


def show_article(newsroom, article):
    return format_article(newsroom.services, newsroom.store.articles.get(article))


def test_a_late_release_does_not_outlast_a_withdrawal(
    any_site, newsroom, editor, article, wordpress, hasty, late
):
    land = late()
    hasty("approve", article)
    editor.withdraw(article)
    assert "may be live" in show_article(newsroom, article) and "withdrawn" not in show_article(
        newsroom, article
    )

    land()

    assert there(wordpress) == ("draft", "fly") and editor.status(article) == "withdrawn"
    assert done_by_people_there(newsroom, article) == []


def test_a_late_update_does_not_outlast_the_approved_text(
    any_site, newsroom, editor, article, wordpress, hasty, late
):
    land = late()
    hasty("edit", article, markdown=GLIDE)
    editor.edit(article, markdown=DRIFT)
    editor.approve(article)

    land()

    assert there(wordpress) == ("publish", "drift") and editor.states(article) == {"blog": "live"}
    assert done_by_people_there(newsroom, article) == []


def test_a_release_that_never_lands_is_called_withdrawn_only_after_its_deadline(
    newsroom, editor, article, hasty, late
):
    late()
    hasty("approve", article)
    editor.withdraw(article)

    def said():
        told = article_to_json(newsroom.services, newsroom.store.articles.get(article))
        return told["status"], *(told["deliveries"][0][k] for k in ("status", "may_be_live"))

    newsroom.ahead += timedelta(minutes=58)
    newsroom.work()
    assert said() == ("withdrawing", "draft", True)
    newsroom.work(patience=PAST_THE_DEADLINE)
    assert said() == ("withdrawn", "withdrawn", False)
    assert newsroom.store.deliveries.unfinished() == []


def test_a_write_that_lands_past_its_deadline_is_still_known_as_ours(
    newsroom, editor, article, wordpress, hasty, late
):
    land = late()
    hasty("approve", article)
    editor.withdraw(article)
    newsroom.ahead += PAST_THE_DEADLINE
    newsroom.work()

    land()
    run_overdue_maintenance(newsroom.services)
    newsroom.work()

    assert there(wordpress) == ("draft", "fly") and done_by_people_there(newsroom, article) == []


def test_a_live_post_gets_back_its_text_address_date_and_tags_while_a_newer_text_waits(
    newsroom, editor, article, wordpress, hasty, late
):
    land = late()
    hasty("edit", article, markdown=GLIDE, slug="old", tags=("old",))
    editor.edit(article, markdown=DRIFT, slug="new", tags=("new",))
    editor.approve(article)
    wordpress.api("POST", f"posts/{wordpress.posts()[0]['id']}", date_gmt="2020-01-01T00:00:00")
    editor.edit(article, markdown="Not approved.\n")
    editor.look(article)

    land()

    [post] = wordpress.posts()
    assert there(wordpress) == ("publish", "drift") and editor.status(article) == "review"
    assert (post["slug"], post["date_gmt"]) == ("new", "2020-01-01T00:00:00")
    assert names(wordpress, "tags", post["tags"]) == {"new"}


def test_a_late_take_down_does_not_outlast_a_new_approval(editor, article, wordpress, hasty, late):
    editor.approve(article)
    land = late()
    editor.withdraw(article)
    editor.edit(article, markdown=GLIDE)
    editor.approve(article)

    land()

    assert there(wordpress) == ("publish", "glide")


def test_a_late_release_does_not_outlast_a_schedule(
    newsroom, editor, article, wordpress, hasty, late
):
    land, at = late(), (newsroom.clock() + timedelta(days=1)).replace(microsecond=0)
    hasty("approve", article)
    editor.approve(article, at=at)

    land()

    assert there(wordpress) == ("future", "fly")
    assert newsroom.deliveries(article)["blog"].goes_out_at == at


def test_a_late_release_does_not_publish_an_article_that_is_back_in_review(
    editor, article, wordpress, hasty, late
):
    land = late()
    hasty("approve", article)
    editor.edit(article, markdown=GLIDE)

    land()

    assert there(wordpress) == ("draft", "glide") and editor.status(article) == "review"


@pytest.mark.parametrize("transport", ["rest", "xmlrpc"])
def test_a_rejected_draft_is_erased_so_that_no_late_release_can_revive_it(
    newsroom, editor, wordpress, relay, hasty, late, transport
):
    newsroom.configure({"blog": through(relay, wordpress, transport=transport)})
    article, land = editor.add(), late()
    hasty("approve", article)
    editor.reject(article)
    assert editor.states(article) == {"blog": "withdrawn"}

    land()

    assert wordpress.posts() == []


def test_a_late_removal_does_not_take_the_post_that_was_approved_since(
    newsroom, editor, article, wordpress, late
):
    land = late()
    newsroom.ahead += timedelta(days=8)
    run_overdue_maintenance(newsroom.services)
    newsroom.work(patience=timedelta())
    assert editor.status(article) == "expired"
    editor.approve(article)

    land()

    assert [post["status"] for post in wordpress.posts()] == ["trash", "publish"]


def test_a_post_that_a_person_trashed_goes_back_to_the_trash_or_further(
    newsroom, editor, article, wordpress, hasty, late
):
    land = late()
    hasty("approve", article)
    editor.withdraw(article)
    wordpress.api("DELETE", f"posts/{wordpress.posts()[0]['id']}")
    editor.look(article)

    land()

    assert {post["status"] for post in wordpress.posts()} <= {"trash"}


def test_the_spare_draft_of_a_late_create_is_removed(newsroom, editor, wordpress, relay, late):
    newsroom.configure({"blog": through(relay, wordpress)})
    land = late()
    editor.approve(editor.add())

    land()

    assert there(wordpress) == ("publish", "fly")


def test_a_spare_draft_that_is_being_removed_is_not_taken_for_the_real_one(
    newsroom, editor, wordpress, relay, hasty, late
):
    newsroom.configure({"blog": through(relay, wordpress)})
    land_create = late()
    article = hasty("add")
    drafts.approve(newsroom.services, article, "mei")
    editor.withdraw(article)
    land_removal = late()
    land_create()

    editor.approve(article)
    land_removal()

    assert there(wordpress) == ("publish", "fly")


def test_a_write_is_still_ours_when_a_read_fails_just_after_it_is_seen(
    newsroom, article, wordpress, relay, hasty, late
):
    land, reads = late(), count()
    hasty("approve", article)
    land(then_work=False)
    relay.meddle = lambda request, forward: Reply("", 500) if next(reads) == 1 else forward()

    newsroom.work()

    assert there(wordpress) == ("publish", "fly") and done_by_people_there(newsroom, article) == []


def test_a_persons_edit_that_a_late_write_replaced_is_offered_back(
    newsroom, editor, article, wordpress, late
):
    land = late()
    editor.edit(article, markdown=GLIDE)
    editor.edit(article, markdown=DRIFT)
    [post] = wordpress.posts()
    wordpress.api("POST", f"posts/{post['id']}", content="<p>The ferries now sink.</p>")

    land_slowly(wordpress, land)
    newsroom.work()

    assert there(wordpress) == ("draft", "drift") and editor.states(article) == {"blog": "held"}
    editor.resolve(article, "theirs")
    assert there(wordpress) == ("draft", "sink") and editor.states(article) == {"blog": "draft"}


def test_our_own_text_is_not_offered_back_when_a_slow_write_is_dated_before_it(
    newsroom, editor, article, wordpress, hasty, late
):
    land = late()
    hasty("approve", article)
    editor.edit(article, markdown=GLIDE)
    land_slowly(wordpress, land)

    newsroom.work()

    assert there(wordpress) == ("draft", "glide") and editor.states(article) == {"blog": "draft"}


def test_a_persons_edit_at_the_moment_of_a_write_is_offered_back(
    newsroom, editor, article, wordpress, relay
):
    def edit_first(request, forward):
        if writes_a_post(request):
            edit_there(wordpress)
        return forward()

    relay.meddle = edit_first
    editor.edit(article, markdown=DRIFT)

    assert "sink" in newsroom.deliveries(article)["blog"].conflict.content.markdown
    editor.resolve(article, "ours")
    assert there(wordpress) == ("draft", "drift") and editor.states(article) == {"blog": "draft"}


def test_a_persons_edit_on_top_of_an_unanswered_write_is_theirs(
    newsroom, editor, article, wordpress, relay, hasty
):
    def lose_the_reply(request, forward):
        reply = forward()
        return DROP if writes_a_post(request) else reply

    relay.meddle = lose_the_reply
    hasty("edit", article, markdown=GLIDE)
    edit_there(wordpress)

    newsroom.work()

    assert there(wordpress) == ("draft", "sink")
    assert done_by_people_there(newsroom, article) == ["edited"]


def test_a_site_that_never_answers_a_write_still_gets_there(editor, article, wordpress, relay):
    def gateway_timeout(request, forward):
        reply = forward()
        return Reply("", 504) if writes_a_post(request) else reply

    relay.meddle = gateway_timeout
    editor.edit(article, markdown=GLIDE)
    editor.approve(article)

    assert there(wordpress) == ("publish", "glide") and editor.states(article) == {"blog": "live"}


def test_a_publish_that_was_stored_behind_a_502_may_be_live_until_it_is_known(
    newsroom, editor, article, wordpress, relay, mei
):
    def store_then_fail(request, forward):
        reply = forward()
        if not writes_a_post(request):
            return reply
        relay.meddle = lambda request, forward: Reply("", 503)
        return Reply("", 502)

    relay.meddle = store_then_fail
    editor.approve(article)
    assert "May be live" in mei.get(f"/articles/{article}").text
    editor.reject(article)
    newsroom.work(patience=timedelta(minutes=31))
    newsroom.ahead += PAST_THE_DEADLINE
    newsroom.work()
    assert there(wordpress) == ("publish", "fly") and "May be live" in mei.get("/").text

    relay.meddle = lambda request, forward: forward()
    newsroom.work(patience=PAST_THE_DEADLINE)

    assert there(wordpress) == ("trash", "fly") and "May be live" not in mei.get("/").text


def test_a_post_that_may_be_live_cannot_be_given_up_before_its_deadline(
    newsroom, editor, article, relay, hasty, late
):
    late()
    hasty("approve", article)
    relay.meddle = lambda request, forward: Reply("", 401)
    newsroom.work()

    with pytest.raises(Refused, match="can still land"):
        editor.resolve(article, "gone")
    newsroom.ahead += PAST_THE_DEADLINE
    editor.resolve(article, "gone")
    assert editor.states(article) == {"blog": "withdrawn"}


def test_a_post_that_should_be_down_is_never_given_up_on(
    newsroom, editor, article, wordpress, relay
):
    editor.approve(article)
    relay.meddle = lambda request, forward: Reply("", 503)
    editor.withdraw(article)
    for _ in range(10):
        newsroom.ahead += timedelta(hours=3)
        newsroom.work()
    assert "[withdrawing]" in show_article(newsroom, article)

    relay.meddle = lambda request, forward: forward()
    newsroom.work(patience=timedelta(hours=9))

    assert there(wordpress) == ("draft", "fly")


def test_reads_pass_a_cache_that_ignores_no_cache(newsroom, editor, wordpress, relay):
    kept = {}

    def cache(request, forward):
        if request.method != "GET":
            return forward()
        return kept.setdefault(str(sorted(request.query.items())), forward())

    relay.meddle = cache
    newsroom.configure({"blog": through(relay, wordpress)})
    article = editor.add()
    editor.approve(article)

    assert there(wordpress) == ("publish", "fly") and editor.states(article) == {"blog": "live"}


def test_a_late_wechat_update_cannot_reach_the_draft_that_is_to_be_sent(
    newsroom, editor, wechat, hasty, late_call
):
    newsroom.configure({"mp": wechat.settings()})
    article, land = editor.add(), late_call("draft/update")
    hasty("edit", article, markdown=GLIDE)
    editor.edit(article, markdown=DRIFT)
    editor.approve(article)
    writes = len(wechat.calls("draft/update"))

    land()

    assert len(wechat.calls("draft/update")) == writes and editor.states(article) == {
        "mp": "manual"
    }
    assert len(wechat.drafts) == 1 and "drift" in str(wechat.drafts)


def test_a_late_wechat_update_is_corrected(newsroom, editor, wechat, on_wechat, hasty, late_call):
    land = late_call("draft/update")
    hasty("edit", on_wechat, markdown=GLIDE)
    editor.edit(on_wechat, markdown=DRIFT)

    land()

    assert "drift" in str(wechat.drafts) and done_by_people_there(newsroom, on_wechat) == []


def test_the_spare_wechat_draft_of_a_late_create_is_removed(newsroom, editor, wechat, late_call):
    newsroom.configure({"mp": wechat.settings()})
    land = late_call("draft/add")
    article = editor.add()
    editor.edit(article, markdown=GLIDE)

    land()

    assert list(wechat.drafts) == [newsroom.deliveries(article)["mp"].remote.id]


def test_the_spare_draft_of_a_late_bundle_is_removed(newsroom, editor, wechat, late_call):
    newsroom.configure({"mp": wechat.settings()})
    first, second = editor.add(), editor.add()
    editor.edit(second, title="Another", markdown=GLIDE)
    land = late_call("draft/add")
    editor.bundle(first, second)

    land()

    assert list(wechat.drafts) == [newsroom.deliveries(first)["mp"].remote.id]


def test_a_lost_request_to_publish_on_wechat_may_be_live(newsroom, editor, wechat, on_wechat):
    wechat.fail("freepublish/submit", DROP)

    editor.approve(on_wechat)

    assert "may be live" in show_article(newsroom, on_wechat)


def test_an_approval_ends_the_wait_to_take_down_what_wechat_may_be_publishing(
    newsroom, editor, wechat, on_wechat
):
    wechat.fail("freepublish/submit", DROP, after=True)
    wechat.publications.outcome = RUNNING
    editor.approve(on_wechat)
    editor.withdraw(on_wechat)

    editor.approve(on_wechat)
    wechat.publications.finish()
    newsroom.work(patience=PAST_THE_DEADLINE)

    assert len(wechat.publications.live()) == 1 and editor.states(on_wechat) == {"mp": "live"}


def test_a_late_wechat_delete_does_not_outlast_a_new_approval(
    newsroom, editor, wechat, on_wechat, hasty, late_call
):
    editor.approve(on_wechat)
    land = late_call("freepublish/delete")
    hasty("withdraw", on_wechat)
    editor.approve(on_wechat)

    land()

    assert len(wechat.publications.live()) == 1 and editor.states(on_wechat) == {"mp": "live"}


def test_an_article_that_was_deleted_in_wechat_stops_being_called_live(
    newsroom, editor, wechat, on_wechat
):
    editor.approve(on_wechat)
    wechat.publications.all[0].status = DELETED
    newsroom.ahead += timedelta(days=1)

    editor.look(on_wechat)

    assert editor.states(on_wechat) == {"mp": "withdrawn"}


def test_a_plugins_release_with_no_answer_is_undone_at_once_and_at_its_deadline(
    newsroom, editor, hasty
):
    state = newsroom.home.write("state", "private")
    add_plugin(
        newsroom.home,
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
    newsroom.home.settings(destinations={"mine": {"type": "mine"}})
    reopen(newsroom)
    article = editor.add()
    hasty("approve", article)

    editor.withdraw(article)

    assert state.read_text() == "private" and "may be live" in show_article(newsroom, article)
    state.write_text("public")
    newsroom.work(patience=PAST_THE_DEADLINE)
    assert state.read_text() == "private" and "[withdrawn]" in show_article(newsroom, article)
