"""Whole runs on two models: tiers, fallback, the breaker, the ledger and the daily cap."""

from datetime import datetime, time, timedelta

import pytest

from publisher.actions.runs import retry_all_now
from publisher.domain.sources import FIRST_REST, TRIPS_AFTER
from publisher.i18n import translate
from tests.support.agents import Agents, find_role
from tests.support.model import ModelStandIn, Says, refusal

BROKE = refusal(402, "Insufficient Balance")
PRICES = {"prices": {"input": 100, "output": 100}}


@pytest.fixture
def spare(harness):
    with ModelStandIn() as started:
        started.model, started.provider = "spare-model", "gemini"
        Agents(started)
        harness.configure(topics=1)
        yield started


def configure(harness, spare, priced=None, **settings):
    harness.home.write(".env", "")
    models = {"main": harness.model.settings, "spare": spare.settings}
    models = {name: given | (priced or {}) for name, given in models.items()}
    harness.home.settings(models=models, **settings)
    harness.reopen()


@pytest.mark.both_databases
def test_the_writer_gets_the_strong_tier_and_the_others_the_fast(harness, spare):
    configure(harness, spare, tiers={"strong": "main", "fast": "spare"})
    run = harness.run()
    assert run.status == "done" and "Fell back" not in harness.notes(run)
    assert {find_role(chat) for chat in harness.model.chats} == {"writer"}
    assert {find_role(chat) for chat in spare.chats} >= {"topic", "publisher"}


def test_a_conversation_moves_on_midway_and_the_editor_is_told(harness, spare):
    configure(harness, spare)
    harness.model.respond = lambda chat: BROKE if chat["messages"][2:] else harness.agents(chat)
    run = harness.run()
    assert run.status == "done" and spare.chats[0]["messages"][-1]["role"] == "tool"
    assert "Fell back from stand-in to spare-model." in harness.notes(run)
    assert "no credit" in harness.notes(run)


def test_a_failing_model_rests_across_restarts_and_then_comes_back(harness, spare):
    configure(harness, spare)
    harness.model.respond = lambda _: BROKE
    harness.run()
    harness.reopen()
    assert "stand-in is resting" in harness.notes(harness.run())
    assert len(harness.model.chats) == TRIPS_AFTER
    harness.model.respond = harness.agents
    harness.clock_offset += FIRST_REST
    spare.chats.clear()
    assert (harness.run().status, spare.chats) == ("done", [])


def test_failures_of_calls_in_flight_together_do_not_lengthen_the_rest(harness):
    breakers = harness.store.breakers
    for _ in range(TRIPS_AFTER + 5):
        breakers.record_failure("service", "old key", ValueError("Down"))
    assert breakers.get_if_open("service", "old key").failures == TRIPS_AFTER
    assert breakers.get_if_open("service", "new key") is None


def test_a_content_filter_is_billed_and_falls_back_without_tripping_the_breaker(harness, spare):
    configure(harness, spare)
    harness.model.respond = lambda _: Says(None, "content_filter")
    runs = [harness.run(), harness.run()]
    assert len(harness.model.chats) > TRIPS_AFTER and runs[1].status == "done"
    assert "resting" not in harness.notes(runs[1])
    billed = sum(harness.store.spending.of_run(run.id).calls for run in runs)
    assert billed == len(harness.model.chats) + len(spare.chats)


def test_when_no_model_answers_the_run_waits_if_any_may_recover(harness, spare):
    configure(harness, spare)
    harness.model.api_key = "sk-changed-0123456789"
    spare.respond = lambda _: refusal(429, "Slow down", headers={"Retry-After": 900})
    run = harness.run()
    assert (run.status, run.fault.kind) == ("waiting", "rate_limit")
    assert "models.main.api_key in publisher.yaml" in run.fault.message
    Agents(spare)
    retry_all_now(harness.services)
    harness.work()
    assert harness.store.runs.get(run.id).status == "done"


def test_spending_is_counted_by_article_and_by_the_local_day(harness, spare):
    configure(harness, spare, PRICES)
    zone, spending = harness.services.zone, harness.store.spending
    day = harness.services.today + timedelta(days=1)
    harness.clock_offset = datetime.combine(day, time(0, 1), zone) - harness.clock()
    run = harness.run()
    whole, article = spending.of_run(run.id), spending.of_article(harness.articles(run)[0].id)
    assert article.calls == whole.calls - len(harness.agents.chats("topic")) > 0
    assert article.cost == pytest.approx(article.tokens / 10_000)
    assert spending.of_day(day, zone) == whole
    assert spending.of_day(day - timedelta(days=1), zone).calls == 0


@pytest.mark.parametrize("cap", [{"tokens": 10}, {"usd": 0.001}])
def test_the_cap_parks_a_run_until_local_midnight(harness, spare, cap):
    configure(harness, spare, PRICES, daily_cap=cap)
    run = harness.run()
    assert (run.status, len(harness.model.chats)) == ("waiting", 1)
    assert run.wake_at.astimezone(harness.services.zone).time() == time()
    harness.clock_offset += run.wake_at - harness.clock()
    harness.work()
    assert len(harness.model.chats) == 2


def test_a_money_cap_refuses_a_model_with_no_price_before_any_call(harness, spare):
    configure(harness, spare, daily_cap={"usd": 5})
    run = harness.run()
    assert (run.status, harness.model.chats) == ("failed", [])
    assert "models.main.prices" in run.fault.message


def test_resume_goes_past_the_cap_only_once_it_is_raised(harness, spare):
    configure(harness, spare, daily_cap={"tokens": 10})
    home = harness.home
    parked = home.json("run")
    assert parked["status"] == "waiting" and "daily cap of 10 tokens" in parked["reason"]
    assert home.json("resume")["runs"][0]["status"] == "waiting"
    assert len(harness.model.chats) == 1
    assert "Daily cap: 10 tokens (reached)." in home.run("runs", "list").out
    configure(harness, spare, daily_cap={"tokens": "1m"})
    assert home.json("resume")["runs"][0]["status"] == "done"
    shown = home.json("runs", "show", 1)
    assert shown["today"]["tokens"] == shown["tokens"] > shown["articles"][0]["tokens"] > 0


def test_the_note_of_a_fallback_is_chinese_down_to_the_stored_failure(harness, spare):
    configure(harness, spare)
    harness.model.respond = lambda _: BROKE
    harness.run()
    harness.reopen()
    entries = harness.store.runs.entries(harness.run().id)
    notes = " ".join(translate(each.data, "zh") for each in entries if each.kind == "note")
    assert "已从 stand-in 改用备用模型 spare-model。stand-in 因故障暂停使用：模型服务" in notes
    assert "账户余额不足（Insufficient Balance）" in notes
