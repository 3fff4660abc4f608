"""What the editor decides next holds, whatever became of the request before it."""

from datetime import timedelta

import pytest

from publisher.actions import drafts
from publisher.actions.runs import run_overdue_maintenance
from tests.support.editor import SAMPLE_CONTENT
from tests.support.late_writes import DRIFT, GLIDE, edit_in_wordpress, read_post_state
from tests.support.web import DROP
from tests.support.wechat_publishing import RUNNING
from tests.support.wordpress_posts import writes_a_post

HOURS = timedelta(hours=3)


@pytest.fixture
def article(wordpress_article):
    return wordpress_article


def test_an_edit_does_not_cancel_a_withdrawal_that_is_yet_to_be_made(
    harness, editor, article, wordpress
):
    editor.approve(article)
    drafts.withdraw(harness.services, article, "mei")

    editor.edit(article, markdown=GLIDE)

    assert read_post_state(wordpress) == ("draft", "glide")
    wordpress.api("POST", f"posts/{wordpress.posts()[0]['id']}", status="publish")
    editor.look(article)
    editor.edit(article, markdown=DRIFT)
    assert read_post_state(wordpress) == ("publish", "glide")  # They have put it back themselves.


def test_a_release_that_never_arrived_is_not_recorded_as_out(
    harness, editor, article, wordpress, relay, act_at_once
):
    editor.approve(article)
    editor.edit(article, markdown=GLIDE)
    relay.intercept = lambda request, forward: DROP if writes_a_post(request) else forward()
    act_at_once("approve", article)

    editor.edit(article, markdown=DRIFT)

    assert read_post_state(wordpress) == ("publish", "fly")
    assert harness.deliveries(article)["blog"].released_revision == 1


def test_a_schedule_is_cancelled_even_if_both_sides_changed(harness, editor, article, wordpress):
    editor.approve(article, at=harness.clock() + timedelta(days=1))
    edit_in_wordpress(wordpress)

    editor.edit(article, markdown=GLIDE)

    held = harness.deliveries(article)["blog"]
    assert (
        read_post_state(wordpress) == ("draft", "sink") and "sink" in held.conflict.content.markdown
    )
    editor.resolve(article, "ours")
    assert read_post_state(wordpress) == ("draft", "glide")


def test_a_held_post_is_still_withdrawn_and_keeps_both_texts(harness, editor, article, wordpress):
    editor.approve(article)
    editor.edit(article, markdown=GLIDE)
    edit_in_wordpress(wordpress)
    editor.look(article)
    assert editor.states(article) == {"blog": "held"}

    editor.withdraw(article)

    held = harness.deliveries(article)["blog"]
    assert (
        read_post_state(wordpress) == ("draft", "sink") and "sink" in held.conflict.content.markdown
    )


@pytest.mark.parametrize("state", ["withdrawn", "expired"])
def test_an_edit_to_a_shelved_draft_is_taken_in_before_it_can_be_approved(
    harness, editor, article, wordpress, state
):
    if state == "withdrawn":
        editor.approve(article)
        editor.withdraw(article)
    else:
        harness.clock_offset += timedelta(days=8)
    edit_in_wordpress(wordpress)

    run_overdue_maintenance(harness.services)
    harness.work()

    assert editor.status(article) == state and read_post_state(wordpress) == ("draft", "sink")
    assert "sink" in harness.content(article).markdown


@pytest.mark.parametrize("title", [None, "Corrected"])
def test_what_never_reached_wechat_is_submitted_again_as_last_approved(
    harness, editor, wechat, wechat_article, title
):
    wechat.fail("freepublish/submit", DROP)
    editor.approve(wechat_article)
    if title:
        editor.edit(wechat_article, title=title)
        editor.approve(wechat_article)

    harness.work(max_wait=HOURS)

    [live] = wechat.publications.live()
    assert live["title"] == harness.content(wechat_article).title
    assert editor.states(wechat_article) == {"mp": "live"}


@pytest.mark.parametrize("arrives", [True, False])
def test_a_withdrawal_follows_what_wechat_may_still_be_publishing(
    harness, editor, wechat, wechat_article, arrives
):
    wechat.publications.outcome = RUNNING
    wechat.fail("freepublish/submit", DROP, times=int(not arrives))
    editor.approve(wechat_article)
    editor.withdraw(wechat_article)
    assert editor.states(wechat_article) == {"mp": "held"}

    wechat.publications.finish()
    harness.work(max_wait=HOURS * 2)

    assert editor.states(wechat_article) == {"mp": "withdrawn"} and wechat.publications.live() == []


def test_a_correction_that_wechat_cannot_take_does_not_block_a_withdrawal(
    editor, wechat, wechat_article
):
    editor.approve(wechat_article)
    editor.edit(wechat_article, title="Corrected")
    editor.approve(wechat_article)

    editor.withdraw(wechat_article)

    assert editor.states(wechat_article) == {"mp": "withdrawn"} and wechat.publications.live() == []


def test_an_article_withdrawn_before_it_was_staged_is_staged_once_it_is_edited(
    harness, editor, wechat
):
    harness.configure({"mp": wechat.settings()})
    article = drafts.add(harness.services, None, SAMPLE_CONTENT, "mei").article_id
    drafts.approve(harness.services, article, "mei")
    editor.withdraw(article)
    assert not wechat.drafts

    editor.edit(article, markdown=GLIDE)

    assert editor.states(article) == {"mp": "draft"} and "glide" in str(wechat.drafts)
