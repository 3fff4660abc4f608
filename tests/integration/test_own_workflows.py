import time
from dataclasses import replace
from datetime import timedelta
from threading import Barrier

import pytest

from publisher import tool
from publisher.actions.run_control import retry_run
from publisher.config.extensions import Extensions
from publisher.domain.errors import SettingsError, UsageError
from publisher.pipeline.confirmations import Question, parse_question
from tests.support.agents import get_task
from tests.support.model import calls, refusal
from tests.support.workflows import answer, declare, prompts

PLAN = """
steps:
  - name: plan
    prompt: Plan {{ topic }}
    output:
      items: [{name: text, hard: boolean}]
  - name: work
    for_each: plan.items
    concurrency: 2
    when: item.name != "skip"
    prompt: Work on {{ item.name }}
  - name: join
    prompt: "Join {{ work }} without {{ failures | map(attribute='item.name') | list }}"
"""


def planned(*names):
    return {"items": [{"name": name, "hard": False} for name in names]}


def test_a_fan_out_is_bounded_goes_on_past_a_failure_and_retries_only_that(harness):
    declare(harness, PLAN)
    busy, peaks, broken = set(), [], {"Work on b"}

    def work(chat):
        busy.add(task := get_task(chat))
        time.sleep(0.05)
        peaks.append(len(busy))
        busy.discard(task)
        return refusal(400, "No.") if task in broken else task[-1].upper()

    answer(harness, Plan=planned("a", "b", "skip", "c", "d"), Work=work)
    run = harness.run(topic="芯片")
    assert run.status == "partial" and max(peaks) <= 2
    broken.clear()
    retry_run(harness.services, run.id)
    harness.work()

    assert harness.store.runs.get(run.id).status == "done"
    assert prompts(harness, "Plan") == ["Plan 芯片"]
    assert sorted(each[-1] for each in prompts(harness, "Work")) == list("abbcd")
    assert prompts(harness, "Join") == [
        'Join ["A", "C", "D"] without ["b"]',
        'Join ["A", "B", "C", "D"] without []',
    ]


def test_nothing_is_joined_when_every_item_failed(harness):
    declare(harness, PLAN)
    answer(harness, Plan=planned("a", "b"), Work=refusal(400, "No."))

    assert harness.run(topic="x").status == "failed" and not prompts(harness, "Join")


def test_independent_steps_run_together_and_a_fallback_stands_in(harness):
    declare(
        harness,
        """
        steps:
          - {name: both, needs: [left, right], prompt: "Both {{ left }} {{ right.n + 1 }}"}
          - {name: left, needs: [], prompt: Left}
          - {name: right, needs: [], prompt: Right, fallback: spare, output: {n: integer}}
          - {name: spare, prompt: Spare}
        """,
    )
    together = Barrier(2, timeout=20)
    meeting = {"Left": "L", "Right": refusal(402, "Insufficient Balance")}
    waits = {word: lambda _, r=reply: (together.wait(), r)[1] for word, reply in meeting.items()}
    answer(harness, Spare={"n": "41"}, **waits)

    assert harness.run().status == "done"
    assert prompts(harness, "Both") == ["Both L 42"]


def test_own_steps_see_the_built_in_ones_and_an_agent_is_a_tool(harness):
    declare(
        harness,
        f"""
        language: en
        topics: 1
        sources: [{harness.news.url}]
        agents:
          reader: {{description: Reads a page., tools: [read_page], output: {{gist: text}}}}
        steps:
          - collect
          - {{name: survey, prompt: "Survey {{{{ collect[0].url }}}}", tools: reader}}
          - pick
          - write
          - {{name: check, when: "item.title == 'never'"}}
          - {{name: teaser, for_each: check, uses: agent}}
          - deliver
        """,
    )
    harness.home.write("workflows/daily/prompts/teaser.md", "Tease {{ item.title }}")

    def by_tool(name, argument, then):
        def respond(chat):
            url, last = get_task(chat).split()[1], chat["messages"][-1]
            given = {argument: f"Read {url}" if name == "reader" else url}
            return then(last["content"]) if last["role"] == "tool" else calls((name, given))

        return respond

    gist = by_tool("read_page", "url", lambda page: {"gist": page[-40:]})
    answer(harness, Survey=by_tool("reader", "task", str), Read=gist)
    run = harness.run()

    [article] = harness.articles(run)
    assert (run.status, article.status) == ("done", "review")
    assert prompts(harness, "Tease") == [f"Tease {article.title}"]
    [_, surveyed] = [c for c in harness.model.chats if get_task(c).startswith("Survey")]
    assert surveyed["messages"][-1]["content"].startswith('{"gist":"')
    assert "results flatter it" in surveyed["messages"][-1]["content"]


@pytest.mark.parametrize(("reply", "went_on"), [(True, 1), (False, 0), (None, 0)])
def test_a_step_waits_for_a_yes_and_silence_is_no(harness, reply, went_on):
    declare(harness, "steps: [{name: a, prompt: First, confirm: Yes}, {name: b, prompt: Second}]")
    answer(harness)
    run = harness.run()
    [asked] = harness.store.confirmations.open(run.id)
    assert run.status == "waiting" and asked.question["shown"] == "First"

    if reply is None:
        harness.clock_offset += timedelta(hours=25)
    else:
        harness.store.confirmations.answer(asked, reply, "mei")
    harness.work()

    assert harness.store.runs.get(run.id).status == "done"
    assert (len(prompts(harness, "First")), len(prompts(harness, "Second"))) == (1, went_on)


def test_a_tool_deep_in_a_run_waits_for_a_yes_and_a_retry_does_not_repeat_it(harness):
    sent = []

    @tool(confirm=True)
    def send(to: str) -> str:
        """Send it."""
        sent.append(to)
        return "Sent."

    home = replace(harness.services.home, extensions=Extensions({"send": send}))
    harness.services = replace(harness.services, home=home)
    declare(
        harness,
        """
        agents: {clerk: {description: Sends., tools: [send]}}
        steps: [{name: a, prompt: Outer, tools: [clerk], max_rounds: 2}]
        """,
    )
    answer(
        harness,
        Outer=calls(("clerk", {"task": "Inner"})),
        Inner=lambda chat: "Done." if chat["messages"][2:] else calls(("send", {"to": "lin"})),
    )
    run = harness.run()
    [asked] = harness.store.confirmations.open(run.id)
    assert parse_question(asked) == Question("call", "send", {"to": "lin"}) and not sent

    harness.store.confirmations.answer(asked, True, "mei")
    harness.work()
    retry_run(harness.services, run.id)  # The outer agent never stopped calling.
    harness.work()

    assert sent == ["lin"] and len(prompts(harness, "Inner")) == 4


def test_a_cached_step_is_bought_again_only_when_its_prompt_changes(harness):
    declare(harness, "steps: [{name: a, for_each: [x, y], prompt: 'On {{ item }}', cache: true}]")
    answer(harness)
    harness.run()
    declare(harness, "steps: [{name: a, for_each: [y, z], prompt: 'On {{ item }}', cache: true}]")

    assert harness.run().status == "done"
    assert sorted(prompts(harness, "On")) == ["On x", "On y", "On z"]


def test_a_retry_asks_again_for_a_cached_text_that_could_not_become_an_article(harness):
    declare(
        harness,
        """
        steps:
          - {name: draft, prompt: Write, cache: true}
          - {name: article, options: {text: "# Ferries\\n\\n{{ draft }}"}}
          - {name: deliver, for_each: article}
        """,
    )
    # Being only part of the text, a short draft is not sent back, and so is cached.
    good = "The harbour town has replaced its ferries with hydrofoils. " * 9
    harness.model.script("Sorry.", good)
    run = harness.run()
    assert run.status == "failed"

    retry_run(harness.services, run.id)
    harness.work()

    assert [each.title for each in harness.articles(run)] == ["Ferries"]
    assert len(harness.model.chats) == 2


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("Plan {{ topic }}", "Plan\n    needs: join", 4, "cycle: plan → join → work → plan"),
        ("Plan {{ topic }}", "Plan\n    tools: [serch]", 4, "Did you mean search?"),
        ("Plan {{ topic }}", "|\n      One\n\n      {{ topik }}", 6, "Did you mean topic?"),
        ("Plan {{ topic }}", "Plan {{ work }}", 3, "Add it to needs"),
        ("Plan {{ topic }}", "Plan {{ item }}", 3, "no for_each"),
        ("Plan {{ topic }}", "Plan {{ topic | nice }}", 3, "No filter named 'nice'"),
        ("Plan {{ topic }}", "missing.md", 3, "there is no file"),
        ("Plan {{ topic }}", "Plan\n    model: huge", 4, "names no model"),
        ("Plan {{ topic }}", "Plan\n    fallback: plan", 4, "plan → plan"),
        ("on {{ item.name }}", "on {{ item.nmae }}", 10, "item.nmae is undefined"),
        ("on {{ item.name }}", "on {{ plan.item }}", 10, "Did you mean items?"),
        ('!= "skip"', "!=", 9, "unexpected"),
        ("plan.items", "plan", 7, "Name plan.items"),
        ("plan.items", "plna.items", 7, "Did you mean plan?"),
        ("hard: boolean", "hard: bolean", 4, "Did you mean boolean?"),
        ("Plan {{ topic }}", "{{ topic }} is new", 3, "Put quotes around"),
        ("Plan {{ topic }}", "{{ topic }}", 3, "Put quotes around"),
        ("Join {{ work }}", "Join {{ items }}", 12, "Did you mean plan.items?"),
        ("- name: join", "- name：join", 11, "not '：'"),
        ("Join {{ work }}", "Join {{ work.output }}", 12, "work is text or a list"),
        ('!= "skip"', '= "skip"', 9, "plan.kind == 'tip'"),
        ("hard: boolean", "hard: one of a, b", 4, "put quotes around one of"),
        ("\n      items: [{name: text, hard: boolean}]", " list of text", 4, "name each field"),
        ("- name: join", "- {name: save, folder: a}\n  - name: join", 11, "under options"),
        ("name: join", "name: topic", 11, "another thing"),
        ("steps:", "agents: {a: {description: A, tools: a}}\nsteps:", 1, "a → a"),
    ],
)
def test_a_mistake_is_named_with_its_line_before_any_token_is_spent(harness, old, new, line, words):
    declare(harness, PLAN.replace(old, new))

    with pytest.raises(SettingsError) as raised:
        harness.run(topic="x")

    assert f"workflow.yaml, line {line}:" in str(raised.value) and words in str(raised.value)
    assert not harness.model.chats


def test_a_mistake_in_a_prompt_file_is_named_with_that_files_line(harness):
    harness.home.write("workflows/daily/prompts/write.md", "Write.\n{{ workflw.voice }}")

    with pytest.raises(SettingsError, match=r"write\.md, line 2: workflw is undefined"):
        harness.run()


def test_a_template_can_use_what_it_sets_inside_a_condition(harness):
    prompt = "On {% if today %}{% set n = 2 %}{{ n }}{% endif %}"
    declare(harness, f"steps: [{{name: a, prompt: '{prompt}'}}]")
    answer(harness)

    assert harness.run().status == "done" and prompts(harness, "On") == ["On 2"]
    assert "1 model call, " in harness.home.run("runs", "show", 1).out


def test_a_field_of_a_text_is_refused_and_its_methods_are_not(harness):
    workflow = "steps: [{name: a, prompt: One}, {name: b, prompt: 'Two {{ a.output }}'}]"
    declare(harness, workflow)
    answer(harness)
    with pytest.raises(SettingsError, match=r"a\.output is undefined"):
        harness.run()

    declare(harness, workflow.replace("output", "upper()"))
    harness.run()
    assert prompts(harness, "Two") == ["Two ONE"]


def test_a_missing_topic_costs_nothing_and_none_is_never_put_to_the_model(harness):
    workflow = """
        steps:
          - {name: a, prompt: First}
          - {name: b, when: topic, prompt: "On {{ topic }}"}
          - {name: c, needs: [a，b], prompt: "Last {{ a }}{{ b }}{{ topic }}."}
        """
    declare(harness, workflow)
    answer(harness)
    with pytest.raises(UsageError, match="The c step uses a topic"):
        harness.run()
    assert not harness.model.chats

    declare(harness, workflow.replace("{{ topic }}.", "{{ topic or '' }}."))
    assert harness.run().status == "done" and prompts(harness, "Last") == ["Last First."]
