"""Which news reaches a chat group, in what words, and that it comes once."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from threading import Event

import pytest

from publisher.actions.doctor import run_diagnostics
from publisher.actions.notifications import CLAIM_DURATION
from publisher.domain.errors import Fault, SettingsError
from publisher.domain.states import DeliveryStatus
from publisher.i18n import translate
from publisher.notify.channel import Channel, Notification, NotificationLine
from tests.support.chat import DESK, TOKEN, ChatGroup
from tests.support.home import wait_for
from tests.support.web import Reply


@pytest.fixture
def group(harness):
    harness.configure(topics=2)
    return ChatGroup(harness)


@pytest.mark.both_databases
def test_a_runs_drafts_are_announced_once_with_a_link_to_each(harness, group):
    group.join()
    articles = harness.articles(harness.run())

    [message] = group.news()

    assert message.startswith("publisher · daily: 2 drafts to review\n")
    for each in articles:
        assert f"{each.title} (no doubts)\n{DESK}/articles/{each.id}\n" in message
    assert group.news() == []


def test_history_and_dry_runs_are_not_announced(harness, group):
    harness.run()
    group.join()
    harness.run(dry_run=True)

    assert group.news() == []


def test_topics_to_confirm_link_to_their_page_in_the_workflows_language(harness, group):
    steps = ["collect", {"name": "pick", "confirm": True}, {"name": "write", "for_each": "pick"}]
    steps.append({"name": "deliver", "for_each": "write"})
    harness.configure(language="zh", steps=steps)
    group.join()
    run = harness.run()

    [message] = group.news()

    assert "等你确认\n1. " in message
    assert message.endswith(f"{DESK}/runs/{run.id}/confirm")


def test_a_fault_alerts_once_until_a_run_has_gone_well(harness, group):
    harness.configure(language="zh")
    harness.without_model()
    group.join()
    gone = harness.site.url + "/gone.xml"
    failed = harness.run(gone)

    [message] = group.news()
    assert "所有信源都读取失败。" in message
    assert message.endswith(f"{DESK}/runs/{failed.id}")
    harness.run(gone)
    assert group.news() == []

    harness.run()
    harness.run(gone)
    assert ["运行失败" in each for each in group.news()] == [False, True]


@pytest.mark.parametrize(("kind", "messages"), [("exported", 1), ("both_changed", 2)])
def test_held_deliveries_with_one_cause_share_a_message(harness, group, kind, messages):
    articles = harness.articles(harness.run())
    group.join()
    for article in articles:
        with harness.store.deliveries.claim(harness.deliveries(article.id)["files"].id) as claim:
            claim.save(replace(claim.read(), status=DeliveryStatus.HELD, fault=Fault(kind, "Why.")))

    received = group.news()

    assert len(received) == messages
    assert re.findall(r"/articles/(\d+)", "".join(received)) == [str(each.id) for each in articles]
    assert group.news() == []


def test_the_cap_is_announced_once(harness, group):
    group.join(daily_cap={"tokens": 1})
    harness.run()

    [message] = group.news()

    assert "The daily cap of 1 tokens is reached" in message
    assert group.news() == []


def test_a_dead_webhook_is_retried_with_back_off_and_stops_no_other(harness, group):
    other = ChatGroup(harness, "/other")
    other.answer = lambda: Reply("down", 503)
    group.join(notify=[other.url, group.url])
    harness.run()

    assert len(group.news()) == 1
    assert "address 1 was not sent" in group.failures[0]
    assert "503" in group.failures[0]
    tried = []
    for _ in range(7):
        harness.clock_offset += timedelta(seconds=61)
        tried.append(len(group.send()))
    assert tried == [1, 0, 0, 0, 0, 1, 0]
    told = [
        f.message
        for e in run_diagnostics(harness.services)
        if e.kind == "notify"
        for f in e.findings
    ]
    assert sum("The last message was not sent" in each for each in told) == 1

    other.answer = lambda: "ok"
    harness.clock_offset += timedelta(minutes=15)
    assert group.news() == []
    assert other.received == group.received


def test_a_second_sender_leaves_a_message_in_flight_alone(harness, group):
    group.join()
    harness.run()
    arrived, go_on = Event(), Event()
    group.answer = lambda: arrived.set() or (go_on.wait(20) and "ok")

    with ThreadPoolExecutor() as pool:
        first = pool.submit(group.send)
        assert arrived.wait(20)
        assert group.send() == []
        go_on.set()

    assert first.result() == []
    assert len(group.received) == 1


def test_a_message_whose_sender_died_is_sent_by_the_next(harness, group):
    group.join()
    key = f"drafts/{harness.run().id}/2"
    harness.store.messages.claim(Channel(1, group.url).key, key, harness.clock() + CLAIM_DURATION)

    assert group.news() == []
    harness.clock_offset += CLAIM_DURATION
    assert len(group.news()) == 1


def test_foreign_text_is_disarmed_and_a_long_message_keeps_its_closing_link():
    title = '<at user_id="all">x</at> @all [a](b)\n<!channel>' + "长" * 80
    message = Notification(
        "@all",
        (NotificationLine(title, f"{DESK}/articles/1"),) * 20,
        NotificationLine("Desk", DESK),
    )
    text = f"{message.heading}\r\n{message.body}"

    assert not set("<>@[]") & set(text)
    assert len(text.encode()) <= 2048
    assert text.endswith(f"/articles/1\n\n…\n\nDesk\n{DESK}")


def test_addresses_may_share_a_line_and_a_wrong_one_is_not_shown(home):
    mail = "mailto://me:pw@example.com?to=a@example.com,b@example.com"
    home.settings(notify=f" {mail}， wecombot://{TOKEN}\n")
    urls = [each.get_secret_value() for each in home.services().home.settings.notify]
    assert urls == [mail, f"wecombot://{TOKEN}"]

    home.settings(notify="a-key-alone")
    with pytest.raises(SettingsError, match="whole webhook address") as raised:
        home.services()
    assert "a-key-alone" not in str(raised.value)


def test_doctor_sends_only_when_asked_and_shows_no_address(harness, group):
    group.join(notify=[group.url, f"nosuch://{TOKEN}"])

    checked = [each for each in run_diagnostics(harness.services) if each.kind == "notify"]
    assert [each.failed for each in checked] == [False, True]
    assert group.received == []
    result = harness.home.run("doctor", "--notify", code=1)

    assert ["A test message" in each for each in group.received] == [True]
    assert "address 2 is not one that apprise can use" in result.out
    assert TOKEN not in result.out + result.err


def test_run_sends_with_no_daemon_and_the_daemon_sends_only_what_is_new(harness, group):
    home, harness.clock_offset = harness.home, timedelta()
    home.settings(notify=group.url)
    home.run("run")
    assert ["2 drafts to review" in each for each in group.received] == [True]

    harness.run()
    with home.daemon():
        wait_for(lambda: len(group.received) > 1)

    assert [re.findall(r"(?m)^(\d+): ", each) for each in group.received] == [
        ["1", "2"],
        ["3", "4"],
    ]
    assert not any(TOKEN.encode() in file.read_bytes() for file in home.path.glob("data/*.db*"))


@pytest.mark.both_databases
def test_a_channels_last_error_is_stored_so_that_doctor_can_say_it_in_chinese(harness, group):
    group.join()
    group.answer = lambda: Reply(status=503)
    harness.run()
    assert group.news() == []

    [channel] = [each for each in run_diagnostics(harness.services) if each.kind == "notify"]

    found = translate(channel.findings[1].message, "zh")
    assert found.startswith("上一条消息没有发出。JSON 没有接收这条消息。")
