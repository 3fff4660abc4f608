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
from tests.support.agents import task_of
from tests.support.model import calls, refusal
from tests.support.newsroom import News

CONFIRMING = ["collect", {"name": "pick", "confirm": True}, "write", "prepare", "check", "deliver"]


def retried(newsroom, run):
    retry_run(newsroom.services, run.id)
    newsroom.work()
    return newsroom.store.runs.get(run.id)


def statuses(newsroom, run):
    return sorted(each.status for each in newsroom.articles(run))


def failed_in_writing(newsroom):
    newsroom.configure(topics=1)
    newsroom.agents.writer = lambda _: "No."
    run = newsroom.run()
    del newsroom.agents.writer
    assert (run.status, statuses(newsroom, run)) == ("failed", ["failed"])
    return run


@pytest.mark.both_databases
def test_a_retry_buys_only_the_article_that_failed_and_keeps_the_record(newsroom):
    newsroom.configure(topics=2)
    agents, good, first = newsroom.agents, newsroom.agents.writer, {}
    agents.writer = lambda c: "No." if first.setdefault(0, task_of(c)) == task_of(c) else good(c)
    run = newsroom.run()
    assert (run.status, statuses(newsroom, run)) == ("partial", ["failed", "review"])
    del agents.writer
    before = len(newsroom.model.chats)

    run = retried(newsroom, run)

    assert (run.status, run.fault, statuses(newsroom, run)) == ("done", None, ["review"] * 2)
    assert len(newsroom.model.chats) - before == 3  # writer, publisher, checker
    assert len(newsroom.store.runs.entries(run.id, ("turn",))) == len(newsroom.model.chats)
    assert len(set(newsroom.store.articles.covered("daily").values())) == 2
    assert [each.outcome for each in newsroom.store.memories.episodes("daily", 9)] == ["done"]
    with pytest.raises(Refused, match="nothing to retry"):
        retry_run(newsroom.services, run.id)


@pytest.mark.parametrize(
    ("bad", "bought"),
    [("No.", 1), (refusal(400, "No."), 1), (calls(("recall_memory", {"query": "AI"})), 2)],
    ids=["bad answers", "refused", "a loop"],
)
def test_turns_are_replayed_unless_they_caused_the_failure(newsroom, bad, bought):
    newsroom.configure(topics=1)
    agents, good = newsroom.agents, newsroom.agents.topic
    agents.topic = lambda chat: good(chat) if len(chat["messages"]) == 2 else bad
    run = newsroom.run()
    assert run.status == retried(newsroom, run).status == "failed"
    del agents.topic
    before = len(agents.chats("topic"))

    assert retried(newsroom, run).status == "done"
    assert len(agents.chats("topic")) - before == bought


def test_sources_that_could_not_be_read_are_read_again(newsroom):
    news = News(newsroom.site, "thin", [])
    news.add("Quillon ships a database", summary="")
    news.lose_pages()
    newsroom.configure(topics=1, sources=[news.url])
    run = newsroom.run()
    assert run.fault.kind == "no_evidence"
    News(newsroom.site, "thin", ["Quillon ships a database"])
    before = len(newsroom.agents.chats("topic"))

    assert retried(newsroom, run).status == "done"
    assert statuses(newsroom, run) == ["review"] and len(newsroom.agents.chats("topic")) == before


def test_an_article_stays_failed_if_another_run_has_covered_its_story(newsroom):
    run = failed_in_writing(newsroom)
    [other] = newsroom.articles(newsroom.run())
    assert other.topic.key == newsroom.articles(run)[0].topic.key
    before = len(newsroom.model.chats)

    retried(newsroom, run)

    assert statuses(newsroom, run) == ["failed"] and len(newsroom.model.chats) == before
    assert "Another run has covered" in newsroom.notes(run)


def test_a_failed_delivery_is_made_without_the_model(newsroom):
    newsroom.configure({"files": {"type": "markdown", "folder": "shelf"}}, topics=1)
    good, blocker = newsroom.agents.writer, newsroom.services.home.path / "shelf"

    def block_and_write(chat):
        if blocker.is_dir():
            blocker.rmdir()
        blocker.write_text("in the way")
        return good(chat)

    newsroom.agents.writer = block_and_write
    run = newsroom.run()
    assert run.status == "partial"
    blocker.unlink()
    before = len(newsroom.model.chats)

    assert retried(newsroom, run).status == "done" and len(newsroom.model.chats) == before
    assert newsroom.deliveries(newsroom.articles(run)[0].id)["files"].status == "draft"


def test_a_retry_ends_a_back_off(newsroom):
    newsroom.configure(topics=1)
    newsroom.agents.writer = lambda _: refusal(429, "Slow down.", headers={"Retry-After": "3000"})
    run = newsroom.run()
    del newsroom.agents.writer

    assert (run.status, retried(newsroom, run).status) == ("waiting", "done")


def test_a_request_for_changes_is_retried_only_while_its_article_stands(newsroom):
    newsroom.configure(topics=1)
    [article] = newsroom.articles(newsroom.run())
    newsroom.agents.reviser = lambda _: "No."
    first, second = (drafts.revise(newsroom.services, article.id, v, "mei") for v in "AB")
    newsroom.work()
    del newsroom.agents.reviser

    assert retried(newsroom, second).status == "done"
    with pytest.raises(Refused, match="has changed since"):
        retry_run(newsroom.services, first.id)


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


def test_a_running_run_stops_at_its_next_write_and_frees_its_story(newsroom):
    newsroom.configure(topics=1)
    good = newsroom.agents.publisher

    def cancel_meanwhile(chat):
        cancel_run(newsroom.home.services(newsroom.clock), 1, "mei")
        return good(chat)

    newsroom.agents.publisher = cancel_meanwhile
    run = newsroom.run()

    [article] = newsroom.articles(run)
    assert (run.status, article.reason) == ("cancelled", "mei cancelled the run.")
    assert newsroom.store.articles.covered("daily") == {} and not newsroom.agents.chats("checker")
    assert newsroom.store.runs.entries(run.id, ("started",)) == []
    with pytest.raises(Interrupted):
        newsroom.store.articles.revive(run, article.id, article.topic)
    del newsroom.agents.publisher
    assert retried(newsroom, run).status == "done" and statuses(newsroom, run) == ["review"]
    assert len(newsroom.agents.chats("writer")) == 1


def test_cancelling_leaves_a_staged_draft(newsroom):
    newsroom.configure(topics=2)
    good, first = newsroom.agents.writer, {}
    busy = refusal(429, "Slow down.", headers={"Retry-After": "3000"})
    newsroom.agents.writer = lambda c: (
        busy if first.setdefault(0, task_of(c)) == task_of(c) else good(c)
    )
    run = newsroom.run()

    cancel_run(newsroom.services, run.id, "mei")
    newsroom.work(patience=timedelta(hours=2))

    assert statuses(newsroom, run) == ["failed", "review"]
    assert len(newsroom.home.markdown_files) == 1


def test_cancelling_closes_the_question_and_a_retry_asks_it_afresh(newsroom):
    newsroom.configure(steps=CONFIRMING)
    run = newsroom.run()
    [asked] = newsroom.store.confirmations.open()

    cancel_run(newsroom.services, run.id, "mei")

    assert newsroom.store.confirmations.open() == []
    with pytest.raises(Refused, match="cancelled"):
        confirm_topics(newsroom.services, run.id, "mei")
    with pytest.raises(Refused, match="cancelled"):
        newsroom.store.confirmations.answer(asked, [], "lin")
    newsroom.ahead += timedelta(days=2)
    assert retried(newsroom, run).status == "waiting"
    assert [each.question for each in newsroom.store.confirmations.open()] == [asked.question]


def test_the_commands(newsroom):
    home, run = newsroom.home, failed_in_writing(newsroom)

    assert home.json("runs", "retry", run.id)["status"] == "done"
    assert "try 1/turn 1" in home.run("runs", "show", run.id).out
    assert "already ended" in home.run("runs", "cancel", run.id, code=1).err
    queued = start_run(newsroom.services, None)
    assert home.json("runs", "cancel", queued.id)["status"] == "cancelled"
