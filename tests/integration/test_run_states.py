"""What is said of a workflow with no sources, of a skipped task and of a killed run."""

from threading import Event

import pytest

from publisher.desk.pages.today import summarize_progress
from tests.support.agents import get_task
from tests.support.home import wait_for
from tests.support.workflows import answer, declare, prompts


def test_a_workflow_with_no_collect_step_is_never_told_to_add_sources(harness, mei):
    declare(harness, "steps: [{name: a, prompt: Go}]")

    said = harness.home.run("doctor").out
    assert "Ready to run." in said and "source" not in said
    assert "needs no sources" in harness.home.run("sources", "list").out
    assert "needs no sources" in mei.get("/sources").text
    assert "Say what to read" not in mei.get("/").text


@pytest.mark.both_databases
def test_a_task_that_its_condition_skips_is_shown_as_skipped(harness, mei):
    declare(
        harness,
        """
        steps:
          - {name: a, for_each: [x, y], when: item == 'x', prompt: Go}
          - {name: b, when: "false", prompt: Go}
        """,
    )
    answer(harness)
    home = harness.home

    assert "a/2: skipped" in home.run("run").err
    steps = {each["name"]: each["status"] for each in home.json("runs", "show", 1)["steps"]}
    assert steps == {"a/1": "done", "a/2": "skipped", "b": "skipped"}
    assert mei.get("/runs/1").texts("//ol//span[contains(@class, 'badge')]") == ["Skipped"] * 2
    progress = summarize_progress(harness.services, harness.store.runs.get(1)).steps
    assert [(each.state, each.tasks) for each in progress] == [("done", 1), ("skipped", 0)]


@pytest.mark.both_databases
def test_a_killed_run_is_shown_as_interrupted_even_while_another_is_at_work(harness, mei):
    steps = [{"name": "a", "prompt": "First {{ inputs.n }}"}, {"name": "b", "prompt": "Hold"}]
    home, runs, reached, opened = harness.home, harness.store.runs, Event(), Event()
    home.workflow(inputs={"n": "text"}, steps=steps)
    home.workflow("other", steps=steps[1:])
    answer(harness, Hold=lambda chat: reached.set() or (opened.wait(60) and get_task(chat)))
    with home.launch("run", "daily", "--input", "n=1") as killed:
        assert reached.wait(60) and not runs.is_interrupted(runs.get(1))
        killed.kill()
    wait_for(lambda: runs.is_interrupted(runs.get(1)))
    reached.clear()

    with home.launch("run", "other") as other:
        assert reached.wait(60)
        listed = home.json("runs", "list")["runs"]
        opened.set()
        other.communicate(timeout=60)

    assert [(r["status"], r["interrupted"]) for r in listed] == [
        ("running", False),
        ("running", True),
    ]
    said = home.run("runs", "show", 1).out
    assert "b: interrupted" in said and "`publisher resume`" in said and "running" not in said
    for path in ("/", "/runs", "/runs/1"):
        page = mei.get(path)
        assert "Interrupted" in page.text and "Running" not in page.texts("//span")
    [ended] = home.json("resume")["runs"]
    assert (ended["status"], ended["interrupted"]) == ("done", False)
    assert prompts(harness, "First") == ["First 1"]
    assert not list(home.path.glob("data/run-*.lock"))
