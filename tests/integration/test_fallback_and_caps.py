"""Whole runs on two models: tiers, fallback, the breaker, the ledger and the daily cap."""

from datetime import datetime, time, timedelta

import pytest

from publisher.actions.runs import retry_all_now
from publisher.domain.sources import FIRST_REST, TRIPS_AFTER
from publisher.i18n import translate
from tests.support.agents import Agents, role_of
from tests.support.model import ModelStandIn, Says, refusal

BROKE = refusal(402, "Insufficient Balance")
PRICES = {"prices": {"input": 100, "output": 100}}


@pytest.fixture
def spare(newsroom):
    with ModelStandIn() as started:
        started.model, started.provider = "spare-model", "gemini"
        Agents(started)
        newsroom.configure(topics=1)
        yield started


def configure(newsroom, spare, priced=None, **settings):
    newsroom.home.write(".env", "")
    models = {"main": newsroom.model.settings, "spare": spare.settings}
    models = {name: given | (priced or {}) for name, given in models.items()}
    newsroom.home.settings(models=models, **settings)
    newsroom.reopen()


@pytest.mark.both_databases
def test_the_writer_gets_the_strong_tier_and_the_others_the_fast(newsroom, spare):
    configure(newsroom, spare, tiers={"strong": "main", "fast": "spare"})
    run = newsroom.run()
    assert run.status == "done" and "Fell back" not in newsroom.notes(run)
    assert {role_of(chat) for chat in newsroom.model.chats} == {"writer"}
    assert {role_of(chat) for chat in spare.chats} >= {"topic", "publisher"}


def test_a_conversation_moves_on_midway_and_the_editor_is_told(newsroom, spare):
    configure(newsroom, spare)
    newsroom.model.respond = lambda chat: BROKE if chat["messages"][2:] else newsroom.agents(chat)
    run = newsroom.run()
    assert run.status == "done" and spare.chats[0]["messages"][-1]["role"] == "tool"
    assert "Fell back from stand-in to spare-model." in newsroom.notes(run)
    assert "no credit" in newsroom.notes(run)


def test_a_failing_model_rests_across_restarts_and_then_comes_back(newsroom, spare):
    configure(newsroom, spare)
    newsroom.model.respond = lambda _: BROKE
    newsroom.run()
    newsroom.reopen()
    assert "stand-in is resting" in newsroom.notes(newsroom.run())
    assert len(newsroom.model.chats) == TRIPS_AFTER
    newsroom.model.respond = newsroom.agents
    newsroom.ahead += FIRST_REST
    spare.chats.clear()
    assert (newsroom.run().status, spare.chats) == ("done", [])


def test_failures_of_calls_in_flight_together_do_not_lengthen_the_rest(newsroom):
    breakers = newsroom.store.breakers
    for _ in range(TRIPS_AFTER + 5):
        breakers.record_failure("service", "old key", ValueError("Down"))
    assert breakers.get_if_open("service", "old key").failures == TRIPS_AFTER
    assert breakers.get_if_open("service", "new key") is None


def test_a_content_filter_is_billed_and_falls_back_without_tripping_the_breaker(newsroom, spare):
    configure(newsroom, spare)
    newsroom.model.respond = lambda _: Says(None, "content_filter")
    runs = [newsroom.run(), newsroom.run()]
    assert len(newsroom.model.chats) > TRIPS_AFTER and runs[1].status == "done"
    assert "resting" not in newsroom.notes(runs[1])
    billed = sum(newsroom.store.spending.of_run(run.id).calls for run in runs)
    assert billed == len(newsroom.model.chats) + len(spare.chats)


def test_when_no_model_answers_the_run_waits_if_any_may_recover(newsroom, spare):
    configure(newsroom, spare)
    newsroom.model.api_key = "sk-changed-0123456789"
    spare.respond = lambda _: refusal(429, "Slow down", headers={"Retry-After": 900})
    run = newsroom.run()
    assert (run.status, run.fault.kind) == ("waiting", "rate_limit")
    assert "models.main.api_key in publisher.yaml" in run.fault.message
    Agents(spare)
    retry_all_now(newsroom.services)
    newsroom.work()
    assert newsroom.store.runs.get(run.id).status == "done"


def test_spending_is_counted_by_article_and_by_the_local_day(newsroom, spare):
    configure(newsroom, spare, PRICES)
    zone, spending = newsroom.services.zone, newsroom.store.spending
    day = newsroom.services.today + timedelta(days=1)
    newsroom.ahead = datetime.combine(day, time(0, 1), zone) - newsroom.clock()
    run = newsroom.run()
    whole, article = spending.of_run(run.id), spending.of_article(newsroom.articles(run)[0].id)
    assert article.calls == whole.calls - len(newsroom.agents.chats("topic")) > 0
    assert article.cost == pytest.approx(article.tokens / 10_000)
    assert spending.of_day(day, zone) == whole
    assert spending.of_day(day - timedelta(days=1), zone).calls == 0


@pytest.mark.parametrize("cap", [{"tokens": 10}, {"usd": 0.001}])
def test_the_cap_parks_a_run_until_local_midnight(newsroom, spare, cap):
    configure(newsroom, spare, PRICES, daily_cap=cap)
    run = newsroom.run()
    assert (run.status, len(newsroom.model.chats)) == ("waiting", 1)
    assert run.wake_at.astimezone(newsroom.services.zone).time() == time()
    newsroom.ahead += run.wake_at - newsroom.clock()
    newsroom.work()
    assert len(newsroom.model.chats) == 2


def test_a_money_cap_refuses_a_model_with_no_price_before_any_call(newsroom, spare):
    configure(newsroom, spare, daily_cap={"usd": 5})
    run = newsroom.run()
    assert (run.status, newsroom.model.chats) == ("failed", [])
    assert "models.main.prices" in run.fault.message


def test_resume_goes_past_the_cap_only_once_it_is_raised(newsroom, spare):
    configure(newsroom, spare, daily_cap={"tokens": 10})
    home = newsroom.home
    parked = home.json("run")
    assert parked["status"] == "waiting" and "daily cap of 10 tokens" in parked["reason"]
    assert home.json("resume")["runs"][0]["status"] == "waiting"
    assert len(newsroom.model.chats) == 1
    assert "Daily cap: 10 tokens (reached)." in home.run("runs", "list").out
    configure(newsroom, spare, daily_cap={"tokens": "1m"})
    assert home.json("resume")["runs"][0]["status"] == "done"
    shown = home.json("runs", "show", 1)
    assert shown["today"]["tokens"] == shown["tokens"] > shown["articles"][0]["tokens"] > 0


def test_the_note_of_a_fallback_is_chinese_down_to_the_stored_failure(newsroom, spare):
    configure(newsroom, spare)
    newsroom.model.respond = lambda _: BROKE
    newsroom.run()
    newsroom.reopen()
    entries = newsroom.store.runs.entries(newsroom.run().id)
    notes = " ".join(translate(each.data, "zh") for each in entries if each.kind == "note")
    assert "已从 stand-in 改用备用模型 spare-model。stand-in 因故障暂停使用：模型服务" in notes
    assert "账户余额不足（Insufficient Balance）" in notes
