from datetime import timedelta
from threading import Event

import pytest

from publisher.actions.run_control import cancel_run
from publisher.actions.runs import confirm_topics, start_run
from publisher.agent.loop import Prompt
from publisher.domain.journal import Journal
from publisher.engine.graph import TaskState
from publisher.storage.journals import RunEntries
from tests.support.harness import HEADLINES
from tests.support.model import Says

CONFIRMING = ["collect", {"name": "pick", "confirm": True}, "write", "deliver"]
MARKUP = "<script>alert(1)</script>"
TITLES = "//a[@class='row-title']"


def asking(harness):
    harness.configure(steps=CONFIRMING, topics=2)
    return harness.run()


@pytest.mark.both_databases
def test_runs_are_paged_filtered_and_found_by_number_or_error(harness, mei):
    assert "no runs yet" in mei.get("/runs").text
    for number in range(32):
        harness.store.runs.add("daily" if number else "weekly", {})
    cancel_run(harness.services, 2, "林_100%")

    def found(**query):
        titles = mei.get("/runs", query_string=query).texts(TITLES)
        return [int(title.split()[1]) for title in titles]

    assert found() == list(range(32, 2, -1))
    assert len(mei.get("/runs").follow("Next page").texts(TITLES)) == 2
    assert found(status="cancelled") == found(q="林_100% CANCELLED") == found(q="%") == [2]
    assert (found(workflow="weekly"), found(q="#17"), found(q="9" * 30)) == ([1], [17], [])
    assert found(q="message") == [] and mei.get("/runs/99").status == 404


def test_a_failed_run_shows_what_the_agents_did_and_is_retried(harness, mei):
    harness.configure(topics=1)
    harness.agents.writer = lambda _: Says(MARKUP, extra={"reasoning_content": "Hmm, no title."})
    harness.run()
    del harness.agents.writer

    page = mei.get("/runs/1")
    assert page.texts("//li[@class='failed']/h3")[0].startswith("Write ")
    assert all(part in page.text for part in ("read_story", "Hmm, no title.", MARKUP, "tokens in"))
    assert not page.tree.xpath("//main//script | //*[@data-busy]") and "<stories>" not in page.text
    assert page.texts("//li[@id='task-2']//b")[:3] == ["Agent: topic", "Turn 1", "Tool call"]
    assert "<stories>" in mei.get("/runs/1?full=pick").text

    assert page.press("Retry").tree.xpath("//*[@data-busy]")
    harness.work()
    page = mei.get("/runs/1")
    assert "To review" in page.text and "try 1" in page.text and not page.has_button("Retry")
    [title] = page.texts(TITLES)
    assert len(mei.get("/runs", query_string={"q": title.upper()}).texts(TITLES)) == 1


def test_steps_of_any_name_and_agents_at_any_depth_are_shown(harness, mei):
    run = harness.store.runs.claim(start_run(harness.services, None).id)
    journal = Journal(RunEntries(harness.store.database, run), harness.clock, Event())
    journal.write("翻译/fr", "started", TaskState())
    journal.write("翻译/fr/turn 1 call 1/glossary/prompt", "prompt", Prompt("terms", "Be", "Do"))
    journal.write("翻译/fr/odd", "own kind", [1, 2])

    page = mei.get("/runs/1")

    assert page.texts("//li[@class='started']/h3") == ["翻译 fr"]
    assert page.texts("//ol[@class='thought-log']/li/ol/li") == ["glossary", "Agent: terms"]
    assert "[1, 2]" in page.text
    page = page.press("Stop it now")
    assert "mei cancelled the run" in page.text and not page.texts("//li[@class='started']")


def test_topics_are_chosen_with_a_view_and_a_link_of_ones_own(harness, mei):
    run = asking(harness)
    page = mei.get("/").follow("A run waits")
    assert "Why it was picked" in page.text and page.tree.xpath("//dd/a[contains(@href, '/wire/')]")

    page = page.press("Write what I chose", keep="2", link="no link", **{"view-2": MARKUP})
    assert page.status == 400 and page.tree.xpath("//input[@checked]/@value") == ["2"]
    link = harness.news.add(HEADLINES[5])["link"]
    page.press("Write what I chose", link=f"看看这个 {link}。")
    harness.work()

    [chosen], [own] = harness.articles(run), harness.store.articles.of_run(run.id + 1)
    assert (chosen.view, own.topic.title, own.status) == (MARKUP, HEADLINES[5], "review")
    page = mei.get("/runs/1/confirm")
    assert "mei has already answered" in page.text and MARKUP in page.text
    assert not page.has_button("Skip today")


def test_an_editors_view_is_not_taken_for_a_message_of_ours(harness, mei):
    run, view = asking(harness), "Choose from the two bids."
    mei.get("/").follow("A run waits").press("Write what I chose", keep="1", **{"view-1": view})
    harness.work()

    [article] = harness.articles(run)
    assert view in mei.get(f"/articles/{article.id}").texts("//dd")


def test_choosing_nothing_is_refused_and_skipping_writes_nothing(harness, mei):
    run = asking(harness)

    page = mei.get("/runs/1/confirm").press("Write what I chose", keep=[])
    assert page.status == 400 and page.press("Skip today").path == "/"
    harness.work()

    assert harness.store.runs.get(run.id).status == "done" and harness.articles(run) == []


def test_a_late_answer_is_refused_and_its_words_are_kept(harness, mei):
    run = asking(harness)
    page = mei.get("/runs/1/confirm")
    harness.clock_offset += timedelta(hours=25)
    assert "has expired" in mei.get("/runs/1/confirm").text
    harness.clock_offset = timedelta()
    confirm_topics(harness.services, run.id, "lin")

    page = page.press("Write what I chose", link=harness.news.url, **{"view-1": "Too dear."})

    assert page.status == 409 and "lin has already answered" in page.text
    assert "Too dear." in page.text and len(harness.store.runs.latest(None, 9)) == 1
