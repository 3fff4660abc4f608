from datetime import timedelta
from threading import Event

import pytest

from publisher.actions.run_control import cancel_run
from publisher.actions.runs import confirm_topics, start_run
from publisher.agent.loop import Prompt
from publisher.domain.journal import Journal
from publisher.engine.graph import TaskState
from publisher.storage.journals import RunEntries
from tests.support.model import Says
from tests.support.newsroom import HEADLINES

CONFIRMING = ["collect", {"name": "pick", "confirm": True}, "write", "deliver"]
MARKUP = "<script>alert(1)</script>"
TITLES = "//a[@class='row-title']"


def asking(newsroom):
    newsroom.configure(steps=CONFIRMING, topics=2)
    return newsroom.run()


@pytest.mark.both_databases
def test_runs_are_paged_filtered_and_found_by_number_or_error(newsroom, mei):
    assert "no runs yet" in mei.get("/runs").text
    for number in range(32):
        newsroom.store.runs.add("daily" if number else "weekly", {})
    cancel_run(newsroom.services, 2, "林_100%")

    def found(**query):
        titles = mei.get("/runs", query_string=query).texts(TITLES)
        return [int(title.split()[1]) for title in titles]

    assert found() == list(range(32, 2, -1))
    assert len(mei.get("/runs").follow("Next page").texts(TITLES)) == 2
    assert found(status="cancelled") == found(q="林_100% CANCELLED") == found(q="%") == [2]
    assert (found(workflow="weekly"), found(q="#17"), found(q="9" * 30)) == ([1], [17], [])
    assert found(q="message") == [] and mei.get("/runs/99").status == 404


def test_a_failed_run_shows_what_the_agents_did_and_is_retried(newsroom, mei):
    newsroom.configure(topics=1)
    newsroom.agents.writer = lambda _: Says(MARKUP, extra={"reasoning_content": "Hmm, no title."})
    newsroom.run()
    del newsroom.agents.writer

    page = mei.get("/runs/1")
    assert page.texts("//li[@class='failed']/h3")[0].startswith("Write ")
    assert all(part in page.text for part in ("read_story", "Hmm, no title.", MARKUP, "tokens in"))
    assert not page.tree.xpath("//main//script | //*[@data-busy]") and "<stories>" not in page.text
    assert page.texts("//li[@id='task-2']//b")[:3] == ["Agent: topic", "Turn 1", "Tool call"]
    assert "<stories>" in mei.get("/runs/1?full=pick").text

    assert page.press("Retry").tree.xpath("//*[@data-busy]")
    newsroom.work()
    page = mei.get("/runs/1")
    assert "To review" in page.text and "try 1" in page.text and not page.has_button("Retry")
    [title] = page.texts(TITLES)
    assert len(mei.get("/runs", query_string={"q": title.upper()}).texts(TITLES)) == 1


def test_steps_of_any_name_and_agents_at_any_depth_are_shown(newsroom, mei):
    run = newsroom.store.runs.claim(start_run(newsroom.services, None).id)
    journal = Journal(RunEntries(newsroom.store.database, run), newsroom.clock, Event())
    journal.write("翻译/fr", "started", TaskState())
    journal.write("翻译/fr/turn 1 call 1/glossary/prompt", "prompt", Prompt("terms", "Be", "Do"))
    journal.write("翻译/fr/odd", "own kind", [1, 2])

    page = mei.get("/runs/1")

    assert page.texts("//li[@class='started']/h3") == ["翻译 fr"]
    assert "turn 1 call 1 › glossary Agent: terms" in page.text and "[1, 2]" in page.text
    page = page.press("Stop it now")
    assert "mei cancelled the run" in page.text and not page.texts("//li[@class='started']")


def test_topics_are_chosen_with_a_view_and_a_link_of_ones_own(newsroom, mei):
    run = asking(newsroom)
    page = mei.get("/").follow("A run waits")
    assert "Why it was picked" in page.text and page.tree.xpath("//dd/a[contains(@href, '/wire/')]")

    page = page.press("Write what I chose", keep="2", link="no link", **{"view-2": MARKUP})
    assert page.status == 400 and page.tree.xpath("//input[@checked]/@value") == ["2"]
    link = newsroom.news.add(HEADLINES[5])["link"]
    page.press("Write what I chose", link=f"看看这个 {link}。")
    newsroom.work()

    [chosen], [own] = newsroom.articles(run), newsroom.store.articles.of_run(run.id + 1)
    assert (chosen.view, own.topic.title, own.status) == (MARKUP, HEADLINES[5], "review")
    page = mei.get("/runs/1/confirm")
    assert "mei has already answered" in page.text and MARKUP in page.text
    assert not page.has_button("Skip today")


def test_an_editors_view_is_not_taken_for_a_message_of_ours(newsroom, mei):
    run, view = asking(newsroom), "Choose from the two bids."
    mei.get("/").follow("A run waits").press("Write what I chose", keep="1", **{"view-1": view})
    newsroom.work()

    [article] = newsroom.articles(run)
    assert view in mei.get(f"/articles/{article.id}").texts("//dd")


def test_choosing_nothing_is_refused_and_skipping_writes_nothing(newsroom, mei):
    run = asking(newsroom)

    page = mei.get("/runs/1/confirm").press("Write what I chose", keep=[])
    assert page.status == 400 and page.press("Skip today").path == "/"
    newsroom.work()

    assert newsroom.store.runs.get(run.id).status == "done" and newsroom.articles(run) == []


def test_a_late_answer_is_refused_and_its_words_are_kept(newsroom, mei):
    run = asking(newsroom)
    page = mei.get("/runs/1/confirm")
    newsroom.ahead += timedelta(hours=25)
    assert "has expired" in mei.get("/runs/1/confirm").text
    newsroom.ahead = timedelta()
    confirm_topics(newsroom.services, run.id, "lin")

    page = page.press("Write what I chose", link=newsroom.news.url, **{"view-1": "Too dear."})

    assert page.status == 409 and "lin has already answered" in page.text
    assert "Too dear." in page.text and len(newsroom.store.runs.latest(None, 9)) == 1
