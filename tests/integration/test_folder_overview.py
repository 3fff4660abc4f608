import shutil

import pytest

from publisher.actions.run_control import retry_run
from publisher.pipeline.custom import overview
from tests.support.agents import get_task
from tests.support.prerequisites import ROOT
from tests.support.providers import refusal
from tests.support.reports import ReportAgents, find_report_role, run_report
from tests.support.starters import init_starter

SHEET = "Rules\n\nTeam,Rule\nSales,The notice is 14 days\n"


def write_handbook(harness, sections=40):
    rules = {sections // 2: " The notice is 30 days."}
    parts = (f"## Rule {n}\n\n{f'word{n} ' * 300}{rules.get(n, '')}" for n in range(sections))
    harness.home.write("documents/handbook.md", "# Handbook\n\n" + "\n\n".join(parts))


def test_a_conflict_deep_in_a_long_file_opens_the_report_and_changes_are_bought_alone(harness):
    init_starter(harness, "report")
    write_handbook(harness)
    for name in ("terms.csv", "~$terms.xlsx", "Thumbs.db", "photo.jpg"):
        harness.home.write(f"documents/{name}", SHEET)
    agents = ReportAgents(harness)
    run, text = run_report(harness)

    assert run.status == "done" and agents.take_roles().count("extract") > 3
    assert "- In short. ([handbook.md](#document-1), [terms.csv](#document-2))" in text
    assert (
        "1. **notice**: Which?\n"
        "    - [handbook.md](#document-1), under “Rule 20”, about 50% of the way through: "
        "“The notice is 30 days”\n"
        "    - [terms.csv](#document-2), row 4: “Team: Sales; Rule: The notice is 14 days”\n"
    ) in text
    assert text.count("File: handbook.md\n\nAll of it.") == text.count("File: handbook.md") == 1
    assert "- photo.jpg is not a text" in text and "~$" not in text and "Thumbs" not in text

    assert run_report(harness)[1] == text and agents.take_roles() == []
    harness.home.write("documents/a.md", "# First\nIt shifts every number.")
    assert "[handbook.md](#document-2)" in run_report(harness)[1]
    assert agents.take_roles() == ["extract", "summary"]
    book = harness.home.path / "documents/handbook.md"
    book.write_text(book.read_text().replace("word7 ", "word7 and more ", 1))
    book.rename(book.with_name("z.md"))
    run_report(harness)
    assert agents.take_roles() == ["compare", "extract", "summary"]


def test_a_home_with_the_released_starter_reads_tables_and_long_files(harness):
    init_starter(harness, "report")
    workflow = harness.home.path / "workflows/report"
    shutil.rmtree(workflow)
    shutil.copytree(ROOT / "tests/upgrades/report", workflow / "prompts")
    (workflow / "prompts/workflow.yaml").rename(workflow / "workflow.yaml")
    harness.reopen()
    write_handbook(harness, 80)
    harness.home.write("documents/terms.csv", SHEET)
    ReportAgents(harness)
    run, text = run_report(harness)

    assert run.status == "done" and text.count("File: ") == 2
    assert (
        "## The whole\n\nFile: handbook.md\n\nAll of it.\n\n1. First\n2. Second\n3. First" in text
    )
    assert "File: terms.csv" in text


def test_a_retry_asks_again_only_for_the_part_that_failed(harness):
    init_starter(harness, "report")
    write_handbook(harness)
    agents = ReportAgents(harness)
    sound = agents.extract
    agents.extract = lambda chat: "No." if "word0 " in get_task(chat) else sound(chat)
    run, _ = run_report(harness)

    assert run.status == "failed" and "Part 1 of " in run.fault.message
    agents.extract, _ = sound, agents.take_roles()
    retry_run(harness.services, run.id)
    harness.work()
    assert harness.store.runs.get(run.id).status == "done"
    assert agents.take_roles() == ["extract", "join", "summary"]


@pytest.mark.parametrize(
    ("role", "reply", "redone"),
    [
        ("compare", "No.", ["compare", "summary"]),
        ("summary", refusal(400, "Something is wrong"), ["summary"]),
    ],
)
def test_a_failed_overview_leaves_a_partial_report_that_a_retry_completes(
    harness, role, reply, redone
):
    init_starter(harness, "report")
    for name, days in (("a", 3), ("b", 5)):
        harness.home.write(f"documents/{name}.md", f"# {name}\nThe notice is {days} days.")
    agents = ReportAgents(harness)
    setattr(agents, role, lambda _: reply)
    run, text = run_report(harness)

    assert run.status == "partial" and "overview is incomplete" in run.fault.message
    assert "from 2 documents." in text and "File: b.md" in text and "0 statements" not in text
    delattr(agents, role)
    agents.take_roles()
    retry_run(harness.services, run.id)
    harness.work()

    assert harness.store.runs.get(run.id).status == "done" and agents.take_roles() == redone
    [text] = (each.read_text() for each in harness.home.path.glob("reports/*"))
    assert "**notice**" in text and "In short." in text and "Not taken into account" not in text


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_file_with_no_title_goes_by_its_name_and_renaming_buys_only_that_file(harness, language):
    init_starter(harness, "report", language)
    files = {"0304.txt": "We met.", "q1.csv": "Team,Cost\nSales,3", "x.md": "# Rules\nBe kind."}
    for name, text in files.items():
        harness.home.write(f"documents/{name}", text)
    agents = ReportAgents(harness)
    _, text = run_report(harness)

    assert all(f"## {title}\n" in text for title in ("0304.txt", "q1.csv", "Rules"))
    agents.take_roles()
    folder = harness.home.path / "documents"
    (folder / "0304.txt").rename(folder / "z.txt")
    run_report(harness)
    assert agents.take_roles() == ["extract", "summary"]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_call_that_joins_parts_is_asked_only_for_the_fields_that_it_gives(harness, language):
    init_starter(harness, "report", language)
    write_handbook(harness, 20)
    ReportAgents(harness)
    run_report(harness)

    asked = {find_report_role(chat): get_task(chat) for chat in harness.model.chats}
    assert all(f"\n- {name}" in asked["extract"] for name in ("summary", "steps", "facts"))
    assert "\n- summary" in asked["join"] and "title, summary" in asked["join"]
    assert "steps" not in asked["join"] and "facts" not in asked["join"]


def test_false_quotes_and_citations_are_sent_back_and_never_shown(harness):
    init_starter(harness, "report", "zh")
    for name, days in (("a", 3), ("b", 5), ("c", 7)):
        harness.home.write(f"documents/{name}.md", f"# {name}\nThe notice is {days} days.")
    agents = ReportAgents(harness, c={"facts": [{"about": "notice", "quote": "is 70 days"}]})
    points = [("Made up.", 9), ("It says “a month”.", 1), ("It says “3 days”.", 1)]
    agents.summary = lambda _: {"points": [{"text": (p := points.pop(0))[0], "documents": p[1:]}]}
    agents.compare = lambda _: {
        "conflicts": [{"about": "x", "difference": "y", "statements": [1, 7]}]
    }
    run, text = run_report(harness)

    repairs = " ".join(chat["messages"][-1]["content"] for chat in harness.model.chats)
    assert all(each in repairs for each in ("“is 70 days”", "number 9", "“a month”", "number 7"))
    assert run.status == "partial" and "- It says “3 days”.（[a.md](#document-1)）" in text
    assert "从 c.md 摘出的说法中有 1 条未参与比对" in text and "有些说法未能比对" in text
    assert "70" not in text and "没有发现分歧" not in text


@pytest.mark.parametrize(("blocks", "is_complete"), [(8, True), (2, False)])
def test_more_than_fits_the_context_is_compared_in_batches(
    harness, monkeypatch, blocks, is_complete
):
    monkeypatch.setattr(overview, "MAX_BATCH_TOKENS", 250)
    monkeypatch.setattr(overview, "MAX_BLOCKS", blocks)
    init_starter(harness, "report")
    for n in range(26):
        harness.home.write(f"documents/{n:02}.md", f"# File {n}\nThe rule{n % 25} is {n} days.")
    agents = ReportAgents(harness)
    _, text = run_report(harness)

    roles = agents.take_roles()
    assert roles.count("compare") > 1 and roles.count("summary") == 3
    assert text.count("**rule0**") == 1 and "26 statements" in text
    assert "[00.md](#document-1), [01.md]" in text and "[25.md](#document-26))" in text
    assert ("too many to compare" not in text) == is_complete
