"""Publishing by API, from an editor's approval through the courier."""

import re
from dataclasses import replace
from datetime import timedelta

import pytest

from publisher.actions import drafts
from publisher.actions.runs import retry_all_now
from publisher.i18n import translate
from tests.support.editor import OURS
from tests.support.web import DROP
from tests.support.wechat_publishing import RUNNING

HOURS = timedelta(hours=3)


@pytest.fixture
def article(newsroom, editor, wechat):
    local = newsroom.clock().astimezone(newsroom.services.zone)
    newsroom.ahead += timedelta(hours=25 - local.hour)  # just after the quotas are renewed
    wechat.verified, wechat.clock = True, newsroom.clock
    newsroom.configure({"mp": wechat.settings() | {"publish": True}}, topics=1)
    return editor.add()


@pytest.fixture
def delivery(newsroom, article):
    return lambda of=article: newsroom.deliveries(of)["mp"]


def joined_notes(delivery):
    return " ".join(delivery.remote.notes)


def live_titles(wechat):
    return [each["title"] for each in wechat.publications.live()]


def work_for(newsroom, span):
    end = newsroom.clock() + span
    while newsroom.clock() < end:
        newsroom.ahead += timedelta(minutes=20)
        newsroom.work(patience=timedelta())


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
    newsroom, editor, wechat, article, delivery
):
    newsroom.configure({"mp": wechat.settings()})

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
    newsroom, editor, wechat, article, delivery
):
    wechat.publications.outcome = RUNNING
    editor.approve(article)

    work_for(newsroom, timedelta(days=1))
    for _ in range(10):
        editor.look(article)

    assert delivery().status == "scheduled" and "not live yet" in joined_notes(delivery())
    assert 5 < len(wechat.calls("freepublish/get")) < 15
    wechat.publications.finish()
    work_for(newsroom, timedelta(hours=5))
    assert delivery().status == "live" and len(wechat.publications.all) == 1


def test_a_spent_quota_puts_the_next_look_off_until_tomorrow(
    newsroom, editor, wechat, article, delivery
):
    wechat.fail("freepublish/get", errcode=45009)
    editor.approve(article)
    editor.look(article)

    assert (delivery().status, delivery().fault) == ("scheduled", None)
    assert "tomorrow" in joined_notes(delivery()) and len(wechat.calls("freepublish/get")) == 1
    today = wechat.today()
    newsroom.work(patience=timedelta(days=1))
    assert delivery().status == "live" and wechat.today() == today + timedelta(days=1)


def test_many_slow_reviews_stay_inside_the_days_hundred_looks(newsroom, editor, wechat, article):
    wechat.publications.outcome = RUNNING
    for each in [article, *(editor.add() for _ in range(11))]:
        editor.approve(each)

    newsroom.work(patience=timedelta(hours=2))
    work_for(newsroom, timedelta(hours=12))

    assert len(wechat.calls("freepublish/get")) == 90


@pytest.mark.parametrize(("status", "words"), [(2, "originality"), (3, "no reason"), (4, "review")])
def test_what_wechat_turns_down_is_submitted_again_only_on_a_new_approval(
    newsroom, editor, wechat, article, delivery, status, words
):
    wechat.publications.outcome = status
    editor.approve(article)
    retry_all_now(newsroom.services)
    newsroom.work(patience=HOURS)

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
    newsroom, editor, wechat, article, delivery
):
    wechat.fail("freepublish/submit", DROP)
    editor.approve(article)
    assert "don't send it yourself" in joined_notes(delivery())
    newsroom.ahead += timedelta(minutes=50)
    newsroom.work()
    assert len(wechat.calls("freepublish/submit")) == 1

    newsroom.work(patience=HOURS)

    assert delivery().status == "live" and len(wechat.publications.all) == 1


def test_a_lost_request_whose_draft_is_gone_is_held(newsroom, editor, wechat, article, delivery):
    wechat.fail("freepublish/submit", DROP)
    editor.approve(article)
    wechat.send(delivery().remote.id)

    newsroom.work(patience=HOURS)

    assert delivery().status == "held" and "发表记录" in delivery().fault.message
    editor.resolve(article, "live")
    assert delivery().status == "live" and live_titles(wechat) == [OURS.title]


def test_a_timed_approval_waits_here(newsroom, editor, wechat, article, delivery):
    editor.approve(article, at=newsroom.clock() + timedelta(days=1))
    newsroom.work(patience=timedelta(hours=23))
    assert delivery().status == "scheduled" and not wechat.publications.all

    newsroom.work(patience=timedelta(days=2))

    assert delivery().status == "live"


def test_an_edit_made_there_since_the_approval_is_not_published(
    newsroom, editor, wechat, article, delivery
):
    editor.approve(article, at=newsroom.clock() + timedelta(days=1))
    wechat.edit(delivery().remote.id, title="Nobody approved this")

    newsroom.work(patience=timedelta(days=2))

    assert not wechat.publications.all and editor.status(article) == "review"


def test_a_published_article_is_not_published_again_for_an_edit(editor, wechat, article, delivery):
    editor.approve(article)
    editor.edit(article, title="Corrected")

    editor.approve(article)

    assert delivery().status == "held" and "cannot change it" in delivery().fault.message
    assert live_titles(wechat) == [OURS.title] and not wechat.drafts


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
    newsroom, editor, wechat, article, delivery, reply_is_lost
):
    editor.approve(article)
    wechat.fail("freepublish/delete", DROP, after=True, times=int(reply_is_lost))
    drafts.withdraw(newsroom.services, article, "mei")
    newsroom.work(patience=timedelta())
    assert live_titles(wechat) == []

    editor.approve(article)

    assert (delivery().status, delivery().fault) == ("live", None)
    assert live_titles(wechat) == [OURS.title]
    assert delivery().remote.url == wechat.publications.all[1].url()


def test_a_deletion_that_never_arrived_leaves_it_published_once(
    newsroom, editor, wechat, article, delivery
):
    editor.approve(article)
    wechat.fail("freepublish/delete", DROP)
    drafts.withdraw(newsroom.services, article, "mei")
    newsroom.work(patience=timedelta())

    editor.approve(article)

    assert delivery().status == "live" and live_titles(wechat) == [OURS.title]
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
    unapproved = editor.add(replace(OURS, title="Second", markdown="Not yet read.\n"))
    editor.bundle(article, unapproved)

    editor.approve(article)

    assert delivery().status == "manual" and not wechat.publications.all
    assert "only when all of them are approved" in joined_notes(delivery())


@pytest.mark.parametrize("where", ["here", "there"])
def test_an_unedited_draft_carries_the_platforms_rule_until_it_is_edited(
    newsroom, editor, wechat, delivery, where
):
    written = newsroom.articles(newsroom.run())[0].id
    assert "rule 3.27" in joined_notes(delivery(written)) and "3.27" not in joined_notes(delivery())

    if where == "here":
        editor.edit(written, markdown=newsroom.content(written).markdown + "\n\nWorth watching.\n")
    else:
        wechat.edit(delivery(written).remote.id, replace=("</p>", " Worth watching.</p>"))
        editor.look(written)

    assert newsroom.revision(written).number == 2 and "3.27" not in joined_notes(delivery(written))


@pytest.mark.parametrize("verified", [True, False])
def test_the_rule_is_said_once_after_approval(newsroom, editor, wechat, delivery, verified):
    wechat.verified = verified
    written = newsroom.articles(newsroom.run())[0].id

    editor.approve(written)

    assert delivery(written).status == ("live" if verified else "manual")
    assert joined_notes(delivery(written)).count("rule 3.27") == 1


def test_the_stored_notes_of_a_published_article_are_whole_in_chinese(editor, article, delivery):
    editor.approve(article)

    first, *others = (translate(note, "zh") for note in delivery().remote.notes)

    assert first == "没有推送给关注者：通过 API 发布只会生成永久链接。"
    assert others and not re.search("[a-z]", "".join(others))
