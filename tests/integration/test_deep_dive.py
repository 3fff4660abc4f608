import re
from datetime import timedelta
from threading import Barrier

import pytest

from publisher.actions.run_control import retry_run
from publisher.actions.run_journal import build_timeline
from publisher.actions.runs import start_run
from publisher.desk.pages.today import summarize_progress
from publisher.domain.citations import parse_citations
from publisher.domain.errors import UsageError
from tests.support.agents import get_task
from tests.support.feeds import article_page
from tests.support.model import calls, refusal
from tests.support.starters import PLAN, DeepDiveAgents, init_starter, parse_request


@pytest.fixture
def deep_dive_agents(harness):
    init_starter(harness, "deep-dive")
    return DeepDiveAgents(harness)


def dive(harness, *sources, topic="New machines"):
    run = start_run(harness.services, "deep-dive", sources, topic=topic)
    harness.work()
    return harness.store.runs.get(run.id)


def retry(harness, run):
    retry_run(harness.services, run.id)
    harness.work()
    return harness.store.runs.get(run.id)


def assert_each_line_cites_its_own_story(harness, run, *words):
    [article] = harness.articles(run)
    sources = harness.store.articles.sources(article.id)
    lines = re.findall(r"^(\w+): (.+)$", harness.content(article.id).markdown, re.MULTILINE)
    assert {word for word, _ in lines} == set(words) and len(sources) == len(words)
    for word, line in lines:
        [cited] = parse_citations(line)
        assert word in sources[cited.source - 1].passages[cited.passage - 1]


def planning(deep_dive_agents, *questions):
    usual = deep_dive_agents.planner
    deep_dive_agents.planner = lambda c: (
        usual(c) if "failed" in parse_request(c) else {"questions": questions}
    )


@pytest.mark.parametrize(("language", "native"), [("en", "You"), ("zh", "你")])
def test_a_graph_of_questions_becomes_one_checked_article(harness, language, native):
    init_starter(harness, "deep-dive", language)
    deep_dive_agents, together = DeepDiveAgents(harness, language), Barrier(2, timeout=20)
    usual = deep_dive_agents.researcher

    def researcher(chat):
        if not parse_request(chat)["earlier_answers"]:
            together.wait()
        return usual(chat)

    deep_dive_agents.researcher = researcher
    run = dive(harness)

    assert run.status == "done" and len(harness.home.markdown_files) == 1
    assert_each_line_cites_its_own_story(harness, run, "Quillon", "Marrow", "Tessellate")
    earlier = parse_request(deep_dive_agents.chats("researcher")[-1])["earlier_answers"]
    assert [each["summary"].split(":")[0] for each in earlier] == ["Quillon", "Marrow"]
    [writer] = deep_dive_agents.chats("writer")
    assert "wider trial" not in get_task(writer)  # No passage reaches it.
    for role in ("planner", "researcher", "writer"):
        assert deep_dive_agents.chats(role)[0]["messages"][0]["content"].startswith(native)
    assert "wider trial" in get_task(harness.agents.chats("checker")[0])
    assert "AI" in harness.revision(harness.articles(run)[0].id).notice
    titles = {
        each.entry.key: each.title for each in build_timeline(harness.store.runs.entries(run.id))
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
def test_a_bad_plan_is_sent_back_and_never_run(harness, deep_dive_agents, needs, complaint):
    plan = [{"id": n, "question": f"Why {at}?", "needs": of} for at, (n, of) in enumerate(needs)]
    planning(deep_dive_agents, *plan)
    run = dive(harness)

    assert (
        run.status == "failed" and complaint in run.fault.message and not deep_dive_agents.begun()
    )
    del deep_dive_agents.planner
    assert retry(harness, run).status == "done"


def test_a_citation_of_what_was_not_read_is_sent_back(harness, deep_dive_agents):
    usual = deep_dive_agents.researcher
    deep_dive_agents.researcher = lambda c: (
        {"summary": "So [S9.1]."} if len(c["messages"]) == 4 else usual(c)
    )
    run = dive(harness)

    assert (
        "[S9.1] is not a passage"
        in deep_dive_agents.chats("researcher")[-1]["messages"][-1]["content"]
    )
    assert_each_line_cites_its_own_story(harness, run, "Quillon", "Marrow", "Tessellate")


@pytest.mark.parametrize(
    ("mark", "reason"), [("S9.1", "there is no source 9"), ("S1.40", "source 1 has no passage 40")]
)
def test_a_draft_that_cites_what_does_not_exist_is_sent_back(
    harness, deep_dive_agents, mark, reason
):
    usual = deep_dive_agents.writer
    deep_dive_agents.writer = lambda c: usual(c) + ("" if c["messages"][2:] else f" So [{mark}].")
    run = dive(harness)

    _, again = deep_dive_agents.chats("writer")
    assert reason in again["messages"][-1]["content"]
    assert (
        run.status == "done" and mark not in harness.content(harness.articles(run)[0].id).markdown
    )


def test_a_draft_that_never_mends_is_not_prepared_and_is_redone_alone(harness, deep_dive_agents):
    usual = deep_dive_agents.writer
    chart = "```chart\ntype: bar\ntitle: Size\ndata:\n- [A, 1, S1.1]\n- [B, 2, S7.1]\n```"
    deep_dive_agents.writer = lambda c: f"{usual(c)}\n\n{chart}"
    run = dive(harness)

    assert run.status == "failed" and "there is no source 7" in run.fault.message
    assert not (harness.articles(run) or harness.agents.chats("publisher"))
    deep_dive_agents.writer = lambda c: usual(c) + "\n\nIn code, `rows[S9]` cites nothing."
    assert retry(harness, run).status == "done"
    assert deep_dive_agents.begun() == ["Marrow", "Quillon", "Tessellate"]


def test_a_field_of_any_agent_that_feeds_an_article_is_sent_back(harness):
    harness.home.write("documents/a.txt", "The harbour opened in spring, after a year of work.")
    body = "The harbour is open and the town is glad of it [S{}]. " * 5
    steps = [
        {"name": "files", "uses": "read_folder", "options": {"folder": "documents"}},
        {"name": "draft", "prompt": "Write.", "output": {"body": "text"}},
        {"name": "article", "options": {"text": "{{ draft.body }}", "title": "Open"}},
        "deliver",
    ]
    harness.configure(steps=steps)
    harness.model.script({"body": body.format(*"11112")}, {"body": body.format(*"11111")})

    assert harness.run().status == "done"
    assert "there is no source 2" in harness.model.chats[1]["messages"][-1]["content"]


def test_a_second_dive_does_not_say_that_it_left_out_a_page_that_it_uses(harness, deep_dive_agents):
    entry = harness.news.entries[0]
    deep_dive_agents.researcher = lambda _: {"summary": f"Quillon: {'and so on ' * 5}[S1.1]."}
    usual = deep_dive_agents.writer
    deep_dive_agents.writer = lambda c: usual(c).replace("The long view", entry["title"])
    dive(harness, entry["link"])
    run = dive(harness, entry["link"])

    assert run.status == "done" and "Left out" not in harness.notes(run)
    assert harness.store.articles.sources(harness.articles(run)[0].id)[0].url == entry["link"]


def test_a_failed_branch_is_planned_again_and_its_dependant_goes_on(harness, deep_dive_agents):
    planning(deep_dive_agents, *PLAN[:2], {"id": 2, "question": "Zeppelins fly where?"})
    run = dive(harness)

    assert run.status == "done" and "was planned again as “hydrofoils" in harness.notes(run)
    assert_each_line_cites_its_own_story(harness, run, "Quillon", "hydrofoils", "Tessellate")


def test_a_branch_that_fails_twice_is_named_and_a_bad_draft_alone_is_redone(
    harness, deep_dive_agents
):
    harness.news.entries.pop()  # the hydrofoils
    planning(deep_dive_agents, *PLAN[:2], {"id": 2, "question": "Zeppelins fly where?"})
    deep_dive_agents.writer = lambda _: "# The long view\n\n" + "It cites nothing at all. " * 20
    run = dive(harness)
    assert run.status == "failed" and "It cites nothing" in run.fault.message
    del deep_dive_agents.writer
    run = retry(harness, run)

    assert run.status == "done" and len(deep_dive_agents.chats("planner")) == 2
    assert deep_dive_agents.begun() == ["Quillon", "Zeppelins", "hydrofoils"]
    assert "Unanswered: Tessellate" in get_task(deep_dive_agents.chats("writer")[-1])
    assert "without an answer to “Zeppelins" in harness.notes(run)
    assert {each.state for each in summarize_progress(harness.services, run).steps} == {"done"}


def test_the_desk_names_each_question(harness, deep_dive_agents, mei):
    headings = mei.get(f"/runs/{dive(harness).id}").texts("//ol//h3")

    assert all(f"Research {each['question']}" in headings for each in PLAN)


def test_with_no_answer_nothing_is_written(harness, deep_dive_agents):
    deep_dive_agents.researcher = lambda _: {"summary": None}
    run = dive(harness)

    assert run.fault.kind == "no_evidence" and not deep_dive_agents.chats("writer")
    del deep_dive_agents.researcher
    assert retry(harness, run).status == "done" and len(deep_dive_agents.chats("planner")) == 3


@pytest.mark.parametrize("status", [400, 503])
def test_an_outage_in_one_branch_repeats_no_other_and_plans_nothing_again(
    harness, deep_dive_agents, status
):
    usual = deep_dive_agents.researcher

    def researcher(chat):
        is_hit = parse_request(chat)["question"].startswith("Tess") and chat["messages"][2:]
        return refusal(status, "Not now.") if is_hit else usual(chat)

    deep_dive_agents.researcher = researcher
    run = dive(harness)
    assert run.status == {400: "failed", 503: "waiting"}[status]
    del deep_dive_agents.researcher
    retry_run(harness.services, run.id)
    harness.work(max_wait=timedelta(hours=1))

    assert deep_dive_agents.begun() == ["Marrow", "Quillon", "Tessellate"]
    assert len(deep_dive_agents.chats("planner")) == 1
    assert_each_line_cites_its_own_story(harness, run, "Quillon", "Marrow", "Tessellate")


def test_the_editors_links_reach_every_researcher_and_are_one_source(harness, deep_dive_agents):
    deep_dive_agents.researcher = lambda _: {"summary": f"Quillon: {'and so on ' * 5}[S1.1]."}
    run = dive(harness, harness.news.entries[0]["link"])

    assert all("wider trial" in get_task(chat) for chat in deep_dive_agents.chats("researcher"))
    assert_each_line_cites_its_own_story(harness, run, "Quillon")


def serve_long_pages(harness):
    """Serve two dated pages, each too long to be shown whole, and return their addresses."""
    urls = []
    for name, fact in (("Ferries", "Fares rose to 12 crowns"), ("Orchards", "Robots pick apples")):
        paragraphs = [" ".join(f"{name}{n}x{at}" for at in range(70)) + "." for n in range(20)]
        paragraphs[14] += f" {fact}."
        dated = '<meta property="article:published_time" content="2024-05-06T08:00:00Z"></head>'
        page = article_page(name, paragraphs).replace("</head>", dated)
        urls.append(harness.site.serve(f"/{name}", page))
    return urls


def test_each_researcher_gets_the_dated_passages_on_its_question(harness, deep_dive_agents):
    planning(
        deep_dive_agents,
        {"id": 1, "question": "What are the fares?"},
        {"id": 2, "question": "谁来摘苹果？", "keywords": ["robots", "apples"]},
        *({"id": n, "question": f"Fares, part {n}?"} for n in (3, 4, 5)),
    )
    deep_dive_agents.researcher = lambda _: {"summary": f"So: {'and so on ' * 5}[S1.1]."}
    dive(harness, *serve_long_pages(harness))

    [planner] = deep_dive_agents.chats("planner")
    pages = parse_request(planner)["pages"]
    assert [(each["title"], each["day"]) for each in pages] == [
        ("Ferries", "2024-05-06"),
        ("Orchards", "2024-05-06"),
    ]
    assert "tools" not in planner  # A search could only find the same pages.
    tasks = {
        parse_request(c)["question"]: get_task(c) for c in deep_dive_agents.chats("researcher")
    }
    fares, apples = tasks["What are the fares?"], tasks["谁来摘苹果？"]
    assert "12 crowns" in fares and "[S2." not in fares and fares.count("[S1.") < 15  # of 20
    assert "pick apples" in apples and "[S1." not in apples
    assert re.search(r"S1: Ferries \(.+, 2024-05-06\)", fares)


def test_a_researcher_finds_passages_that_it_was_not_shown(harness, deep_dive_agents):
    planning(deep_dive_agents, {"id": 1, "question": "What are the fares?"})
    turns = iter(
        [
            calls(("find_passages", {"keywords": "apples"})),
            calls(("find_passages", {"keywords": "robots"})),
            {"summary": f"So: {'and so on ' * 8}[S2.15]."},
        ]
    )
    deep_dive_agents.researcher = lambda _: next(turns)
    run = dive(harness, *serve_long_pages(harness))

    messages = deep_dive_agents.chats("researcher")[-1]["messages"]
    first, second = (each["content"] for each in messages if each["role"] == "tool")
    assert "Robots pick apples" in first and "Ferries" not in first
    assert "Robots pick apples" not in second and run.status == "done"


def test_with_no_topic_no_token_is_spent(harness, deep_dive_agents):
    with pytest.raises(UsageError, match="--topic"):
        dive(harness, topic=None)
    assert not harness.model.chats


def test_the_result_names_the_questions_that_were_dropped(harness, deep_dive_agents):
    harness.news.entries.pop()  # the hydrofoils
    planning(deep_dive_agents, PLAN[1], {"id": 2, "question": "Zeppelins fly where?"})

    said = harness.home.run("run", "deep-dive", "--topic", "New machines").out

    assert "Run 1: done, with 1 question(s) unanswered. 1 article(s)" in said
    assert "\nUnanswered: Zeppelins fly where?\n" in said
