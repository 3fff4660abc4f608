"""Publishing by API, from an editor's approval through the courier."""

import re
from dataclasses import replace
from datetime import timedelta

import pytest

from publisher.actions import drafts
from publisher.actions.runs import retry_all_now
from publisher.i18n import translate
from tests.support.editor import SAMPLE_CONTENT
from tests.support.web import DROP
from tests.support.wechat_publishing import RUNNING

HOURS = timedelta(hours=3)


@pytest.fixture
def article(harness, editor, wechat):
    local = harness.clock().astimezone(harness.services.zone)
    harness.clock_offset += timedelta(hours=25 - local.hour)  # just after the quotas are renewed
    wechat.verified, wechat.clock = True, harness.clock
    harness.configure({"mp": wechat.settings() | {"publish": True}}, topics=1)
    return editor.add()


@pytest.fixture
def delivery(harness, article):
    return lambda of=article: harness.deliveries(of)["mp"]


def joined_notes(delivery):
    return " ".join(delivery.remote.notes)


def live_titles(wechat):
    return [each["title"] for each in wechat.publications.live()]


def work_for(harness, span):
    end = harness.clock() + span
    while harness.clock() < end:
        harness.clock_offset += timedelta(minutes=20)
        harness.work(max_wait=timedelta())


def test_approval_publishes_once_and_says_that_followers_were_not_notified(
    editor, wechat, article, delivery
):
    assert not wechat.calls("freepublish/submit")

    editor.approve(article)
    editor.approve(article)

    [made] = wechat.publications.all
    assert (delivery().status, delivery().remote.url) == ("live", made.url())
    assert delivery().remote.details["msgid"] == f"{made.msg_data_id}_1"
    assert "Followers were not notified" in joined_notes(delivery())
    assert not [request for request in wechat.requests if "/mass/" in request.path]


def test_an_account_that_may_publish_does_not_unless_the_setting_is_on(
    harness, editor, wechat, article, delivery
):
    harness.configure({"mp": wechat.settings()})

    editor.approve(article)

    assert delivery().status == "manual" and not wechat.publications.all


@pytest.mark.parametrize(
    ("code", "words"), [(48001, "may upload images and keep drafts"), (53505, "saved by hand")]
)
def test_a_refusal_to_publish_leaves_the_draft_and_the_checklist(
    editor, wechat, article, delivery, code, words
):
    wechat.fail("freepublish/submit", errcode=code)

    editor.approve(article)

    assert (delivery().status, delivery().remote.url, len(wechat.drafts)) == ("manual", None, 1)
    assert all(
        each in joined_notes(delivery()) for each in ("It was not published", words, "创作来源")
    )


def test_a_slow_review_is_followed_sparingly_and_is_not_called_live(
    harness, editor, wechat, article, delivery
):
    wechat.publications.outcome = RUNNING
    editor.approve(article)

    work_for(harness, timedelta(days=1))
    for _ in range(10):
        editor.look(article)

    assert delivery().status == "scheduled" and "not live yet" in joined_notes(delivery())
    assert 5 < len(wechat.calls("freepublish/get")) < 15
    wechat.publications.finish()
    work_for(harness, timedelta(hours=5))
    assert delivery().status == "live" and len(wechat.publications.all) == 1


def test_a_spent_quota_puts_the_next_look_off_until_tomorrow(
    harness, editor, wechat, article, delivery
):
    wechat.fail("freepublish/get", errcode=45009)
    editor.approve(article)
    editor.look(article)

    assert (delivery().status, delivery().fault) == ("scheduled", None)
    assert "tomorrow" in joined_notes(delivery()) and len(wechat.calls("freepublish/get")) == 1
    today = wechat.today()
    harness.work(max_wait=timedelta(days=1))
    assert delivery().status == "live" and wechat.today() == today + timedelta(days=1)


def test_many_slow_reviews_stay_inside_the_days_hundred_looks(harness, editor, wechat, article):
    wechat.publications.outcome = RUNNING
    for each in [article, *(editor.add() for _ in range(11))]:
        editor.approve(each)

    harness.work(max_wait=timedelta(hours=2))
    work_for(harness, timedelta(hours=12))

    assert len(wechat.calls("freepublish/get")) == 90


@pytest.mark.parametrize(("status", "words"), [(2, "originality"), (3, "no reason"), (4, "review")])
def test_what_wechat_turns_down_is_submitted_again_only_on_a_new_approval(
    harness, editor, wechat, article, delivery, status, words
):
    wechat.publications.outcome = status
    editor.approve(article)
    retry_all_now(harness.services)
    harness.work(max_wait=HOURS)

    assert delivery().status == "failed" and words in delivery().fault.message
    assert len(wechat.publications.all) == 1
    wechat.publications.outcome = 0
    editor.edit(article, title="Mended")
    assert live_titles(wechat) == []
    editor.approve(article)
    assert delivery().status == "live" and live_titles(wechat) == ["Mended"]


def test_a_publication_whose_reply_was_lost_is_found(editor, wechat, article, delivery):
    wechat.fail("freepublish/submit", DROP, after=True)

    editor.approve(article)

    [made] = wechat.publications.all
    assert (delivery().status, delivery().remote.url) == ("live", made.url())


def test_a_request_that_surely_never_arrived_is_made_again_under_the_same_approval(
    harness, editor, wechat, article, delivery
):
    wechat.fail("freepublish/submit", DROP)
    editor.approve(article)
    assert "don't send it yourself" in joined_notes(delivery())
    harness.clock_offset += timedelta(minutes=50)
    harness.work()
    assert len(wechat.calls("freepublish/submit")) == 1

    harness.work(max_wait=HOURS)

    assert delivery().status == "live" and len(wechat.publications.all) == 1


def test_a_lost_request_whose_draft_is_gone_is_held(harness, editor, wechat, article, delivery):
    wechat.fail("freepublish/submit", DROP)
    editor.approve(article)
    wechat.send(delivery().remote.id)

    harness.work(max_wait=HOURS)

    assert delivery().status == "held" and "发表记录" in delivery().fault.message
    editor.resolve(article, "live")
    assert delivery().status == "live" and live_titles(wechat) == [SAMPLE_CONTENT.title]


def test_a_timed_approval_waits_here(harness, editor, wechat, article, delivery):
    editor.approve(article, at=harness.clock() + timedelta(days=1))
    harness.work(max_wait=timedelta(hours=23))
    assert delivery().status == "scheduled" and not wechat.publications.all

    harness.work(max_wait=timedelta(days=2))

    assert delivery().status == "live"


def test_an_edit_made_there_since_the_approval_is_not_published(
    harness, editor, wechat, article, delivery
):
    editor.approve(article, at=harness.clock() + timedelta(days=1))
    wechat.edit(delivery().remote.id, title="Nobody approved this")

    harness.work(max_wait=timedelta(days=2))

    assert not wechat.publications.all and editor.status(article) == "review"


def test_a_published_article_is_not_published_again_for_an_edit(editor, wechat, article, delivery):
    editor.approve(article)
    editor.edit(article, title="Corrected")

    editor.approve(article)

    assert delivery().status == "held" and "cannot change it" in delivery().fault.message
    assert live_titles(wechat) == [SAMPLE_CONTENT.title] and not wechat.drafts


@pytest.mark.parametrize("reply_is_lost", [False, True])
def test_withdrawal_deletes_what_was_published_from_here(
    editor, wechat, article, delivery, reply_is_lost
):
    editor.approve(article)
    wechat.fail("freepublish/delete", DROP, after=True, times=int(reply_is_lost))

    editor.withdraw(article)

    assert (delivery().status, delivery().fault, live_titles(wechat)) == ("withdrawn", None, [])


@pytest.mark.parametrize("reply_is_lost", [False, True])
def test_an_approval_straight_after_a_withdrawal_publishes_it_anew(
    harness, editor, wechat, article, delivery, reply_is_lost
):
    editor.approve(article)
    wechat.fail("freepublish/delete", DROP, after=True, times=int(reply_is_lost))
    drafts.withdraw(harness.services, article, "mei")
    harness.work(max_wait=timedelta())
    assert live_titles(wechat) == []

    editor.approve(article)

    assert (delivery().status, delivery().fault) == ("live", None)
    assert live_titles(wechat) == [SAMPLE_CONTENT.title]
    assert delivery().remote.url == wechat.publications.all[1].url()


def test_a_deletion_that_never_arrived_leaves_it_published_once(
    harness, editor, wechat, article, delivery
):
    editor.approve(article)
    wechat.fail("freepublish/delete", DROP)
    drafts.withdraw(harness.services, article, "mei")
    harness.work(max_wait=timedelta())

    editor.approve(article)

    assert delivery().status == "live" and live_titles(wechat) == [SAMPLE_CONTENT.title]
    assert len(wechat.publications.all) == 1


def test_withdrawal_during_wechats_review_says_how_to_finish_it(editor, wechat, article, delivery):
    wechat.publications.outcome = RUNNING
    editor.approve(article)

    editor.withdraw(article)

    assert delivery().status == "held" and "--retry" in delivery().fault.message
    wechat.publications.finish()
    editor.resolve(article, "retry")
    assert (delivery().status, live_titles(wechat)) == ("withdrawn", [])


def test_a_bundle_is_left_to_a_person(editor, wechat, article, delivery):
    unapproved = editor.add(replace(SAMPLE_CONTENT, title="Second", markdown="Not yet read.\n"))
    editor.bundle(article, unapproved)

    editor.approve(article)

    assert delivery().status == "manual" and not wechat.publications.all
    assert "only when all of them are approved" in joined_notes(delivery())


@pytest.mark.parametrize("where", ["here", "there"])
def test_an_unedited_draft_carries_the_platforms_rule_until_it_is_edited(
    harness, editor, wechat, delivery, where
):
    written = harness.articles(harness.run())[0].id
    assert "rule 3.27" in joined_notes(delivery(written)) and "3.27" not in joined_notes(delivery())

    if where == "here":
        editor.edit(written, markdown=harness.content(written).markdown + "\n\nWorth watching.\n")
    else:
        wechat.edit(delivery(written).remote.id, replace=("</p>", " Worth watching.</p>"))
        editor.look(written)

    assert harness.revision(written).number == 2 and "3.27" not in joined_notes(delivery(written))


@pytest.mark.parametrize("verified", [True, False])
def test_the_rule_is_said_once_after_approval(harness, editor, wechat, delivery, verified):
    wechat.verified = verified
    written = harness.articles(harness.run())[0].id

    editor.approve(written)

    assert delivery(written).status == ("live" if verified else "manual")
    assert joined_notes(delivery(written)).count("rule 3.27") == 1


def test_the_stored_notes_of_a_published_article_are_whole_in_chinese(editor, article, delivery):
    editor.approve(article)

    first, *others = (translate(note, "zh") for note in delivery().remote.notes)

    assert first == "没有推送给关注者：通过 API 发布只会生成永久链接。"
    assert others and not re.search("[a-z]", "".join(others))
