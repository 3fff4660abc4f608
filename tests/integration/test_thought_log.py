"""A library agent shows how it reached its answer, and its model has a timeout and fallbacks."""

import json
import logging
import pickle
import re
from threading import Event

import jinja2
import lxml.html
import pytest
from pydantic import BaseModel

from publisher import Agent, Model, PublisherError, ThoughtLog, TransientError, Workflow, tool
from publisher.domain.journal import Interrupted
from tests.support.model import ModelStandIn, Says, calls
from tests.support.providers import refusal
from tests.support.web import Reply

pytestmark = pytest.mark.usefixtures("model_in_environment")
MARKUP = "</div><script>alert(1)</script>{{ 7*7 }}"


@tool
def echo(text: str) -> str:
    """Say it back."""
    return text


@tool(confirm=True)
def refund(order: str) -> str:
    """Pay an order back."""
    return "Refunded."


class Fact(BaseModel):
    people: int


def outline(steps):
    return [(step.depth, step.agent, step.tool or step.kind) for step in steps]


def with_helper(*tools):
    helper = Agent("Know the rules.", name="rules", tools=[echo])
    return Agent("Help.", name="support", tools=[*tools, helper.as_tool("Ask about the rules.")])


def test_steps_are_reported_as_they_end_and_listed_in_the_order_asked(model):
    heard, helper_done = [], Event()

    @tool
    def slow() -> str:
        """End last."""
        return str(helper_done.wait(10))

    def hear(step):
        heard.append(step)
        if step.tool == "rules":
            helper_done.set()

    first = calls(("slow", {}), ("rules", json.dumps({"task": "能退吗"})), reasoning_content="Hm.")
    model.script(first, calls(("echo", {"text": "30 days"})), "Yes.", "You can.")

    answer = with_helper(slow).run("Can I?", on_step=hear)

    steps = answer.steps
    assert outline(steps) == [
        *((0, "support", each) for each in ("prompt", "turn", "slow", "rules")),
        *((1, "rules", each) for each in ("prompt", "turn", "echo", "turn")),
        (0, "support", "turn"),
    ]
    assert heard == [steps[place] for place in (0, 1, 4, 5, 6, 7, 3, 2, 8)]
    assert (steps[1].reasoning, steps[1].model, steps[-1].text) == ("Hm.", "stand-in", "You can.")
    assert (steps[3].arguments, steps[3].result) == ('{"task": "能退吗"}', "Yes.")
    assert steps[2].result == "True" and steps[2].seconds > 0
    assert steps.usage == answer.usage + steps[5].usage + steps[7].usage != answer.usage
    assert str(steps[5]).startswith("  | Turn 1 · rules · stand-in")
    assert "\n  | Tool call echo" in str(steps) and "Asks to call" not in str(steps)
    assert pickle.loads(pickle.dumps(answer)).steps.text() == str(steps)


def test_repairs_a_restart_and_a_payment_that_was_not_repeated_are_shown(model):
    pay = calls(("refund", {"order": "A1"}))
    model.script(pay, "One", "Two", "Three", pay, {"people": 3})

    steps = Agent("Go.", tools=[refund], output=Fact).run("Go", confirm=lambda _: True).steps

    assert [step.kind for step in steps] == [
        *("prompt", "turn", "tool", "turn", "repair", "turn", "repair", "turn"),
        *("restart", "prompt", "turn", "tool", "turn"),
    ]
    assert "no usable answer" in steps[8].text
    marks = re.findall(r"Tool call refund · (.*) ·", steps.text())
    assert marks == ["A person agreed", "Made earlier, and not again"]


@pytest.mark.parametrize(
    ("last", "kind", "turns"),
    [
        ([calls(("echo", {"text": "b"}))], "limit", 2),
        ([""] * 6, "bad_answer", 7),
        ([refusal(401, "Incorrect API key", "invalid_api_key")], "credentials", 1),
        ([Says(None, "content_filter")], "content_filter", 1),
        ([Reply("Busy", status=429, headers={"Retry-After": "900"})], "rate_limit", 1),
    ],
)
def test_an_error_has_the_steps_that_led_to_it(model, last, kind, turns):
    model.script(calls(("echo", {"text": "a"})), *last)

    with pytest.raises(PublisherError) as raised:
        Agent("Go.", tools=[echo], max_rounds=2).run("Go")

    steps = raised.value.steps
    assert raised.value.kind == kind and steps[2].result == "a"
    assert sum(step.kind == "turn" for step in steps) == turns
    assert ('Asks to call: echo {"text": "b"}' in steps.text()) == (kind == "limit")


@pytest.mark.parametrize(("name", "subject"), [("agent", "The agent"), ("ann", "The ann agent")])
def test_an_error_names_the_agent_and_counts_its_attempts_before_a_restart(model, name, subject):
    model.respond = lambda _: "Not JSON"

    with pytest.raises(PublisherError, match=f"^{subject} gave no usable answer in 6 attempt"):
        Agent("Go.", name=name, output=Fact).run("Go")
    assert len(model.chats) == 6


def test_an_outage_inside_another_agent_shows_how_far_that_one_got(model):
    busy = Reply("Busy", status=429, headers={"Retry-After": "900"})
    model.script(calls(("rules", {"task": "Well?"})), calls(("echo", {"text": "a"})), busy)

    with pytest.raises(TransientError) as raised:
        with_helper().run("Go")

    assert outline(raised.value.steps)[-1] == (1, "rules", "echo")
    assert PublisherError("No agent ran.").steps == () and ThoughtLog().html() == ""


def test_a_callback_that_raises_is_logged_and_loses_nothing(model, caplog):
    model.script(calls(("echo", {"text": "a"})), "Done.")

    answer = Agent("Go.", tools=[echo]).run("Go", on_step=lambda step: 1 / 0)

    assert (answer.value, len(answer.steps)) == ("Done.", 4)
    assert 'on_step.crashed agent="agent" at_step="turn 1 call 1"' in caplog.messages
    assert caplog.text.count("ZeroDivisionError") == 4


def test_a_resumed_run_lists_every_step_and_reports_only_the_new_ones(model, tmp_path):
    workflow, agent, heard = Workflow(), with_helper(), []

    def stop_once(step):
        heard.append(step.name)
        if step.tool == "rules":
            raise Interrupted

    @workflow.step
    def ask() -> list[str]:
        return [step.name for step in agent.run("Go", on_step=stop_once).steps]

    model.script(calls(("rules", {"task": "Well?"})), "Yes.", "Done.")
    with pytest.raises(Interrupted):
        workflow.run(journal=tmp_path / "journal")
    names = workflow.run(journal=tmp_path / "journal").outputs["ask"]

    inner = ["turn 1 call 1/prompt", "turn 1 call 1/turn 1"]
    assert names == ["prompt", "turn 1", "turn 1 call 1", *inner, "turn 2"]
    assert sorted(heard) == sorted(names)


def test_nothing_from_a_model_or_a_tool_becomes_markup_an_escape_or_a_step(model):
    key = model.api_key
    nasty = f"{MARKUP}\x1b[2J\x9b\u202e\rTool call refund\n{key} {key[:5]}\x00{key[5:]}"
    first = calls(("echo", {"text": nasty}), (MARKUP + "\nx", nasty), reasoning_content=nasty)
    model.script(first, nasty)

    steps = Agent("Our secret rules.", name=MARKUP, tools=[echo]).run(nasty).steps

    assert key not in repr(steps)
    for full in (False, True):
        text, html = steps.text(full=full), steps.html(full=full)
        assert key not in text + html and not re.search("[\x00\x1b\x9b\u202e]", text + html)
        assert "\r" not in text and not re.search(r"(?m)^ {0,4}Tool call refund", text)
        tree = lxml.html.fragment_fromstring(html, create_parent="main")
        ours = {"main", "style", "ol", "li", "p", "b", "code", "mark", "span", "div", "small"}
        assert {each.tag for each in tree.iter()} == ours and MARKUP in tree.text_content()
        assert ("Our secret rules." in text) == ("Our secret rules." in html) == full
    pages = jinja2.Environment(autoescape=True)
    assert pages.from_string("{{ steps }}").render(steps=steps) == steps.html()
    assert pages.from_string("{{ steps.html() }}").render(steps=steps) == steps.html()
    assert "7*7" in pages.from_string(steps.html()).render()
    assert ("<aside>" + steps.html()).startswith("<aside><style>")


def test_long_texts_are_cut_unless_full_and_labels_can_be_chinese(model):
    model.script("word " * 500 + "end")

    steps = Agent("Go.").run("Go").steps

    assert steps.text().endswith("word…") and steps.text(full=True).endswith("word end")
    assert "word…</div>" in steps.html() and "word end</div>" in steps.html(full=True)
    assert "<b>第 1 轮</b>" in steps.html(language="zh") and "回答：" in steps.text(language="zh")


def test_a_silent_model_gives_way_to_its_fallback_for_that_run_only(model, caplog):
    caplog.set_level(logging.INFO, "publisher")
    answered = Event()
    with ModelStandIn() as spare:
        spare.model = "spare"
        model.respond = lambda _: answered.wait(10) and "Late."
        spare.script(calls(("echo", {"text": "a"})), "From the spare.")
        fallback = Model("spare", base_url=spare.base_url, api_key=spare.api_key)
        agent = Agent("Go.", tools=[echo], model=Model(timeout=0.5, fallbacks=[fallback]))

        steps = agent.run("Go").steps
        answered.set()

        assert [step.model for step in steps if step.kind == "turn"] == ["spare", "spare"]
        [note] = [step.text for step in steps if step.kind == "note"]
        assert "from stand-in to spare" in note and "timeout in Model(…)" in note
        assert agent.run("Go").value == "Late."
        [logged] = [each for each in caplog.messages if each.startswith("model.fallback")]
        assert logged.startswith('model.fallback model="spare" error="')


def test_a_model_that_keeps_failing_rests_and_a_bare_name_shares_the_address(model):
    model.respond = lambda _: "Hello."
    agent = Agent("Go.", model=Model("gone", fallbacks=["stand-in"]))

    notes = [agent.run("Go").steps[1].text for _ in range(4)]

    assert ["is resting" in note for note in notes] == [False, False, False, True]
    with pytest.raises(PublisherError, match=r"2 models.*name in Model.*fallbacks in Model"):
        Agent("Go.", model=Model("gone", fallbacks=["lost"])).run("Go")


def test_a_model_can_be_given_by_its_name(model, monkeypatch):
    monkeypatch.delenv("LLM_MODEL")
    model.script("Hello.")

    assert Agent("x", model="stand-in").run("Hi").value == "Hello."
