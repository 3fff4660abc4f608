import re
from datetime import timedelta

import pytest

from publisher.actions.notifications import collect_news
from publisher.actions.run_control import cancel_run, retry_run
from publisher.actions.run_journal import format_value, read_outputs
from tests.support.agents import find_role, get_task
from tests.support.model import refusal
from tests.support.prerequisites import ROOT
from tests.support.workflows import answer, declare, prompts

TALKS = """
steps:
  - {name: idea, for_each: [a, b, "<i>c"], prompt: "Idea {{ item }}", confirm: after}
  - {name: talk, for_each: idea, prompt: "Talk on {{ item }}"}
"""
EXAMPLES = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/workflows.md").read_text(), re.DOTALL)


def waiting(harness, workflow=TALKS):
    declare(harness, workflow)
    answer(harness)
    return harness.run()


def number_of(questions, shown):
    return next(each["number"] for each in questions if each["shown"] == shown)


@pytest.mark.both_databases
def test_the_command_answers_only_what_it_has_shown_and_prints_the_outputs(harness):
    run, home = waiting(harness), harness.home

    unseen = home.run("runs", "confirm", run.id, code=1)
    assert "Go on with this result of idea? (in idea/2)\n   │ Idea b" in unseen.out
    assert len(harness.store.confirmations.open(run.id)) == 3

    asked = home.json("runs", "show", run.id)["questions"]
    declined = number_of(asked, "Idea b")
    left = home.json("runs", "confirm", run.id, "--only", declined, "--skip")["questions"]
    assert left == [each for each in asked if each["number"] != declined]
    assert "no open question" in home.run("runs", "confirm", run.id, "--only", declined, code=2).err

    ended = home.run("runs", "confirm", run.id)
    assert "Output of talk:\n    - Talk on Idea a\n    - Talk on Idea <i>c" in ended.out
    assert home.json("runs", "show", run.id)["outputs"]["idea"] == ["Idea a", "Idea <i>c"]


def test_a_question_that_came_later_stays_open(harness):
    run, confirmations = waiting(harness), harness.store.confirmations
    harness.home.run("runs", "show", run.id)
    question = {"about": "call", "name": "refund", "shown": {"order": 7}}
    late = confirmations.ask(run.id, "idea/1/x", question, harness.clock() + timedelta(hours=1))
    confirmations.mark_printed([late], "someone else")

    harness.home.run("runs", "confirm", run.id, code=None)

    [now] = confirmations.latest(run.id, 1)
    assert (now.id, now.answered_by) == (late.id, None) and len(prompts(harness, "Talk")) == 3


def test_the_desk_answers_one_or_all_on_the_page_and_refuses_a_stale_page(harness, mei):
    run = waiting(harness)
    assert len(mei.get("/").texts("//li[@data-kind='question']")) == 1
    page = mei.get(f"/runs/{run.id}").follow("A run waits")
    shown = page.texts("//p[@class='said']")
    assert sorted(shown) == ["Idea <i>c", "Idea a", "Idea b"]

    rest = page.press("No, do not", shown.index("Idea a"))
    assert page.press("Yes to all 3 above").status == 409
    assert rest.press("Yes to all 2 above").path == f"/runs/{run.id}"
    harness.work()

    assert "- Talk on Idea b - Talk on Idea <i>c" in mei.get(f"/runs/{run.id}").text
    assert "mei said no" in mei.get(f"/runs/{run.id}/confirm").text


def test_a_yes_does_not_carry_over_to_a_result_that_a_retry_changed(harness):
    declare(
        harness,
        """
        steps:
          - {name: part, for_each: [a, b], prompt: "Part {{ item }}"}
          - {name: join, prompt: "Join {{ part }}", confirm: after}
        """,
    )
    answer(harness, Part=lambda chat: "A" if get_task(chat) == "Part a" else refusal(400, "No."))
    run, confirmations = harness.run(), harness.store.confirmations
    confirmations.answer_all(confirmations.open(run.id), True, "mei")
    harness.work()
    answer(harness)
    retry_run(harness.services, run.id)
    harness.work()

    [again] = confirmations.open(run.id)
    assert again.question["shown"] == 'Join ["A", "Part b"]'


def test_a_cancelled_run_asks_afresh_when_it_is_retried_days_later(harness):
    run = waiting(harness)
    cancel_run(harness.services, run.id, "mei")
    harness.clock_offset += timedelta(days=2)
    retry_run(harness.services, run.id)
    harness.work()

    assert len(harness.store.confirmations.open(run.id)) == 3


def test_many_questions_make_one_message_in_the_workflows_language(harness):
    run, services = waiting(harness, f"language: zh{TALKS}"), harness.services

    def news():
        found = collect_news(services, [services.home.workflow(None)])
        return [each for each in found if each.key.startswith("confirm")]

    [first] = news()
    assert [line.text for line in first.build().lines] == [
        "采用 idea 的这个结果，继续往下做吗？ (3)"
    ]
    services.store.confirmations.answer(services.store.confirmations.open(run.id)[-1], True, "mei")
    harness.work()
    assert [each.key for each in news()] == [first.key]


def test_outputs_keep_the_lists_order_and_a_fallback_stands_in_its_place(harness):
    steps = "{name: a, for_each: [x, y, z], prompt: 'On {{ item }}', fallback: b}"
    declare(harness, f"steps: [{steps}, {{name: b, prompt: Spare}}]")
    answer(harness, On=lambda chat: refusal(400, "No.") if get_task(chat) == "On x" else "Fine")

    [output] = read_outputs(harness.services, harness.run())
    assert (output.step, output.value) == ("a", ["Spare", "Fine", "Fine"])


def test_nested_values_read_as_an_outline():
    value = {"to": "林", "body": "One\rTwo", "rows": [{"n": 0, "ok": False}], "none": []}
    lines = ["to: 林", "body:", "  One", "  Two", "rows:", "  - n: 0", "    ok: false", "none: []"]
    assert format_value(value).splitlines() == lines


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_each_example_in_the_reference_runs_to_its_end(harness, example):
    declare(harness, f"language: en\ntopics: 1\nsources: [{harness.news.url}]\n{example}")
    typed = {"questions": ["Why?", "How?"], "legal": True, "summary": "S", "urgent": False}
    typed |= {"passed": True, "problems": []}
    typed |= {"kind": "tip", "tasks": [{"what": "Reply", "minutes": 5}]}
    harness.model.respond = lambda c: typed if find_role(c) == "probe" else harness.agents(c)

    inputs = [("product", "Kite"), ("urgent", "yes")] if "inputs:" in example else []
    run = harness.run(topic=None if "collect" in example else "batteries", inputs=inputs)
    if asked := harness.store.confirmations.open(run.id):
        harness.store.confirmations.answer_all(asked, True, "mei")
        harness.work()

    assert harness.store.runs.get(run.id).status == "done"
    last = re.findall(r"name: (\w+)", example)[-1]
    assert read_outputs(harness.services, run)[-1].step == last


def test_a_question_before_a_step_shows_the_text_that_would_go_out(harness):
    run = waiting(
        harness,
        """
        steps:
          - {name: idea, prompt: Idea}
          - {name: aside, when: "false", prompt: Never}
          - {name: talk, prompt: "Talk on {{ idea }}", confirm: before}
          - name: save
            needs: aside
            confirm: true
            options: {folder: a, file: b, text: "{{ idea }}!"}
        """,
    )

    asked = {e.question["name"]: e.question for e in harness.store.confirmations.open(run.id)}
    assert asked["talk"]["shown"] == "Talk on Idea"
    assert asked["save"]["shown"] == {"file": "b", "text": "Idea!"}
