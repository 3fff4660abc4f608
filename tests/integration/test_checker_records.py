"""Each model's record as a checker, `check --model` and `models test`."""

import os
import pty
import re
import subprocess
from datetime import timedelta
from threading import Event

import pytest

from publisher.actions.measuring import load_samples
from publisher.actions.models import list_models
from publisher.actions.run_control import retry_run
from publisher.actions.runs import start_run
from publisher.domain.checkers import CheckerRecord
from publisher.domain.parallel import map_in_threads
from publisher.pipeline.advance import advance_run
from tests.support.agents import Agents, parse_sentences, point_to_proof, without_marks
from tests.support.model import ModelStandIn, refusal

SOURCE = "The town bought 14 ferries last year. Fares rose in the spring."
ARTICLE = "# The town bought ferries\n\nLast year the town bought 14 ferries [S1.1]."
LABELLED = [each for sample in load_samples() for each in sample.sentences]


def pass_everything(chat):
    proofs = {n: point_to_proof(chat, text) for n, text in parse_sentences(chat).items()}
    return {"unsupported": [], "supported": proofs}


def answer_by_the_labels(chat):
    """Support the set's faithful sentences, and doubt any other."""
    faithful = [re.sub(r" ?\[S.*?\]", "", each.text) for each in LABELLED if not each.error]
    answer = pass_everything(chat)
    for n, text in parse_sentences(chat).items():
        if without_marks(text) not in faithful:
            del answer["supported"][n]
            answer["unsupported"].append({"n": n, "reason": "The passages say otherwise."})
    return answer


@pytest.fixture
def fast(harness):
    """A second model, in the fast tier with the first behind it."""
    with ModelStandIn() as model:
        model.model, model.agents = "flash", Agents(model)
        harness.configure(topics=1)
        tiers = {"strong": ["default"], "fast": ["quick", "default"]}
        harness.home.settings(models={"quick": model.settings}, tiers=tiers)
        harness.reopen()
        yield model


@pytest.fixture
def check(home):
    files = home.write("a.md", ARTICLE), "--source", home.write("s.txt", SOURCE)
    return ("check", *files, "--model")


def read_records(harness):
    totals = harness.store.checkers.totals()
    return {r.model: (r.articles, r.planted, r.caught, r.handed_over) for r in totals}


@pytest.mark.both_databases
def test_a_hand_over_is_counted_once_across_a_resume_and_outlives_pruning(harness, fast):
    run, stopping = start_run(harness.services, None), Event()
    fast.agents.checker = lambda chat: stopping.set() or pass_everything(chat)
    advance_run(harness.services, run.id, stopping)
    assert read_records(harness) == {"flash": (1, 1, 0, 1)}

    harness.work()

    assert len(fast.agents.chats("checker")) == 1
    assert "flash missed an error that was planted" in harness.notes(run)
    harness.clock_offset += 2 * (kept := timedelta(days=90))
    assert harness.store.retention.prune(kept)
    assert read_records(harness) == {"flash": (1, 1, 0, 1), "stand-in": (1, 1, 1, 0)}


def test_after_a_fallback_the_record_is_of_the_model_that_answered(harness, fast):
    fast.agents.checker = lambda _: refusal(400, "Not today.")

    harness.run()

    assert read_records(harness) == {"stand-in": (1, 1, 1, 0)}


def test_after_a_restart_the_record_is_of_the_model_whose_answer_was_used(harness, fast):
    replies = iter(["No."] * 3)
    fast.agents.checker = lambda _: next(replies, refusal(400, "Not today."))

    harness.run()

    assert next(replies, None) is None
    assert read_records(harness) == {"stand-in": (1, 1, 1, 0)}


def test_a_retry_that_asks_again_adds_to_the_same_article(harness):
    harness.configure(topics=1)
    harness.agents.checker = pass_everything
    run = harness.run()
    del harness.agents.checker

    retry_run(harness.services, run.id)
    harness.work()

    assert read_records(harness) == {"stand-in": (1, 2, 1, 0)}


@pytest.mark.both_databases
def test_workers_that_record_at_once_lose_and_repeat_nothing(home):
    stores = [home.services().store for _ in range(4)]

    def record(store):
        for reply in "abc":
            store.checkers.record(CheckerRecord("flash", 1, 3, 2, 1), "7", reply)

    map_in_threads(record, stores)

    assert stores[0].checkers.totals() == [CheckerRecord("flash", 1, 9, 6, 1)]


def test_a_fast_model_that_often_misses_is_advised_against_while_it_checks(harness, fast):
    harness.store.checkers.record(CheckerRecord("flash", 1, 20, 17, 1), "7", "a")

    assert "17/20" in harness.home.run("models", "list").out
    said = {c["message"]: c["status"] for c in harness.home.json("doctor")["checks"]}
    assert any(text.startswith("flash caught 17 of 20") for text in said)
    assert [status for text, status in said.items() if "often misses" in text] == ["limited"]

    harness.home.settings(models={"quick": fast.settings}, tiers={"fast": ["default"]})
    harness.reopen()
    assert [each.advice for each in list_models(harness.services)] == [None, None]


def test_the_desk_shows_the_records_with_the_runs(harness, mei):
    harness.store.checkers.record(CheckerRecord("<b>flash", 1, 20, 17, 1), "7", "a")

    page = mei.get("/runs").text

    assert "<b>flash caught 17 of 20" in page
    assert "It misses too many" in page


def test_check_by_model_gives_proofs_and_leaves_nothing_outside_a_home(home, model, check):
    Agents(model)
    home.env |= model.env | {"DATABASE_URL": "another program's"}

    result = home.json(*check)

    assert (result["flags"], result["calls"]) == ([], 1)
    words = {"citation": "S1.1", "text": "The town bought 14 ferries last year."}
    assert words in result["proofs"][-1]["words"]
    assert sorted(each.name for each in home.path.iterdir()) == ["a.md", "s.txt"]


def test_check_by_model_needs_a_model_and_a_source(home, check):
    assert "No model is configured" in home.run(*check, code=2).err
    assert "Add --source" in home.run(*check[:2], "--model", code=2).err


@pytest.mark.parametrize("respond", [pass_everything, lambda _: refusal(401, "Bad key")])
def test_check_never_passes_when_the_model_failed(home, model, check, respond):
    home.env |= model.env
    model.respond = respond

    result = home.json(*check, code=1)

    assert [flag["kind"] for flag in result["flags"]] == ["unchecked"]
    assert {each["verdict"] for each in result["proofs"]} == {"unchecked"}


def test_both_commands_count_as_spending_and_stop_at_the_cap(harness, check):
    home, services = harness.home, harness.services
    home.settings(daily_cap={"tokens": 1500})
    harness.agents.checker = answer_by_the_labels

    stopped = home.json("models", "test", code=1)

    assert (list(stopped), stopped["error"]["kind"]) == (["error"], "daily_cap")
    assert "daily cap" in home.json(*check, code=1)["flags"][0]["reason"]
    spend = services.store.spending.of_day(services.today, services.zone)
    assert 0 < spend.calls == len(harness.model.chats) < len(load_samples())


def test_each_labelled_sentence_is_one_that_the_check_judges():
    for sample in load_samples():
        found = sample.builder.build_input(sample.content).sentences
        assert [each.raw for each in found] == [each.text for each in sample.sentences]
    assert (len(LABELLED), sum(bool(each.error) for each in LABELLED)) == (70, 20)


def test_a_model_that_judges_rightly_is_recommended(home, model):
    home.env |= model.env
    model.respond = answer_by_the_labels

    result = home.json("models", "test")

    assert (result["caught"], result["mistakes"], result["rating"]) == (20, [], "good")
    assert result["calls"] == result["estimate"]["calls"] == len(model.chats)
    assert list(home.path.iterdir()) == []


def test_a_model_is_tested_alone_and_one_that_passes_everything_is_weak(harness, fast):
    fast.agents.checker = pass_everything

    result = harness.home.run("models", "test", "Flash")

    assert "6 of 6 articles" in result.out
    assert "Do not rely on it" in result.out
    assert "Testing flash takes about: 6 model calls" in result.err
    assert harness.model.chats == []


def test_on_a_terminal_the_test_asks_before_it_spends(home, model):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"n\n")
    options = {"cwd": home.path, "env": home.env | model.env, "capture_output": True, "text": True}

    done = subprocess.run([*home.program, "models", "test"], stdin=terminal, **options)

    os.close(keyboard)
    os.close(terminal)
    assert (done.returncode, model.chats) == (1, [])
    assert "Run the test?" in done.stderr
