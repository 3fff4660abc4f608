import re
from datetime import timedelta
from threading import Barrier

import pytest

from publisher.actions.run_control import retry_run
from publisher.actions.run_journal import build_timeline
from publisher.actions.runs import start_run
from publisher.desk.pages.today import summarize_progress
from publisher.domain.citations import parse_citations
from tests.support.agents import task_of
from tests.support.model import refusal
from tests.support.starters import PLAN, Divers, request_of, start


@pytest.fixture
def divers(newsroom):
    start(newsroom, "deep-dive")
    return Divers(newsroom)


def dive(newsroom, *sources, topic="New machines"):
    run = start_run(newsroom.services, "deep-dive", sources, topic=topic)
    newsroom.work()
    return newsroom.store.runs.get(run.id)


def retry(newsroom, run):
    retry_run(newsroom.services, run.id)
    newsroom.work()
    return newsroom.store.runs.get(run.id)


def assert_each_line_cites_its_own_story(newsroom, run, *words):
    [article] = newsroom.articles(run)
    sources = newsroom.store.articles.sources(article.id)
    lines = re.findall(r"^(\w+): (.+)$", newsroom.content(article.id).markdown, re.MULTILINE)
    assert {word for word, _ in lines} == set(words) and len(sources) == len(words)
    for word, line in lines:
        [cited] = parse_citations(line)
        assert word in sources[cited.source - 1].passages[cited.passage - 1]


def planning(divers, *questions):
    usual = divers.planner
    divers.planner = lambda c: usual(c) if "failed" in request_of(c) else {"questions": questions}


@pytest.mark.parametrize(("language", "native"), [("en", "You"), ("zh", "你")])
def test_a_graph_of_questions_becomes_one_checked_article(newsroom, language, native):
    start(newsroom, "deep-dive", language)
    divers, together = Divers(newsroom, language), Barrier(2, timeout=20)
    usual = divers.researcher

    def researcher(chat):
        if not request_of(chat)["earlier_answers"]:
            together.wait()
        return usual(chat)

    divers.researcher = researcher
    run = dive(newsroom)

    assert run.status == "done" and len(newsroom.home.markdown_files) == 1
    assert_each_line_cites_its_own_story(newsroom, run, "Quillon", "Marrow", "Tessellate")
    earlier = request_of(divers.chats("researcher")[-1])["earlier_answers"]
    assert [each["summary"].split(":")[0] for each in earlier] == ["Quillon", "Marrow"]
    [writer] = divers.chats("writer")
    assert "wider trial" not in task_of(writer)  # No passage reaches it.
    for role in ("planner", "researcher", "writer"):
        assert divers.chats(role)[0]["messages"][0]["content"].startswith(native)
    assert "wider trial" in task_of(newsroom.agents.chats("checker")[0])
    assert "AI" in newsroom.revision(newsroom.articles(run)[0].id).notice
    titles = {
        each.entry.key: each.title for each in build_timeline(newsroom.store.runs.entries(run.id))
    }
    assert titles["research/question 3"] == PLAN[0]["question"]


@pytest.mark.parametrize(
    ("needs", "complaint"),
    [
        ([(1, [2]), (2, [1])], "in a cycle"),
        ([(1, [9])], "No question has the id 9"),
        ([(1, []), (1, [])], "the same id"),
        ([(n, []) for n in range(7)], "the most is 6"),
    ],
)
def test_a_bad_plan_is_sent_back_and_never_run(newsroom, divers, needs, complaint):
    plan = [{"id": n, "question": f"Why {at}?", "needs": of} for at, (n, of) in enumerate(needs)]
    planning(divers, *plan)
    run = dive(newsroom)

    assert run.status == "failed" and complaint in run.fault.message and not divers.begun()
    del divers.planner
    assert retry(newsroom, run).status == "done"


def test_a_citation_of_what_was_not_read_is_sent_back(newsroom, divers):
    usual = divers.researcher
    divers.researcher = lambda c: {"summary": "So [S9.1]."} if len(c["messages"]) == 4 else usual(c)
    run = dive(newsroom)

    assert "[S9.1] is not a passage" in divers.chats("researcher")[-1]["messages"][-1]["content"]
    assert_each_line_cites_its_own_story(newsroom, run, "Quillon", "Marrow", "Tessellate")


def test_a_failed_branch_is_planned_again_and_its_dependant_goes_on(newsroom, divers):
    planning(divers, *PLAN[:2], {"id": 2, "question": "Zeppelins fly where?"})
    run = dive(newsroom)

    assert run.status == "done" and "was planned again as “hydrofoils" in newsroom.notes(run)
    assert_each_line_cites_its_own_story(newsroom, run, "Quillon", "hydrofoils", "Tessellate")


def test_a_branch_that_fails_twice_is_named_and_a_bad_draft_alone_is_redone(newsroom, divers):
    newsroom.news.entries.pop()  # the hydrofoils
    planning(divers, *PLAN[:2], {"id": 2, "question": "Zeppelins fly where?"})
    divers.writer = lambda _: "# The long view\n\n" + "It cites nothing at all. " * 20
    run = dive(newsroom)
    assert run.status == "failed" and "It cites nothing" in run.fault.message
    del divers.writer
    run = retry(newsroom, run)

    assert run.status == "done" and len(divers.chats("planner")) == 2
    assert divers.begun() == ["Quillon", "Zeppelins", "hydrofoils"]
    assert "Unanswered: Tessellate" in task_of(divers.chats("writer")[-1])
    assert "without an answer to “Zeppelins" in newsroom.notes(run)
    assert {each.state for each in summarize_progress(newsroom.services, run).steps} == {"done"}


def test_the_desk_names_each_question(newsroom, divers, mei):
    headings = mei.get(f"/runs/{dive(newsroom).id}").texts("//ol//h3")

    assert all(f"Research {each['question']}" in headings for each in PLAN)


def test_with_no_answer_nothing_is_written(newsroom, divers):
    divers.researcher = lambda _: {"summary": None}
    run = dive(newsroom)

    assert run.fault.kind == "no_evidence" and not divers.chats("writer")
    del divers.researcher
    assert retry(newsroom, run).status == "done" and len(divers.chats("planner")) == 3


@pytest.mark.parametrize("status", [400, 503])
def test_an_outage_in_one_branch_repeats_no_other_and_plans_nothing_again(newsroom, divers, status):
    usual = divers.researcher

    def researcher(chat):
        is_hit = request_of(chat)["question"].startswith("Tess") and chat["messages"][2:]
        return refusal(status, "Not now.") if is_hit else usual(chat)

    divers.researcher = researcher
    run = dive(newsroom)
    assert run.status == {400: "failed", 503: "waiting"}[status]
    del divers.researcher
    retry_run(newsroom.services, run.id)
    newsroom.work(patience=timedelta(hours=1))

    assert divers.begun() == ["Marrow", "Quillon", "Tessellate"]
    assert len(divers.chats("planner")) == 1
    assert_each_line_cites_its_own_story(newsroom, run, "Quillon", "Marrow", "Tessellate")


def test_the_editors_links_reach_every_researcher_and_are_one_source(newsroom, divers):
    divers.researcher = lambda _: {"summary": f"Quillon: {'and so on ' * 5}[S1.1]."}
    run = dive(newsroom, newsroom.news.entries[0]["link"])

    assert all("wider trial" in task_of(chat) for chat in divers.chats("researcher"))
    assert_each_line_cites_its_own_story(newsroom, run, "Quillon")


def test_with_no_topic_no_token_is_spent(newsroom, divers):
    assert "--topic" in dive(newsroom, topic=None).fault.message and not newsroom.model.chats


def test_the_result_names_the_questions_that_were_dropped(newsroom, divers):
    newsroom.news.entries.pop()  # the hydrofoils
    planning(divers, PLAN[1], {"id": 2, "question": "Zeppelins fly where?"})

    said = newsroom.home.run("run", "deep-dive", "--topic", "New machines").out

    assert "Run 1: done, with 1 question(s) unanswered. 1 article(s)" in said
    assert "\nUnanswered: Zeppelins fly where?\n" in said
