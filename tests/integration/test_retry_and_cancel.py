from datetime import timedelta

import pytest

from publisher.actions import drafts
from publisher.actions.run_control import cancel_run, retry_run
from publisher.actions.runs import confirm_topics, start_run
from publisher.domain.errors import PermanentError, Refused
from publisher.domain.journal import Interrupted, Journal
from publisher.engine.advance import advance_graph
from publisher.engine.graph import Step
from publisher.engine.redo import plan_redo
from tests.support.agents import get_task
from tests.support.harness import NewsFeed
from tests.support.model import calls, refusal

CONFIRMING = ["collect", {"name": "pick", "confirm": True}, "write", "prepare", "check", "deliver"]


def retried(harness, run):
    retry_run(harness.services, run.id)
    harness.work()
    return harness.store.runs.get(run.id)


def statuses(harness, run):
    return sorted(each.status for each in harness.articles(run))


def failed_in_writing(harness):
    harness.configure(topics=1)
    harness.agents.writer = lambda _: "No."
    run = harness.run()
    del harness.agents.writer
    assert (run.status, statuses(harness, run)) == ("failed", ["failed"])
    return run


@pytest.mark.both_databases
def test_a_retry_buys_only_the_article_that_failed_and_keeps_the_record(harness):
    harness.configure(topics=2)
    agents, good, first = harness.agents, harness.agents.writer, {}
    agents.writer = lambda c: "No." if first.setdefault(0, get_task(c)) == get_task(c) else good(c)
    run = harness.run()
    assert (run.status, statuses(harness, run)) == ("partial", ["failed", "review"])
    del agents.writer
    before = len(harness.model.chats)

    run = retried(harness, run)

    assert (run.status, run.fault, statuses(harness, run)) == ("done", None, ["review"] * 2)
    assert len(harness.model.chats) - before == 3  # writer, publisher, checker
    assert len(harness.store.runs.entries(run.id, ("turn",))) == len(harness.model.chats)
    assert len(set(harness.store.articles.covered("daily").values())) == 2
    assert [each.outcome for each in harness.store.memories.episodes("daily", 9)] == ["done"]
    with pytest.raises(Refused, match="nothing to retry"):
        retry_run(harness.services, run.id)


@pytest.mark.parametrize(
    ("bad", "bought"),
    [("No.", 1), (refusal(400, "No."), 1), (calls(("recall_memory", {"query": "AI"})), 2)],
    ids=["bad answers", "refused", "a loop"],
)
def test_turns_are_replayed_unless_they_caused_the_failure(harness, bad, bought):
    harness.configure(topics=1)
    agents, good = harness.agents, harness.agents.topic
    agents.topic = lambda chat: good(chat) if len(chat["messages"]) == 2 else bad
    run = harness.run()
    assert run.status == retried(harness, run).status == "failed"
    del agents.topic
    before = len(agents.chats("topic"))

    assert retried(harness, run).status == "done"
    assert len(agents.chats("topic")) - before == bought


def test_sources_that_could_not_be_read_are_read_again(harness):
    news = NewsFeed(harness.site, "thin", [])
    news.add("Quillon ships a database", summary="")
    news.lose_pages()
    harness.configure(topics=1, sources=[news.url])
    run = harness.run()
    assert run.fault.kind == "no_evidence"
    NewsFeed(harness.site, "thin", ["Quillon ships a database"])
    before = len(harness.agents.chats("topic"))

    assert retried(harness, run).status == "done"
    assert statuses(harness, run) == ["review"] and len(harness.agents.chats("topic")) == before


def test_an_article_stays_failed_if_another_run_has_covered_its_story(harness):
    run = failed_in_writing(harness)
    [other] = harness.articles(harness.run())
    assert other.topic.key == harness.articles(run)[0].topic.key
    before = len(harness.model.chats)

    retried(harness, run)

    assert statuses(harness, run) == ["failed"] and len(harness.model.chats) == before
    assert "Another run has covered" in harness.notes(run)


def test_a_failed_delivery_is_made_without_the_model(harness):
    harness.configure({"files": {"type": "markdown", "folder": "shelf"}}, topics=1)
    good, blocker = harness.agents.writer, harness.services.home.path / "shelf"

    def block_and_write(chat):
        if blocker.is_dir():
            blocker.rmdir()
        blocker.write_text("in the way")
        return good(chat)

    harness.agents.writer = block_and_write
    run = harness.run()
    assert run.status == "partial"
    blocker.unlink()
    before = len(harness.model.chats)

    assert retried(harness, run).status == "done" and len(harness.model.chats) == before
    assert harness.deliveries(harness.articles(run)[0].id)["files"].status == "draft"


def test_a_retry_ends_a_back_off(harness):
    harness.configure(topics=1)
    harness.agents.writer = lambda _: refusal(429, "Slow down.", headers={"Retry-After": "3000"})
    run = harness.run()
    del harness.agents.writer

    assert (run.status, retried(harness, run).status) == ("waiting", "done")


def test_a_request_for_changes_is_retried_only_while_its_article_stands(harness):
    harness.configure(topics=1)
    [article] = harness.articles(harness.run())
    harness.agents.reviser = lambda _: "No."
    first, second = (drafts.revise(harness.services, article.id, v, "mei") for v in "AB")
    harness.work()
    del harness.agents.reviser

    assert retried(harness, second).status == "done"
    with pytest.raises(Refused, match="has changed since"):
        retry_run(harness.services, first.id)


def test_a_step_that_went_ahead_without_a_failed_item_is_done_again():
    def each(task):
        if task.item == 2:
            raise PermanentError("No.")
        return task.item

    steps = [
        Step("list", lambda _: [1, 2]),
        Step("each", each, for_each="list"),
        Step("next", lambda task: task.item, for_each="each"),
        Step("sum", lambda task: task.journal.once("n", "n", int, lambda: 1), needs=("next",)),
    ]
    journal = Journal()
    advance_graph(steps, journal)

    redo = plan_redo(steps, list(journal.store.entries.values()), lambda *_: ())

    assert (redo.tasks, redo.moves) == (["each/2", "sum"], {"sum/n": "sum/try 1/n"})


def test_a_running_run_stops_at_its_next_write_and_frees_its_story(harness):
    harness.configure(topics=1)
    good = harness.agents.publisher

    def cancel_meanwhile(chat):
        cancel_run(harness.home.services(harness.clock), 1, "mei")
        return good(chat)

    harness.agents.publisher = cancel_meanwhile
    run = harness.run()

    [article] = harness.articles(run)
    assert (run.status, article.reason) == ("cancelled", "mei cancelled the run.")
    assert harness.store.articles.covered("daily") == {} and not harness.agents.chats("checker")
    assert harness.store.runs.entries(run.id, ("started",)) == []
    with pytest.raises(Interrupted):
        harness.store.articles.revive(run, article.id, article.topic)
    del harness.agents.publisher
    assert retried(harness, run).status == "done" and statuses(harness, run) == ["review"]
    assert len(harness.agents.chats("writer")) == 1


def test_cancelling_leaves_a_staged_draft(harness):
    harness.configure(topics=2)
    good, first = harness.agents.writer, {}
    busy = refusal(429, "Slow down.", headers={"Retry-After": "3000"})
    harness.agents.writer = lambda c: (
        busy if first.setdefault(0, get_task(c)) == get_task(c) else good(c)
    )
    run = harness.run()

    cancel_run(harness.services, run.id, "mei")
    harness.work(max_wait=timedelta(hours=2))

    assert statuses(harness, run) == ["failed", "review"]
    assert len(harness.home.markdown_files) == 1


def test_cancelling_closes_the_question_and_a_retry_asks_it_afresh(harness):
    harness.configure(steps=CONFIRMING)
    run = harness.run()
    [asked] = harness.store.confirmations.open()

    cancel_run(harness.services, run.id, "mei")

    assert harness.store.confirmations.open() == []
    with pytest.raises(Refused, match="cancelled"):
        confirm_topics(harness.services, run.id, "mei")
    with pytest.raises(Refused, match="cancelled"):
        harness.store.confirmations.answer(asked, [], "lin")
    harness.clock_offset += timedelta(days=2)
    assert retried(harness, run).status == "waiting"
    assert [each.question for each in harness.store.confirmations.open()] == [asked.question]


def test_the_commands(harness):
    home, run = harness.home, failed_in_writing(harness)

    assert home.json("runs", "retry", run.id)["status"] == "done"
    assert "-- try 1\n" in home.run("runs", "show", run.id).out
    assert "already ended" in home.run("runs", "cancel", run.id, code=1).err
    queued = start_run(harness.services, None)
    assert home.json("runs", "cancel", queued.id)["status"] == "cancelled"
