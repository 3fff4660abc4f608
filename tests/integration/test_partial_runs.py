"""Runs that could not prepare, check or mend, and replies that arrive after a cancel."""

from dataclasses import replace
from threading import Barrier

import pytest

from publisher.actions import drafts
from publisher.actions.run_control import can_retry, cancel_run, retry_run
from publisher.articles.review import save_edit
from publisher.assistant.tools import Lookups
from publisher.domain.states import ArticleStatus
from tests.support.agents import find_role, parse_sentences
from tests.support.model import refusal

DIGEST = "What happened, and why it matters."


def run_without(harness, *roles, **options):
    for role in roles:
        setattr(harness.agents, role, lambda _: refusal(402, "Insufficient Balance"))
    run = harness.run(**options)
    for role in roles:
        delattr(harness.agents, role)
    return run


def retried(harness, run):
    """Also the roles of the calls that the retry made."""
    before = len(harness.model.chats)
    retry_run(harness.services, run.id)
    harness.work()
    return harness.store.runs.get(run.id), sorted(map(find_role, harness.model.chats[before:]))


@pytest.mark.both_databases
def test_a_run_that_could_not_check_is_partial_and_one_retry_checks_every_draft(harness):
    run = run_without(harness, "checker")

    assert (run.status, run.fault.kind, can_retry(run)) == ("partial", "no_credit", True)
    told = Lookups(harness.services).read_run(run.id)
    assert "Insufficient Balance" in str(told["error"]) and len(harness.home.markdown_files) == 3

    run, bought = retried(harness, run)

    assert (run.status, run.fault, bought) == ("done", None, ["checker"] * 3)
    assert [(each.revision, harness.flags(each.id)) for each in harness.articles(run)] == [
        (1, [])
    ] * 3


@pytest.mark.parametrize("dry_run", [False, True])
def test_one_retry_prepares_and_checks_every_draft(harness, dry_run):
    run = run_without(harness, "publisher", "checker", dry_run=dry_run)

    run, bought = retried(harness, run)

    assert (run.status, bought) == ("done", ["checker"] * 3 + ["publisher"] * 3)
    for article in harness.articles(run):
        assert (harness.content(article.id).digest, harness.flags(article.id)) == (DIGEST, [])
        assert article.status == ("expired" if dry_run else "review")
    staged = [DIGEST in file.read_text("utf-8") for file in harness.home.markdown_files]
    assert staged == ([] if dry_run else [True] * 3)


def test_a_retry_that_falls_short_again_keeps_what_it_bought(harness):
    harness.configure(topics=1)
    run = run_without(harness, "publisher", "checker")
    harness.agents.checker = lambda _: "No."
    assert retried(harness, run)[0].status == "partial"
    del harness.agents.checker

    run, bought = retried(harness, run)

    assert (run.status, bought) == ("done", ["checker"])


def test_a_retry_leaves_what_an_editor_changed_or_approved(harness):
    harness.configure(topics=2)
    run = run_without(harness, "publisher")
    edited, approved = harness.articles(run)
    save_edit(harness.services, edited, replace(harness.content(edited.id), title="Mine"), "mei")
    harness.store.review.approve(approved, "mei", [])
    harness.work()

    run, bought = retried(harness, run)

    assert (run.status, bought) == ("done", ["checker", "publisher"])
    assert len(parse_sentences(harness.model.chats[-1])) == 2  # the digest, and the false one
    content = harness.content(edited.id)
    assert (content.title, content.digest) == ("Mine", DIGEST)
    now = harness.store.articles.get(approved.id)
    assert (now.status, now.revision) == (ArticleStatus.APPROVED, 1)


def test_a_retry_mends_what_could_not_be_mended(harness):
    harness.configure(topics=1)
    harness.agents.checker = lambda chat: harness.agents.verdicts(chat, "why it matters")
    run = run_without(harness, "mender")
    harness.agents.mender = lambda _: {"fixes": [{"n": 1, "text": "What happened there."}]}

    assert (run.status, retried(harness, run)[0].status) == ("partial", "done")
    assert harness.flags(harness.articles(run)[0].id) == []


def test_a_revision_that_could_not_be_checked_is_partial_too(harness):
    harness.configure(topics=1)
    [article] = harness.articles(harness.run())
    harness.agents.checker = lambda _: refusal(402, "Insufficient Balance")
    follow_up = drafts.revise(harness.services, article.id, "Say that we will follow this.", "mei")
    harness.work()
    del harness.agents.checker
    assert harness.store.runs.get(follow_up.id).status == "partial"

    follow_up, bought = retried(harness, follow_up)

    assert (follow_up.status, bought, harness.flags(article.id)) == ("done", ["checker"], [])


@pytest.mark.both_databases
@pytest.mark.parametrize("at_once", [False, True], ids=["retried later", "retried at once"])
def test_replies_in_flight_at_a_cancel_are_kept_and_used_by_the_retry(harness, at_once):
    def cancel():
        cancel_run(harness.services, 1, "mei")
        if at_once:
            retry_run(harness.services, 1)

    write, all_asked = harness.agents.writer, Barrier(3, cancel, timeout=30)
    harness.agents.writer = lambda chat: (all_asked.wait(), write(chat))[1]
    run = harness.run()
    if not at_once:
        assert run.status == "cancelled" and not harness.agents.chats("publisher")
        run, _ = retried(harness, run)

    assert (run.status, len(harness.agents.chats("writer"))) == ("done", 3)
    assert [each.status for each in harness.articles(run)] == ["review"] * 3
