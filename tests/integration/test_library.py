import logging
import os
import re
import subprocess
import sys
from functools import partial
from threading import Barrier

import pytest
from pydantic import BaseModel

from publisher import Agent, Answer, Model, PublisherError, ThoughtLog, Workflow, tool
from publisher.domain.journal import Interrupted
from publisher.llm.contract import estimate_tokens
from tests.support.home import clean_environment
from tests.support.model import calls
from tests.support.prerequisites import ROOT

pytestmark = pytest.mark.usefixtures("model_in_environment")
EXAMPLE = ROOT / "docs/examples/support.py"


def sent_text(chat):
    return chat["messages"][-1]["content"]


@pytest.mark.parametrize(("typed", "result"), [("y", "Refunded, with"), ("n", "declined")])
def test_the_support_assistant_refunds_only_after_confirmation(model, tmp_path, typed, result):
    model.script(
        calls(("search_knowledge", {"words": "broken"}), ("look_up_order", {"order_id": "A1042"})),
        calls(("refund", {"order_id": "A1042"})),
        "That is settled.",
    )

    done = subprocess.run(
        [sys.executable, EXAMPLE],
        cwd=tmp_path,
        input=f"My kettle, order A1042, came broken.\n{typed}\n",
        env=clean_environment() | model.env,
        capture_output=True,
        text=True,
        check=True,
    )

    assert "Allow refund {'order_id': 'A1042'}" in done.stdout and "settled" in done.stdout
    assert "refunded in full" in model.chats[1]["messages"][-2]["content"]
    assert "kettle" in sent_text(model.chats[1]) and result in sent_text(model.chats[2])
    assert "request_id" not in str(model.chats[0]["tools"])
    assert len(EXAMPLE.read_text().splitlines()) < 80


def test_the_examples_in_the_docs_run(model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    agent, conversation, workflow, *_ = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S
    )
    model.script(calls(("population", {"city": "Oslo"})), {"city": "Oslo", "people": 717000})
    exec(agent, {"__name__": "example"})
    model.script(calls(("refund", {"order_id": "A1042"})), "It waits.", "It is paid.")
    exec(conversation, {"__name__": "example"})
    model.respond = sent_text
    exec(workflow, {"__name__": "example"})

    shown = capsys.readouterr().out
    assert "refund {'order_id': 'A1042'} It is paid." in shown
    [printed] = re.findall(r"```text\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)
    assert re.sub(r"[\d.]+", "", printed) in re.sub(r"[\d.]+", "", shown)
    assert "717000 " in shown and "done Describe Oslo.\nDescribe Lima. {}" in shown


@pytest.mark.parametrize(
    "notes", [{"summary": "Talk. " * 900, "facts": ["x" * 900] * 50}, "Broken"]
)
def test_fifty_turns_stay_in_budget_and_keep_the_first_id_whatever_the_notes(model, notes):
    model.respond = lambda chat: notes if "<turns>" in str(chat) else "A long answer. " * 40
    conversation = Agent("Help.").conversation(memory_tokens=1500)

    conversation.say("Hello. My order is ZX-88417, and it is late.")
    for turn in range(49):
        conversation.say(f"第 {turn} 个问题：" + "再详细说说这件事。" * 8)

    asked = [chat for chat in model.chats if "<turns>" not in str(chat)]
    assert len(asked) == 50
    assert max(estimate_tokens(chat["messages"][1:-1]) for chat in asked) <= 1500
    assert "ZX-88417" in str(asked[-1]["messages"]) and "第 47 个问题" in str(asked[-1]["messages"])


def test_one_agent_is_anothers_tool_and_only_its_answer_comes_back(model):
    model.script(calls(("expert", {"task": "Why?"})), "Because.", "The expert says because.")
    expert = Agent("Secret briefing.", name="expert").as_tool("Knows why.")

    assert Agent("Ask.", tools=[expert]).run("Why?").value == "The expert says because."
    assert sent_text(model.chats[2]) == "Because." and "Secret" not in str(model.chats[2])


def test_a_key_from_the_environment_is_not_sent_to_another_address(site):
    with pytest.raises(PublisherError):
        Agent("Hi.", model=Model("other", base_url=site.url)).run("Hi.")

    assert site.requests and not any("stand-in" in str(each.headers) for each in site.requests)


def make_paying_agent(model, made, **options):
    """A workflow whose tool is killed during its first call."""

    @tool(**options)
    def pay(amount: int, request_id: str) -> str:
        """Pay."""
        made.append(request_id)
        if len(made) == 1:
            raise Interrupted
        return "Paid."

    def workflow_with(confirm):
        workflow = Workflow()
        workflow.step(lambda: Agent("Pay.", tools=[pay]).run("Pay 5.", confirm=confirm).value)
        return workflow

    model.respond = lambda chat: (
        sent_text(chat) if chat["messages"][2:] else calls(("pay", {"amount": 5}))
    )
    return workflow_with


@pytest.mark.parametrize(
    ("options", "answer", "times", "result"),
    [
        ({"side_effects": True}, None, 1, "may or may not have taken effect"),
        ({"side_effects": True}, False, 1, "may or may not have taken effect"),
        ({"side_effects": True}, True, 2, "Paid."),
        ({"idempotent": True}, None, 2, "Paid."),
    ],
)
def test_a_call_cut_short_is_never_repeated_blindly(
    model, tmp_path, options, answer, times, result
):
    made, journal = [], tmp_path / "run.jsonl"
    workflow = make_paying_agent(model, made, **options)(
        None if answer is None else lambda _: answer
    )
    with pytest.raises(Interrupted):
        workflow.run(journal=journal)

    [output] = workflow.run(journal=journal).outputs.values()

    assert result in output and len(made) == times and len(set(made)) == 1
    assert len(model.chats) == 2


def test_a_side_effect_is_not_repeated_by_a_looping_model_or_its_restart(model):
    made = []

    @tool(side_effects=True)
    def pay(amount: int, note: str = "") -> None:
        """Pay."""
        made.append(amount)

    model.respond = lambda _: calls(("pay", {"amount": 5}), ("pay", {"amount": "5", "note": ""}))

    with pytest.raises(PublisherError, match="three times"):
        Agent("Pay.", tools=[pay]).run("Pay 5.")
    assert made == [5]


@pytest.mark.parametrize("reply", ["n", {"approved": False}])
def test_only_true_confirms_a_call(model, reply):
    made = []
    model.respond = lambda _: calls(("pay", {"amount": 5}))

    @tool(confirm=True)
    def pay(amount: int) -> None:
        """Pay."""
        made.append(amount)

    agent = Agent("Pay.", tools=[pay])
    for ask in (
        partial(agent.run, confirm=lambda _: reply),
        agent.conversation(confirm=lambda _: reply).say,
    ):
        with pytest.raises(TypeError, match="answer of confirm must be True or False"):
            ask("Pay 5.")
    assert not made


def test_a_set_is_the_same_argument_or_input_in_any_order(model, tmp_path):
    made, workflow = [], Workflow()
    one, other = map(set, ([0, 8], [8, 0]))
    assert list(one) != list(other)  # As a set of strings differs between processes.
    model.script(calls(("pay", {"to": [0, 8]})), calls(("pay", {"to": [8, 0]})), "Paid.")

    @tool(side_effects=True)
    def pay(to: set[int]) -> None:
        """Pay."""
        made.append(to)

    workflow.step(lambda to: Agent("Pay.", tools=[pay]).run("Pay.").value)
    for to in (one, other):
        assert workflow.run({"to": to}, journal=tmp_path / "run.jsonl").status == "done"
    assert made == [{0, 8}]


def test_a_journal_may_be_named_from_the_home_folder(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "ann"))
    model.script("Hello.")

    Agent("Help.").conversation(journal="~/chat.jsonl").say("Hello.")
    Workflow().run(journal="~/run.jsonl")

    assert {path.parent.name for path in tmp_path.glob("*/*.jsonl")} == {"ann"}


def test_a_tool_that_returns_an_answer_shows_the_model_only_its_value(model):
    model.script(calls(("expert", {})), "Because.", "The expert says because.")

    @tool
    def expert() -> Answer[str]:
        """Knows why."""
        return Agent("Secret briefing.").run("Why?")

    Agent("Ask.", tools=[expert]).run("Why?")

    assert sent_text(model.chats[2]) == "Because."


class Count(BaseModel):
    n: int


def test_an_answer_passes_between_steps_with_its_thought_log(model):
    model.script(calls(("missing", {})), {"n": 1})
    workflow, seen = Workflow(), []

    @workflow.step
    def counted() -> Answer[Count]:
        seen.append(Agent("Count.", output=Count).run("Count."))
        return seen[0]

    @workflow.step
    def shown(counted: Answer[Count]) -> None:
        seen.append(counted)

    assert workflow.run().errors == {}
    given, taken = seen
    assert (taken, taken.steps, type(taken.steps)) == (given, given.steps, ThoughtLog)


def test_a_conversation_shows_the_model_its_earlier_answers_as_json(model):
    model.script({"n": 1}, {"n": 2})
    conversation = Agent("Count.", output=Count).conversation()

    assert [conversation.say("Next.").value.n for _ in range(2)] == [1, 2]
    assert model.chats[1]["messages"][2]["content"] == '{"n": 1}'


@pytest.mark.parametrize("output", [int, list[str], Count(n=1)])
def test_an_output_that_is_no_pydantic_model_is_refused_at_once(output):
    with pytest.raises(TypeError, match="pydantic model"):
        Agent("Count.", output=output)


def test_steps_branch_join_fall_back_and_redo_only_what_failed(tmp_path):
    workflow, together, seen, broken = Workflow(), Barrier(2, timeout=20), [], {2}

    @workflow.step
    def numbers(most: int) -> list[Count]:
        together.wait()
        return [Count(n=n) for n in range(1, most + 1)]

    @workflow.step(fallback=lambda: "spare")
    def label() -> str:
        together.wait()
        raise OSError("No label.")

    @workflow.step(for_each="numbers", when=lambda item: item["n"] != 4)
    def squares(item: Count) -> int:
        seen.append(item.n)
        if item.n in broken:
            raise PublisherError("Not two.")
        return item.n**2

    @workflow.step
    def total(squares: list[int], label: str) -> str:
        return f"{label} {sum(squares)}"

    journal = tmp_path / "run.jsonl"
    first = workflow.run({"most": 4}, journal=journal)
    broken.clear()
    journal.write_bytes(journal.read_bytes() + b'{"key": "torn')
    second = workflow.run({"most": 4}, journal=journal)

    assert (first.status, first.errors) == ("partial", {"squares/2": "Not two."})
    assert (first.outputs["total"], second.outputs["total"]) == ("spare 10", "spare 14")
    assert second.status == "done" and sorted(seen) == [1, 2, 2, 3]
    with pytest.raises(PublisherError, match="other inputs"):
        workflow.run({"most": 5}, journal=journal)


def test_a_kill_while_failures_are_reopened_leaves_no_stale_result(tmp_path):
    workflow, journal, divisors = Workflow(), tmp_path / "run.jsonl", {1: 1, 2: 0}

    @workflow.step(for_each="numbers")
    def shares(item: int) -> int:
        return item // divisors[item]

    @workflow.step
    def total(shares: list[int]) -> int:
        return sum(shares)

    assert workflow.run({"numbers": [1, 2]}, journal=journal).outputs["total"] == 1
    kept, divisors[2] = len(journal.read_bytes().splitlines()), 1
    workflow.run({"numbers": [1, 2]}, journal=journal)
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[: kept + 1]))

    assert workflow.run({"numbers": [1, 2]}, journal=journal).outputs["total"] == 3


def test_a_journal_keeps_a_file_name_that_is_not_utf_8(tmp_path):
    workflow, names = Workflow(), [os.fsdecode("稿件.md".encode("gbk"))]
    workflow.step(lambda: names[0])

    outcomes = [workflow.run(journal=tmp_path / "run.jsonl") for _ in range(2)]

    assert [list(each.outputs.values()) for each in outcomes] == [names, names]


def test_a_missing_input_or_someone_elses_file_is_refused_before_any_step_runs(tmp_path):
    workflow, theirs = Workflow(), tmp_path / "notes.txt"
    workflow.step(lambda city: city)
    theirs.write_text("My notes")

    with pytest.raises(TypeError, match="city"):
        workflow.run({"town": "Oslo"})
    with pytest.raises(PublisherError, match="not a journal"):
        workflow.run({"city": "Oslo"}, journal=theirs)
    assert theirs.read_text() == "My notes"


def test_each_run_of_an_agent_in_a_step_has_its_own_answer_and_is_bought_once(model, tmp_path):
    workflow, french, german, failing = Workflow(), Agent("French"), Agent("German"), [True]
    model.respond = lambda chat: f"{chat['messages'][0]['content']} {len(model.chats)}"

    @workflow.step
    def versions() -> list[str]:
        found = [agent.run("Hello").value for agent in (french, german, german)]
        if failing:
            raise PublisherError("Not yet.")
        return found

    assert workflow.run(journal=tmp_path / "run.jsonl").status == "failed"
    failing.clear()
    outcome = workflow.run(journal=tmp_path / "run.jsonl")

    assert outcome.outputs["versions"] == ["French 1", "German 2", "German 3"]


@pytest.mark.parametrize(
    ("resumed", "answers"),
    [
        (["German", "French"], ["German", "French"]),
        (["French at 9", "German"], ["French", "German"]),
    ],
)
def test_resumed_agents_keep_their_own_answers_in_any_order(model, tmp_path, resumed, answers):
    workflow, attempts = Workflow(), [resumed, ["French", "German"]]
    model.respond = lambda chat: chat["messages"][0]["content"]

    @workflow.step
    def versions() -> list[str]:
        found = [Agent(instructions).run("Hello").value for instructions in attempts.pop()]
        if attempts:
            raise PublisherError("Not yet.")
        return found

    workflow.run(journal=tmp_path / "run.jsonl")

    assert workflow.run(journal=tmp_path / "run.jsonl").outputs["versions"] == answers
    assert len(model.chats) == 2


def test_a_workflow_prints_nothing_and_logs_no_local_variable(capsys, caplog):
    workflow = Workflow()

    @workflow.step
    def pay(card: str) -> None:
        raise KeyError("declined")

    with caplog.at_level(logging.INFO, "publisher"):
        workflow.run({"card": "4111" * 4})

    assert capsys.readouterr().out == ""
    started, crashed, failed = caplog.messages
    assert (started, crashed) == ('step.started task="pay"', 'step.crashed task="pay"')
    assert re.fullmatch(r'step.failed task="pay" seconds=[\d.]+ error="KeyError: .+"', failed)
    assert "declined" in caplog.text and "41114111" not in caplog.text
