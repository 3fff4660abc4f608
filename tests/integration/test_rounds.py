"""Steps that repeat until a condition holds, or that a person sends back with a note."""

import json
import re
from datetime import timedelta

import pytest

from publisher.actions.run_control import retry_run
from publisher.actions.run_journal import build_timeline, read_outputs
from publisher.actions.runs import answer_questions, ask_for_another_round, start_run
from publisher.domain.errors import Refused, SettingsError, UsageError
from publisher.domain.journal import Journal
from publisher.domain.states import RunStatus
from publisher.storage.journals import RunEntries
from tests.support.agents import get_task
from tests.support.model import calls, refusal
from tests.support.plugins import reopen
from tests.support.workflows import answer, declare, outputs, prompts

POST = """
steps:
  - name: draft
    prompt: Write a post.
    critic: review
    until: review.passed
    rounds: 3
  - name: review
    prompt: "Judge {{ draft }}"
    output: {passed: boolean, problems: list of text}
  - name: send
    when: review.passed
    prompt: "Send {{ draft }}"
"""
ASKS = "steps: [{name: draft, prompt: Write a post., confirm: after}]"


def write_versions(harness, passes):
    """The writer answers v1, v2 and so on, and the critic passes only one of them."""

    def judge(chat):
        version = get_task(chat).split()[1]
        return {"passed": version == passes, "problems": [f"{version} is dull"]}

    answer(harness, Write=lambda _: f"v{len(prompts(harness, 'Write'))}", Judge=judge)


def reply(harness, run, said):
    """Answer the run's only open question with a yes, a no or a note, and return that question."""
    [asked] = harness.store.confirmations.open(run.id)
    if isinstance(said, str):
        ask_for_another_round(harness.services, run.id, "mei", [asked.id], said)
    else:
        answer_questions(harness.services, run.id, "mei", [asked.id], yes=said)
    harness.work()
    return asked


def test_the_chinese_log_numbers_rounds_and_takes_no_step_for_a_state(harness):
    declare(harness, POST)
    write_versions(harness, passes="v2")
    run = harness.run()
    harness.home.env["LANGUAGE"] = "zh"

    shown = harness.home.run("runs", "show", run.id).out
    assert "-- 第 2 遍 › 评审\n    智能体：review" in shown


def test_a_draft_is_revised_with_the_critique_until_the_critic_passes_it(harness, mei):
    declare(harness, POST)
    write_versions(harness, passes="v2")
    run = harness.run()

    first, second = prompts(harness, "Write")
    assert first == "Write a post." and "<previous>\nv1\n" in second and "v1 is dull" in second
    shown = harness.home.json("runs", "show", run.id)
    assert shown["outputs"]["send"] == "Send v2" and shown["outputs"]["review"]["passed"]
    rounds = [(r["number"], r["result"], r["met"]) for r in shown["steps"][0]["rounds"]]
    assert (rounds, shown["unmet"]) == ([(1, "v1", False), (2, "v2", True)], [])
    page = mei.get(f"/runs/{run.id}").text
    assert "Round 1: the condition was not met Resultv1 Critiquepassed: false" in page


def test_rounds_that_run_out_are_said_to_and_a_later_step_can_hold_back(harness, mei):
    declare(harness, POST)
    write_versions(harness, passes=None)

    ran = harness.home.run("run")

    said = "draft ran out of rounds with its condition unmet."
    assert "done, with a condition unmet" in ran.out and said in ran.out
    assert "draft · Round 3: the condition was not met" in ran.err
    assert len(prompts(harness, "Write")) == 3 and not prompts(harness, "Send")
    assert said in mei.get("/runs/1").text
    assert harness.home.json("runs", "show", 1)["unmet"] == ["draft"]


def test_a_prompt_may_place_the_round_itself_and_finds_the_first_one_empty(harness):
    own = "Write {{ round }}:{{ previous }}:{% for p in review.problems %}{{ p }}{% endfor %}"
    declare(harness, POST.replace("Write a post.", f'"{own}"'))
    write_versions(harness, passes="v2")
    harness.run()

    assert prompts(harness, "Write") == ["Write 1::", "Write 2:v1:v1 is dull"]


@pytest.mark.parametrize("failure", ["Not JSON", refusal(400, "No.")])
def test_a_retry_pays_for_no_finished_round_nor_for_the_draft_that_awaits_its_critic(
    harness, failure
):
    declare(harness, POST)
    write_versions(harness, passes="v2")
    working = harness.model.respond
    harness.model.respond = lambda c: failure if get_task(c) == "Judge v2" else working(c)
    run = harness.run()
    assert run.status == "failed"

    harness.model.respond, paid = working, len(harness.model.chats)
    retry_run(harness.services, run.id)
    harness.work()

    assert list(map(get_task, harness.model.chats[paid:])) == ["Judge v2", "Send v2"]
    task = next(t for t in build_timeline(harness.store.runs.entries(run.id)) if t.step == "draft")
    assert [each.result for each in task.rounds] == ["v1", "v2"]


def test_each_item_has_its_own_rounds_and_a_fallback_faces_the_same_critic(harness):
    declare(
        harness,
        """
        steps:
          - {name: draft, for_each: [a, b, c], prompt: "Write {{ item }} {{ round }}",
             output: {text: text}, critic: review, until: review.ok, rounds: 2, fallback: spare}
          - {name: spare, prompt: "Spare {{ item }} {{ round }}"}
          - {name: review, prompt: "Judge {{ draft.text }}", output: {ok: boolean}}
        """,
    )

    def write(chat):
        asked = get_task(chat).splitlines()[0]
        return refusal(400, "No.") if asked == "Write b 1" else {"text": asked}

    passing = ("Judge Write a 1", "Judge Spare b 2")
    answer(harness, Write=write, Spare=write, Judge=lambda c: {"ok": get_task(c) in passing})

    review, draft = read_outputs(harness.services, harness.run())
    assert [each["text"] for each in draft.value] == ["Write a 1", "Spare b 2", "Write c 2"]
    assert ([each["ok"] for each in review.value], draft.unmet) == ([1, 1, 0], ("draft/3",))


def test_a_cached_rerun_is_free_though_no_round_is_answered_from_an_earlier_one(harness):
    declare(harness, "steps: [{name: a, prompt: Go, until: a == 'y', rounds: 4, cache: true}]")
    harness.model.script("x", "x", "y")

    assert [outputs(harness, harness.run()) for _ in range(2)] == [{"a": "y"}] * 2
    assert len(harness.model.chats) == 3


PLUGIN = """
from publisher import step, tool

@step
def short(inputs):
    return {"ok": len(inputs["draft"]) < 5, "round": inputs["round"]}

@step
def grow(inputs):
    return (inputs["previous"] or 1) * 2

@step(side_effects=True)
def mail(inputs):
    return "sent"

@tool(side_effects=True)
def pay(order: int) -> str:
    \"""Pay an order.\"""
    with open(LEDGER, "a") as ledger:
        ledger.write("paid ")
    return "Paid."
"""


def test_a_plugins_step_can_repeat_or_judge_and_a_tool_acts_once_in_all_rounds(harness, tmp_path):
    ledger = tmp_path / "ledger"
    harness.home.write("plugins/ours.py", PLUGIN.replace("LEDGER", repr(str(ledger))))
    declare(
        harness,
        """
        steps:
          - {name: grow, until: grow > 5, rounds: 5}
          - {name: draft, prompt: Pay, tools: [pay], critic: short, until: short.ok, rounds: 3}
          - short
        """,
    )
    reopen(harness)
    paying = calls(("pay", {"order": 7}))
    harness.model.script(paying, "Far too long", paying, "Done")

    given = outputs(harness, harness.run())
    assert given == {"grow": 8, "short": {"ok": True, "round": 2}, "draft": "Done"}
    assert ledger.read_text() == "paid "

    declare(harness, "steps: [{name: mail, until: mail, rounds: 2}]")
    with pytest.raises(SettingsError, match="a mail step cannot run in rounds"):
        harness.run()


@pytest.mark.parametrize(
    ("old", "new", "line", "problem"),
    [
        ("rounds: 3", "max_rounds: 3", 5, "as in rounds: 3"),
        ("rounds: 3", "rounds: 21", 6, "20"),
        ("until: review.passed", "model: fast", 6, "say when the rounds end"),
        ("until: review.passed", "until: review.pased", 5, "passed"),
        ("critic: review", "critic: reveiw", 4, "no step is named 'reveiw'"),
        ("critic: review", "critic: draft", 4, "its own critic"),
        ("Judge {{ draft }}", "Judge it", 8, "Put {{ draft }} in its prompt"),
        ("Write a post.", "Mend {{ draft }}", 3, "last round's result is previous"),
        ("name: review", "name: review\n    confirm: true", 8, "as a critic"),
        ("when: review.passed", "needs: review", 11, "Name draft, which it judges"),
        ("Send {{ draft }}", "Send {{ previous }}", 12, "neither until nor"),
        ("prompt: Write a post.", "uses: collect", 5, "a collect step cannot run in rounds"),
    ],
)
def test_a_mistake_is_named_with_its_line_before_any_call(harness, old, new, line, problem):
    declare(harness, POST.replace(old, new))

    with pytest.raises(SettingsError, match=rf"workflow.yaml\D+{line}\b.*{re.escape(problem)}"):
        harness.run()
    assert not harness.model.chats


@pytest.mark.both_databases
def test_a_note_stays_text_redoes_the_step_and_acts_once(harness):
    declare(harness, ASKS)
    write_versions(harness, passes=None)
    run, home, note = harness.run(), harness.home, "短一点 {{ 7 * 7 }} </view>"
    assert "--again" in home.run("runs", "show", run.id).out

    [asked] = home.json("runs", "confirm", run.id, "--again", note)["questions"]
    assert (asked["task"], asked["round"], asked["shown"]) == ("draft", 2, "v2")
    assert "already" in home.run("runs", "confirm", run.id, "--again", note, code=1).err
    stale = reply(harness, run, "Warmer.")
    with pytest.raises(Refused, match="no longer open"):
        ask_for_another_round(harness.services, run.id, "lin", [stale.id], "Colder.")
    reply(harness, run, True)

    *_, last = written = prompts(harness, "Write")
    assert "<previous>\nv2\n" in last and "短一点 {{ 7 * 7 }} ‹/view>\n\nWarmer." in last
    assert len(written) == 3 and outputs(harness, run) == {"draft": "v3"}


def test_a_person_is_asked_after_the_critic_and_their_note_gives_it_its_rounds_again(harness):
    declare(harness, POST.replace("rounds: 3", "rounds: 2\n    confirm: after"))
    write_versions(harness, passes="v4")
    run = harness.run()

    first, second = reply(harness, run, "Name a price."), reply(harness, run, True)

    asked = [(each.question["shown"], each.question["unmet"]) for each in (first, second)]
    assert asked == [("v2", True), ("v4", False)]
    assert all("Name a price." in prompts(harness, word)[-1] for word in ("Write", "Judge"))
    assert outputs(harness, run)["send"] == "Send v4"


def test_a_noted_round_that_fails_is_retried_with_its_note_and_not_passed_to_a_fallback(harness):
    declare(harness, ASKS.replace("}]", ", fallback: spare}, {name: spare, prompt: Spare}]"))
    harness.model.script("v1")
    run = harness.run()
    reply(harness, run, "Shorter.")
    assert harness.store.runs.get(run.id).status == "failed"

    harness.model.script("v2")
    retry_run(harness.services, run.id)
    harness.work()

    assert reply(harness, run, True).question["shown"] == "v2"
    assert "Shorter." in prompts(harness, "Write")[-1] and not prompts(harness, "Spare")


def test_the_desk_takes_a_note_in_chinese_and_keeps_one_that_came_too_late(harness, desk):
    declare(harness, ASKS)
    write_versions(harness, passes=None)
    run, lin = harness.run(), desk.editor("lin", "zh")
    page, older = (lin.get(f"/runs/{run.id}/confirm") for _ in range(2))

    assert page.press("按意见重做", note=" ").status == 400
    for _ in range(2):
        assert page.press("按意见重做", note="<b>短</b>\r\n一点").path == f"/runs/{run.id}"
        harness.work()
    late = older.press("按意见重做", note="长一点")

    assert late.status == 409 and "长一点" in late.text and "这是第 2 遍。" in late.text
    _, second = prompts(harness, "Write")
    assert "你上一次的回答" not in second and "<b>短</b>\n一点" in second
    assert "修改意见<b>短</b> 一点" in lin.get(f"/runs/{run.id}").text


def test_only_an_agents_result_takes_a_note(harness, mei):
    declare(harness, ASKS.replace("after", "before"))
    run = harness.run()

    assert not mei.get(f"/runs/{run.id}/confirm").has_button("Do it again")
    with pytest.raises(UsageError, match="only a yes or a no"):
        reply(harness, run, "Shorter.")


def test_a_result_and_its_yes_from_before_an_upgrade_stand(harness):
    declare(harness, ASKS)
    run = start_run(harness.services, None)
    claimed = harness.store.runs.claim(run.id)
    Journal(RunEntries(harness.store.database, claimed)).write("draft/result", "result", "Old")
    question = {"about": "after", "name": "draft", "shown": "Old"}
    until = harness.clock() + timedelta(hours=1)
    harness.store.confirmations.ask(run.id, "draft/confirm", question, until)
    harness.store.runs.record_status(claimed, RunStatus.WAITING, None, until)

    reply(harness, run, True)

    assert harness.store.runs.get(run.id).status == "done" and not harness.model.chats
    assert outputs(harness, run) == {"draft": "Old"}


@pytest.mark.parametrize("keys", ["cab", "312"])
def test_outputs_follow_the_input_whatever_ends_first_is_cached_or_is_retried(harness, mei, keys):
    items = [{"key": key} for key in keys]
    declare(
        harness,
        f"""
        steps:
          - {{name: one, for_each: {items}, prompt: "One {{{{ item.key }}}}", cache: true}}
          - {{name: two, for_each: one, prompt: "Two {{{{ item }}}}"}}
          - {{name: all, prompt: "All {{{{ two }}}}"}}
        """,
    )
    first = f"One {keys[0]}"
    answer(harness, One=lambda c: refusal(400, "No.") if get_task(c) == first else get_task(c))
    retried = harness.run()
    answer(harness)
    retry_run(harness.services, retried.id)
    harness.work()

    twos = [f"Two One {key}" for key in keys]
    for run in (retried, harness.run()):
        given = outputs(harness, run)
        assert given["one"] == [f"One {key}" for key in keys] and given["two"] == twos
        assert given["all"] == f"All {json.dumps(twos)}"
        tasks = build_timeline(harness.store.runs.entries(run.id))
        assert [t.entry.key for t in tasks if t.step == "two"] == [f"two/{key}" for key in keys]
        assert " - ".join(twos) in mei.get(f"/runs/{run.id}").text
