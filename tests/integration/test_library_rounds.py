"""Steps of a program's own workflow that repeat until a condition holds."""

import logging
import re

import pytest
from pydantic import BaseModel

from publisher import Agent, Workflow, tool
from tests.support.agents import get_task
from tests.support.model import calls
from tests.support.prerequisites import ROOT

pytestmark = pytest.mark.usefixtures("model_in_environment")


class Review(BaseModel):
    passed: bool
    problem: str = ""


def build_posts(rounds):
    workflow, writer, judge = Workflow(), Agent("Write."), Agent("Judge.", output=Review)

    def review(draft: str) -> Review:
        return judge.run(f"Judge {draft}").value

    @workflow.step(critic=review, until=lambda review: review.passed, rounds=rounds)
    def draft(topic: str, round: int, review: Review | None, previous: str = "-") -> str:
        return writer.run(f"{topic} {round} {previous} {review and review.problem}").value

    @workflow.step(when=lambda review: review["passed"])
    def send(draft: str) -> str:
        return f"Sent {draft}"

    return workflow


def test_a_round_sees_the_last_and_a_second_run_pays_only_for_what_failed(model, tmp_path):
    workflow, journal = build_posts(3), tmp_path / "run.jsonl"
    model.script("v1", {"passed": False, "problem": "dull"}, "v2", *["Not JSON"] * 6)
    assert workflow.run({"topic": "Tea"}, journal=journal).status == "failed"
    assert list(map(get_task, model.chats[:3])) == ["Tea 1 - None", "Judge v1", "Tea 2 v1 dull"]

    model.chats.clear()
    model.script({"passed": True})
    outcome = workflow.run({"topic": "Tea"}, journal=journal)

    assert list(map(get_task, model.chats)) == ["Judge v2"]
    assert (outcome.status, outcome.unmet, outcome.outputs["send"]) == ("done", (), "Sent v2")


def test_the_outcome_names_what_ran_out_of_rounds_and_a_second_run_adds_none(
    model, tmp_path, caplog
):
    caplog.set_level(logging.INFO, "publisher")
    model.script("v1", {"passed": False}, "v2", {"passed": False, "problem": "dull"})

    for _ in range(2):
        outcome = build_posts(2).run({"topic": "Tea"}, journal=tmp_path / "run.jsonl")
        review = {"passed": False, "problem": "dull"}
        assert outcome.outputs == {"draft": "v2", "review": review, "send": None}
        assert outcome.unmet == ("draft",) and len(model.chats) == 4
    logged = [each for each in caplog.messages if each.startswith("round.")]
    assert logged == [f'round.done task="draft" round={n} met=false' for n in (1, 2)]


def test_items_and_fallbacks_have_rounds_of_their_own():
    workflow = Workflow()

    def by_ones(item: int, previous: int | None) -> int:
        return (previous or item) + 1

    @workflow.step(for_each="seeds", until=lambda grown: grown > 9, rounds=3, fallback=by_ones)
    def grown(item: int, previous: int | None) -> int:
        assert item != 8
        return (previous or item) * 2

    outcome = workflow.run({"seeds": [3, 1, 8]})
    assert (outcome.outputs, outcome.unmet) == ({"grown": [12, 8, 10]}, ("grown/2",))


def say_and_approve(agent, text):
    conversation = agent.conversation()
    answer = conversation.say(text)
    return conversation.approve(answer.proposals[0].id) if answer.proposals else answer


@pytest.mark.parametrize(
    ("ask", "confirm"), [(Agent.run, False), (say_and_approve, False), (say_and_approve, True)]
)
def test_a_call_with_side_effects_is_made_once_in_all_the_rounds(model, ask, confirm):
    workflow, paid = Workflow(), []

    @tool(side_effects=True, confirm=confirm)
    def refund(order: int) -> str:
        """Refund an order."""
        paid.append(order)
        return "Refunded."

    @workflow.step(until=lambda reply: "Sorry" in reply, rounds=2)
    def reply(round: int) -> str:
        return ask(Agent("Help.", tools=[refund]), f"Try {round}").value

    call = calls(("refund", {"order": 7}))
    model.script(call, *["It waits."] * confirm, "Done.", call, "Sorry")
    assert workflow.run().outputs == {"reply": "Sorry"} and paid == [7]


def test_the_example_in_the_manual_revises_its_draft(model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/library.md").read_text()
    [example] = re.findall(r"### Draft, critique, revise.*?```python\n(.*?)```", page, re.S)
    dull, fine = {"passed": False, "problems": ["Dull"]}, {"passed": True, "problems": []}
    model.script("First", dull, "Second", fine)

    exec(example, {"__name__": "example"})

    assert "First" in get_task(model.chats[2]) and "Dull" in get_task(model.chats[2])
    assert capsys.readouterr().out == "Second ()\n"


def review(draft):
    return True


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"until": review}, "needs rounds=, from 1 to 20"),
        ({"until": review, "rounds": 21}, "from 1 to 20"),
        ({"critic": review, "rounds": 2}, "needs until="),
        ({"until": "review.passed", "rounds": 2}, "until must be a function"),
        ({"until": review, "rounds": 2, "critic": lambda draft: 1}, "with def"),
        ({"until": lambda reveiw: 1, "rounds": 2, "critic": review}, "needs reveiw"),
    ],
)
def test_a_mistake_is_named_before_the_step_runs(options, problem):
    workflow = Workflow()

    def draft():
        pytest.fail("It ran.")

    with pytest.raises((TypeError, ValueError), match=problem):
        workflow.step(**options)(draft)
        workflow.run()
