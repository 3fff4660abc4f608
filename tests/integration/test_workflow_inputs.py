"""A workflow's named inputs, and the topic or folder that Run now asks for."""

from dataclasses import replace
from datetime import timedelta

import pytest

from publisher.actions.run_control import retry_run
from publisher.assistant.proposals import Proposer
from publisher.config.step_settings import StepSettings
from publisher.domain.errors import Refused, SettingsError
from publisher.jobs.schedule import queue_due_run
from publisher.pipeline.context import StepContext
from publisher.runs.snapshot import EditorRequest, read_run_inputs, take_snapshot
from tests.support.model import refusal
from tests.support.plugins import add_plugin, reopen
from tests.support.workflows import answer, declare, outputs, prompts

LAUNCH = """
inputs:
  product: {label: 产品}
  regions: {type: list of text, default: ["Paris, France"]}
  words: {type: integer, default: 300}
  urgent: {type: boolean, default: yes}
  tone: optional one of warm, dry
  places: {type: "optional list of one of blog, mail", default: [blog]}
steps:
  - name: note
    for_each: inputs.regions
    cache: true
    prompt: Launch {{ inputs.product }} in {{ item }}, {{ inputs.words + 1 }}
  - {name: alert, when: inputs.urgent, prompt: "Alert {{ note }}"}
"""
STEP = "\nsteps: [{name: a, prompt: Go}]"


def test_the_command_gives_inputs_to_templates_conditions_and_lists(harness):
    declare(harness, LAUNCH)
    answer(harness)
    home = harness.home
    refused = home.run("run", "--input", "words=many", code=2).err
    assert "'many' is not a number" in refused and "产品 (product): it needs a value" in refused
    assert not harness.model.chats and not harness.store.runs.latest(None, 1)

    typed = ("product＝{{ 7 * 7 }}", "regions=北京、上海", "words=１,２００", "urgent=否")
    ended = home.json("run", "--dry-run", *(f"--input={each}" for each in typed))

    notes = [f"Launch {{{{ 7 * 7 }}}} in {each}, 1201" for each in ("北京", "上海")]
    assert ended["outputs"] == {"note": notes}
    shown = home.json("runs", "show", ended["run"])
    assert shown["inputs"] == {
        "product": "{{ 7 * 7 }}",
        "regions": ["北京", "上海"],
        "words": 1200,
        "urgent": False,
        "tone": None,
        "places": ["blog"],
    }
    assert "产品: {{ 7 * 7 }}" in home.run("runs", "show", ended["run"]).out


def test_a_retry_has_its_runs_inputs_and_the_cache_tells_values_apart(harness):
    declare(harness, LAUNCH)
    answer(harness, Launch=refusal(400, "No."))
    failed = harness.run(inputs=[("product", "Kite")])
    declare(harness, LAUNCH.replace("300", "5"))
    answer(harness)
    retry_run(harness.services, failed.id)
    harness.work()
    assert outputs(harness, failed)["note"] == ["Launch Kite in Paris, France, 301"]

    before = len(prompts(harness, "Launch"))
    for product in ("Kite", "Drone"):
        harness.run(inputs=[("product", product), ("words", "300")])
    assert prompts(harness, "Launch")[before:] == ["Launch Drone in Paris, France, 301"]


def test_a_scheduled_run_gives_the_defaults_to_a_plugins_step(harness):
    add_plugin(harness.home, "echo", "@step\ndef echo(inputs):\n    return inputs['inputs']")
    declare(harness, 'schedule: "@daily"\ninputs: {n: {type: number, default: 1.5}}\nsteps: [echo]')
    reopen(harness)
    workflow = harness.services.home.workflow("daily")
    queue_due_run(harness.services, workflow)
    harness.clock_offset += timedelta(days=1)
    run = queue_due_run(harness.services, workflow)
    harness.work()

    assert outputs(harness, run) == {"echo": {"n": 1.5}}


def test_a_copy_of_a_built_in_prompt_sees_the_inputs_also_in_a_revision(harness):
    built_in = harness.services.home.workflow("daily").prompts["en/write"]
    harness.home.write("workflows/daily/prompts/write.md", built_in + "\nFor {{ inputs.client }}.")
    harness.configure(topics=1, inputs={"client": "text"})
    [article] = harness.articles(harness.run(inputs=[("client", "Acme")]))
    request = EditorRequest(article, "mei")
    later = replace(
        take_snapshot(harness.services, harness.services.home.workflow("daily")), request=request
    )
    context = StepContext(
        harness.services, harness.store.runs.get(1), later, StepSettings(name="revise")
    )

    assert "For Acme." in str(harness.agents.chats("writer")[0])
    assert context.input_variables == {"inputs": {"client": "Acme"}}


def test_a_step_may_be_named_inputs_where_none_are_declared(harness):
    declare(
        harness,
        """
        steps:
          - {name: inputs, prompt: List, output: {names: list of text}}
          - {name: each, for_each: inputs.names, prompt: "{{ item }} of {{ inputs.names }}"}
        """,
    )
    answer(harness, List={"names": ["a"]})

    assert outputs(harness, harness.run())["each"] == ['a of ["a"]']


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('schedule: "@daily"\ninputs:\n  who: text' + STEP, "line 3: inputs.who: a scheduled run"),
        ("inputs:\n  n: integr" + STEP, "line 2: .*Did you mean integer"),
        (
            "inputs:\n  n:\n    type: integer\n    default: x" + STEP,
            "line 4: .*'x' is not a number",
        ),
        ("inputs:\n  n: [{a: text}]" + STEP, "line 2: .*with no fields"),
        ("inputs:\n  n: {type: one of a, b}" + STEP, "line 2: .*put quotes around one of a, b"),
        ("inputs:\n  my-name: text" + STEP, "line 1: inputs: 'my-name' cannot name a field"),
        ("inputs: [who]\nsteps: [{name: inputs, prompt: Go}]", "line 2: .*templates use inputs"),
        ("inputs: [who]\nsteps: [{name: a, prompt: '{{ inputs.whom }}'}]", "Did you mean who"),
        ("inputs: [who]\nsteps: [{name: a, prompt: Go, for_each: inputs.who}]", "not a list"),
        ("steps: [{name: a, prompt: '{{ inputs.who }}'}]", "declares none"),
    ],
)
def test_a_mistake_in_the_declaration_is_named_with_its_line(harness, text, problem):
    declare(harness, text)
    with pytest.raises(SettingsError, match=problem):
        harness.services.home.workflow("daily")


def test_the_desks_form_keeps_typing_and_joins_only_a_run_with_the_same_values(harness, desk):
    declare(harness, LAUNCH)
    writer = desk.editor(role="writer")
    typed = {"input.product": "<b>Kite", "input.urgent": "no", "input.places": ["", "mail"]}
    refused = writer.get("/").press("Run now", **typed, **{"input.words": "lots"})
    assert refused.status == 400 and "Input words: 'lots' is not a number." in refused.text
    assert "--input" not in refused.text

    assert "The run has started" in refused.press("Run now", **{"input.words": "1,200"}).text
    assert read_run_inputs(harness.services, 1) == {
        "product": "<b>Kite",
        "regions": ["Paris, France"],
        "words": 1200,
        "urgent": False,
        "tone": None,
        "places": ["mail"],
    }
    same = writer.get("/").press("Run now", **typed, **{"input.words": "１２００"})
    assert same.path == "/runs/1" and "产品<b>Kite" in same.text and "under way" in same.text
    assert "The run has started" in writer.get("/").press("Run now", **typed).text


def test_the_assistant_proposes_no_run_that_lacks_an_input(harness):
    declare(harness, LAUNCH)
    with pytest.raises(Refused, match="daily needs inputs"):
        Proposer(harness.services).propose_run()


def test_the_desk_asks_for_a_topic_to_research_and_offers_a_reports_folders(harness, mei):
    declare(harness, "steps: [{name: research, options: {planner: Plan, researcher: Seek}}]")
    assert "uses a topic" in mei.get("/").press("Run now").text
    assert "The run has started" in mei.get("/").press("Run now", topic="Chips").text

    declare(harness, "steps: [{name: read_folder, options: {folder: papers}}]")
    folder = harness.home.write("papers/May/a.md", "Sales rose.").parent
    page = mei.get("/")
    assert page.texts("//select[@name='folder']/option") == ["All of papers", "papers/May"]
    assert "link or topic" not in page.text
    assert page.press("Run now", folder="../data").status == 400
    page.press("Run now", folder="May")
    assert harness.store.runs.snapshot(2)["sources"] == [str(folder)]
