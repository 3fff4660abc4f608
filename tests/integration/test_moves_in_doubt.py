"""What the editor decides next holds, whatever became of the request before it."""

from datetime import timedelta

import pytest

from publisher.actions import drafts
from publisher.actions.runs import run_overdue_maintenance
from tests.support.editor import OURS
from tests.support.late_writes import DRIFT, GLIDE, edit_there, there
from tests.support.web import DROP
from tests.support.wechat_publishing import RUNNING
from tests.support.wordpress_posts import writes_a_post

HOURS = timedelta(hours=3)


@pytest.fixture
def article(on_wordpress):
    return on_wordpress


def test_an_edit_does_not_cancel_a_withdrawal_that_is_yet_to_be_made(
    newsroom, editor, article, wordpress
):
    editor.approve(article)
    drafts.withdraw(newsroom.services, article, "mei")

    editor.edit(article, markdown=GLIDE)

    assert there(wordpress) == ("draft", "glide")
    wordpress.api("POST", f"posts/{wordpress.posts()[0]['id']}", status="publish")
    editor.look(article)
    editor.edit(article, markdown=DRIFT)
    assert there(wordpress) == ("publish", "glide")  # They have put it back themselves.


def test_a_release_that_never_arrived_is_not_recorded_as_out(
    newsroom, editor, article, wordpress, relay, hasty
):
    editor.approve(article)
    editor.edit(article, markdown=GLIDE)
    relay.meddle = lambda request, forward: DROP if writes_a_post(request) else forward()
    hasty("approve", article)

    editor.edit(article, markdown=DRIFT)

    assert there(wordpress) == ("publish", "fly")
    assert newsroom.deliveries(article)["blog"].released_revision == 1


def test_a_schedule_is_cancelled_even_if_both_sides_changed(newsroom, editor, article, wordpress):
    editor.approve(article, at=newsroom.clock() + timedelta(days=1))
    edit_there(wordpress)

    editor.edit(article, markdown=GLIDE)

    held = newsroom.deliveries(article)["blog"]
    assert there(wordpress) == ("draft", "sink") and "sink" in held.conflict.content.markdown
    editor.resolve(article, "ours")
    assert there(wordpress) == ("draft", "glide")


def test_a_held_post_is_still_withdrawn_and_keeps_both_texts(newsroom, editor, article, wordpress):
    editor.approve(article)
    editor.edit(article, markdown=GLIDE)
    edit_there(wordpress)
    editor.look(article)
    assert editor.states(article) == {"blog": "held"}

    editor.withdraw(article)

    held = newsroom.deliveries(article)["blog"]
    assert there(wordpress) == ("draft", "sink") and "sink" in held.conflict.content.markdown


@pytest.mark.parametrize("state", ["withdrawn", "expired"])
def test_an_edit_to_a_shelved_draft_is_taken_in_before_it_can_be_approved(
    newsroom, editor, article, wordpress, state
):
    if state == "withdrawn":
        editor.approve(article)
        editor.withdraw(article)
    else:
        newsroom.ahead += timedelta(days=8)
    edit_there(wordpress)

    run_overdue_maintenance(newsroom.services)
    newsroom.work()

    assert editor.status(article) == state and there(wordpress) == ("draft", "sink")
    assert "sink" in newsroom.content(article).markdown


@pytest.mark.parametrize("title", [None, "Corrected"])
def test_what_never_reached_wechat_is_submitted_again_as_last_approved(
    newsroom, editor, wechat, on_wechat, title
):
    wechat.fail("freepublish/submit", DROP)
    editor.approve(on_wechat)
    if title:
        editor.edit(on_wechat, title=title)
        editor.approve(on_wechat)

    newsroom.work(patience=HOURS)

    [live] = wechat.publications.live()
    assert live["title"] == newsroom.content(on_wechat).title
    assert editor.states(on_wechat) == {"mp": "live"}


@pytest.mark.parametrize("arrives", [True, False])
def test_a_withdrawal_follows_what_wechat_may_still_be_publishing(
    newsroom, editor, wechat, on_wechat, arrives
):
    wechat.publications.outcome = RUNNING
    wechat.fail("freepublish/submit", DROP, times=int(not arrives))
    editor.approve(on_wechat)
    editor.withdraw(on_wechat)
    assert editor.states(on_wechat) == {"mp": "held"}

    wechat.publications.finish()
    newsroom.work(patience=HOURS * 2)

    assert editor.states(on_wechat) == {"mp": "withdrawn"} and wechat.publications.live() == []


def test_a_correction_that_wechat_cannot_take_does_not_block_a_withdrawal(
    editor, wechat, on_wechat
):
    editor.approve(on_wechat)
    editor.edit(on_wechat, title="Corrected")
    editor.approve(on_wechat)

    editor.withdraw(on_wechat)

    assert editor.states(on_wechat) == {"mp": "withdrawn"} and wechat.publications.live() == []


def test_an_article_withdrawn_before_it_was_staged_is_staged_once_it_is_edited(
    newsroom, editor, wechat
):
    newsroom.configure({"mp": wechat.settings()})
    article = drafts.add(newsroom.services, None, OURS, "mei").article_id
    drafts.approve(newsroom.services, article, "mei")
    editor.withdraw(article)
    assert not wechat.drafts

    editor.edit(article, markdown=GLIDE)

    assert editor.states(article) == {"mp": "draft"} and "glide" in str(wechat.drafts)
