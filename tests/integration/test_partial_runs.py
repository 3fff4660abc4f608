"""Runs that could not prepare, check or mend, and replies that arrive after a cancel."""

from dataclasses import replace
from threading import Barrier

import pytest

from publisher.actions import drafts
from publisher.actions.run_control import can_retry, cancel_run, retry_run
from publisher.articles.review import save_edit
from publisher.assistant.tools import Lookups
from publisher.domain.states import ArticleStatus
from tests.support.agents import role_of, sentences_in
from tests.support.model import refusal

DIGEST = "What happened, and why it matters."


def run_without(newsroom, *roles, **options):
    for role in roles:
        setattr(newsroom.agents, role, lambda _: refusal(402, "Insufficient Balance"))
    run = newsroom.run(**options)
    for role in roles:
        delattr(newsroom.agents, role)
    return run


def retried(newsroom, run):
    """Also the roles of the calls that the retry made."""
    before = len(newsroom.model.chats)
    retry_run(newsroom.services, run.id)
    newsroom.work()
    return newsroom.store.runs.get(run.id), sorted(map(role_of, newsroom.model.chats[before:]))


@pytest.mark.both_databases
def test_a_run_that_could_not_check_is_partial_and_one_retry_checks_every_draft(newsroom):
    run = run_without(newsroom, "checker")

    assert (run.status, run.fault.kind, can_retry(run)) == ("partial", "no_credit", True)
    told = Lookups(newsroom.services).read_run(run.id)
    assert "Insufficient Balance" in str(told["error"]) and len(newsroom.home.markdown_files) == 3

    run, bought = retried(newsroom, run)

    assert (run.status, run.fault, bought) == ("done", None, ["checker"] * 3)
    assert [(each.revision, newsroom.flags(each.id)) for each in newsroom.articles(run)] == [
        (1, [])
    ] * 3


@pytest.mark.parametrize("dry_run", [False, True])
def test_one_retry_prepares_and_checks_every_draft(newsroom, dry_run):
    run = run_without(newsroom, "publisher", "checker", dry_run=dry_run)

    run, bought = retried(newsroom, run)

    assert (run.status, bought) == ("done", ["checker"] * 3 + ["publisher"] * 3)
    for article in newsroom.articles(run):
        assert (newsroom.content(article.id).digest, newsroom.flags(article.id)) == (DIGEST, [])
        assert article.status == ("expired" if dry_run else "review")
    staged = [DIGEST in file.read_text("utf-8") for file in newsroom.home.markdown_files]
    assert staged == ([] if dry_run else [True] * 3)


def test_a_retry_that_falls_short_again_keeps_what_it_bought(newsroom):
    newsroom.configure(topics=1)
    run = run_without(newsroom, "publisher", "checker")
    newsroom.agents.checker = lambda _: "No."
    assert retried(newsroom, run)[0].status == "partial"
    del newsroom.agents.checker

    run, bought = retried(newsroom, run)

    assert (run.status, bought) == ("done", ["checker"])


def test_a_retry_leaves_what_an_editor_changed_or_approved(newsroom):
    newsroom.configure(topics=2)
    run = run_without(newsroom, "publisher")
    edited, approved = newsroom.articles(run)
    save_edit(newsroom.services, edited, replace(newsroom.content(edited.id), title="Mine"), "mei")
    newsroom.store.review.approve(approved, "mei", [])
    newsroom.work()

    run, bought = retried(newsroom, run)

    assert (run.status, bought) == ("done", ["checker", "publisher"])
    assert len(sentences_in(newsroom.model.chats[-1])) == 2  # the digest, and the false one
    content = newsroom.content(edited.id)
    assert (content.title, content.digest) == ("Mine", DIGEST)
    now = newsroom.store.articles.get(approved.id)
    assert (now.status, now.revision) == (ArticleStatus.APPROVED, 1)


def test_a_retry_mends_what_could_not_be_mended(newsroom):
    newsroom.configure(topics=1)
    newsroom.agents.checker = lambda chat: newsroom.agents.verdicts(chat, "why it matters")
    run = run_without(newsroom, "mender")
    newsroom.agents.mender = lambda _: {"fixes": [{"n": 1, "text": "What happened there."}]}

    assert (run.status, retried(newsroom, run)[0].status) == ("partial", "done")
    assert newsroom.flags(newsroom.articles(run)[0].id) == []


def test_a_revision_that_could_not_be_checked_is_partial_too(newsroom):
    newsroom.configure(topics=1)
    [article] = newsroom.articles(newsroom.run())
    newsroom.agents.checker = lambda _: refusal(402, "Insufficient Balance")
    follow_up = drafts.revise(newsroom.services, article.id, "Say that we will follow this.", "mei")
    newsroom.work()
    del newsroom.agents.checker
    assert newsroom.store.runs.get(follow_up.id).status == "partial"

    follow_up, bought = retried(newsroom, follow_up)

    assert (follow_up.status, bought, newsroom.flags(article.id)) == ("done", ["checker"], [])


@pytest.mark.both_databases
@pytest.mark.parametrize("at_once", [False, True], ids=["retried later", "retried at once"])
def test_replies_in_flight_at_a_cancel_are_kept_and_used_by_the_retry(newsroom, at_once):
    def cancel():
        cancel_run(newsroom.services, 1, "mei")
        if at_once:
            retry_run(newsroom.services, 1)

    write, all_asked = newsroom.agents.writer, Barrier(3, cancel, timeout=30)
    newsroom.agents.writer = lambda chat: (all_asked.wait(), write(chat))[1]
    run = newsroom.run()
    if not at_once:
        assert run.status == "cancelled" and not newsroom.agents.chats("publisher")
        run, _ = retried(newsroom, run)

    assert (run.status, len(newsroom.agents.chats("writer"))) == ("done", 3)
    assert [each.status for each in newsroom.articles(run)] == ["review"] * 3
