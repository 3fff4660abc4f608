"""What is deleted as it ages, and what never is."""

from datetime import timedelta

import pytest
from sqlalchemy import select

from publisher.jobs.maintenance import back_up_and_prune
from publisher.storage.key_values import DatabaseKeyValueStore
from publisher.storage.tables import key_values

STEPS = [{"name": "collect"}, {"name": "pick", "confirm": True}]


def after(harness, days):
    harness.clock_offset += timedelta(days=days)
    back_up_and_prune(harness.services)


@pytest.mark.both_databases
def test_an_old_run_loses_its_journal_and_its_article_nothing(harness, editor):
    harness.configure(topics=1)
    store, run = harness.store, harness.run()
    [article] = harness.articles(run)
    cost, sources = store.spending.of_article(article.id), store.articles.sources(article.id)

    after(harness, 89)
    assert store.runs.entries(run.id) and not store.runs.get(run.id).pruned
    after(harness, 2)
    store.sources.prune()

    assert store.runs.get(run.id).pruned
    assert (store.runs.entries(run.id), store.runs.snapshot(run.id)) == ([], None)
    assert store.spending.of_article(article.id) == cost
    assert store.articles.sources(article.id) == sources
    assert editor.revise(article.id, "Say more about the trial.").status == "done"
    editor.approve(article.id, accept_flags=True)
    assert editor.states(article.id) == {"files": "live"}


def test_an_unfinished_run_is_left_whole_however_old(harness):
    harness.configure(steps=STEPS)
    run = harness.run()
    entries = harness.store.runs.entries(run.id)
    assert run.status == "waiting" and entries

    after(harness, 400)

    assert harness.store.runs.entries(run.id) == entries
    assert harness.store.runs.snapshot(run.id) and harness.store.confirmations.latest(run.id, 1)


def test_a_pruned_run_says_so_and_cannot_be_retried(harness, mei):
    harness.home.settings(retention="2d")
    harness.reopen()
    run = harness.run(f"{harness.site.url}/nothing")
    assert mei.get(f"/runs/{run.id}").has_button("Retry")

    after(harness, 3)

    page = mei.get(f"/runs/{run.id}")
    assert "steps and outputs were deleted" in page.text and not page.has_button("Retry")
    assert "steps and outputs were deleted" in harness.home.run("runs", "show", run.id).out
    assert "cannot be retried" in harness.home.run("runs", "retry", run.id, code=1).err


def test_only_expired_values_and_old_messages_go(harness):
    store, now = harness.store, harness.clock()
    kept = DatabaseKeyValueStore(store.database, harness.clock, "wechat")
    for key, days in (("token", 1), ("later", 500), ("submission", None)):
        kept.put(key, "value", days and now + timedelta(days=days))
    store.messages.register_channel("channel", [])
    for key, days in (("old", 80), ("new", 20)):
        store.messages.claim("channel", key, now)
        store.messages.mark_sent("channel", key)
        after(harness, days)

    left = store.database.values(select(key_values.c.key).filter_by(owner="wechat"))
    assert sorted(left) == ["later", "submission"]
    assert store.messages.filter_due("channel", ["old", "new"]) == {"old"}
    assert store.messages.is_registered("channel")
