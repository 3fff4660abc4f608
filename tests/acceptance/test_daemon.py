"""`publisher serve`, as a real process."""

import json
import re
import socket
from datetime import timedelta
from threading import Event
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest
import requests

from publisher.actions.runs import start_run
from publisher.desk.app import make_app
from publisher.desk.context import DaemonAccess
from publisher.domain.time import system_clock
from publisher.jobs.daemon import Daemon
from publisher.jobs.executor import SqliteExecutor
from publisher.jobs.settings_watch import SettingsWatch
from tests.support.home import wait_for

EVERY_SECOND = "* * * * * *"


def logged(home, event):
    """Every whole line must be JSON."""
    records = map(json.loads, home.log.read_text().split("\n")[:-1])
    return [record for record in records if record["event"] == event]


def health(home):
    [listening] = logged(home, "desk.listening")
    address = f"http://127.0.0.1:{listening['port']}/healthz"
    with build_opener(ProxyHandler({})).open(address, timeout=20) as reply:
        return json.load(reply)


def test_it_follows_edits_keeps_the_last_good_settings_and_fires_by_itself(harness):
    home, runs = harness.home, harness.store.runs
    with home.daemon() as daemon:
        assert health(home) == {"status": "ok", "problems": []} and not runs.unfinished()
        harness.configure({"new": {"type": "markdown", "folder": "new"}}, schedule=EVERY_SECOND)
        wait_for(lambda: logged(home, "run.done"), 40)
        assert runs.get(1).slot and len(list(home.path.glob("new/*.md"))) == 3

        home.write("publisher.yaml", "timezone: Asia/Shanghia")
        home.workflow(shedule=EVERY_SECOND)
        wait_for(lambda: logged(home, "workflow.broken"))
        queued = len(logged(home, "run.queued"))
        wait_for(lambda: len(logged(home, "run.queued")) > queued + 1)

        assert "Did you mean Asia/Shanghai" in logged(home, "settings.broken")[-1]["error"]
        assert logged(home, "run.queued")[-1]["workflow"] == "daily"
        assert health(home)["status"] == "ok"
        daemon.terminate()
        assert daemon.wait(60) == 0


@pytest.mark.parametrize(
    ("file", "mistake", "told"),
    [
        ("publisher.yaml", "timezon: UTC", "Did you mean timezone"),
        ("workflows/daily/workflow.yaml", "shedule: 0 8 * * *", "Did you mean schedule"),
    ],
)
def test_a_mistake_at_the_start_is_shown_until_it_is_corrected(home, file, mistake, told):
    home.write(file, mistake)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    browser = requests.Session()
    browser.trust_env = False

    with browser, home.daemon(port, until="standby.listening"):
        page = browser.get(address := f"http://127.0.0.1:{port}/articles/1")
        assert page.status_code == 503 and told in page.text and file in page.text
        assert told not in browser.get(address, headers={"X-Forwarded-For": "192.0.2.1"}).text
        assert browser.get(f"http://127.0.0.1:{port}/healthz").status_code == 503
        home.write(file, "")
        wait_for(lambda: logged(home, "daemon.started"))
        assert health(home)["status"] == "ok"
    [waiting] = logged(home, "daemon.waiting")
    assert told in waiting["error"]


def test_a_daemon_that_waits_for_its_settings_stops_when_asked(home):
    home.write(".env", "no value")
    with home.daemon(until="standby.listening") as daemon:
        daemon.terminate()
        assert daemon.wait(60) == 0


def test_one_workflows_mistake_does_not_keep_the_others_from_starting(harness):
    harness.home.workflow()
    harness.home.workflow("weekly", shedule="0 8 * * 1")
    watch = SettingsWatch(harness.services, lambda: harness.services.home)
    [mistake] = watch.list_errors()
    assert [each.name for each in watch.workflows()] == ["daily"] and "weekly" in mistake


def test_sigterm_during_a_model_call_drains_and_a_restart_buys_nothing_again(harness):
    harness.configure(topics=1)
    home, agents = harness.home, harness.agents
    write, asked, may_answer = agents.writer, Event(), Event()
    agents.writer = lambda chat: asked.set() or (may_answer.wait(60) and write(chat))
    start_run(harness.services, None)
    with home.daemon() as daemon:
        assert asked.wait(60)
        daemon.terminate()
        wait_for(lambda: logged(home, "daemon.draining"))
        may_answer.set()
        assert daemon.wait(60) == 0
    assert logged(home, "run.interrupted") and not agents.chats("publisher")

    with home.daemon():
        wait_for(lambda: logged(home, "run.done"))
    assert [len(agents.chats(role)) for role in ("topic", "writer", "publisher")] == [2, 1, 1]
    assert len(home.markdown_files) == 1


def test_two_daemons_run_a_missed_slot_once(harness):
    home, slot = harness.home, system_clock() - timedelta(hours=1)
    local = slot.astimezone(harness.services.zone)
    harness.configure(topics=1, schedule=(cron := f"{local.minute} {local.hour} * * *"))
    harness.clock_offset = -timedelta(days=5)
    harness.store.runs.scheduled_since("daily", f"{cron} Asia/Shanghai")
    with home.start("serve", "--port", 0) as first:
        try:
            with home.daemon():
                assert any("daemon.started" in line for line in first.stderr)
                wait_for(lambda: any(r.finished_at for r in harness.store.runs.latest(None, 9)))
        finally:
            first.kill()
    [run] = harness.store.runs.latest(None, 9)
    assert (run.status, run.epoch) == ("done", 1)
    assert run.slot == slot.replace(second=0, microsecond=0)


def test_a_second_daemon_says_that_it_stands_by_and_then_that_it_took_over(harness):
    home = harness.home
    with SqliteExecutor(lambda: harness.services) as first:
        first.dispatch()
        with home.daemon():
            [waiting] = wait_for(lambda: logged(home, "daemon.standing_by"))
            assert "takes over" in waiting["reason"] and not logged(home, "daemon.took_over")
            first.__exit__()
            wait_for(lambda: logged(home, "daemon.took_over"))
    assert len(logged(home, "daemon.standing_by")) == 1


def test_health_is_503_with_the_cause_while_the_scheduler_is_not_running(harness):
    daemon = Daemon(SettingsWatch(harness.services, lambda: harness.services.home))
    site = DaemonAccess(lambda: harness.services, list, daemon.health_problems, list)

    reply = make_app(site).test_client().get("/healthz")

    assert reply.status_code == 503
    assert reply.json == {"status": "failing", "problems": ["the scheduler has stopped"]}


def test_commands_beside_it_hand_their_work_over_and_follow(harness):
    harness.configure(topics=1)
    home = harness.home
    with home.daemon():
        ran = home.run("run", "--json")
        assert ran.json["status"] == "done" and "Following it" in ran.err
        assert "pick done" in ran.err and wait_for(lambda: logged(home, "run.done"))
        [article] = ran.json["articles"]
        titled = re.compile(f"write “{article['title']}")
        assert titled.search(ran.err) and titled.search(home.run("runs", "show", 1).out)
        home.run("drafts", "approve", article["id"])
        assert harness.deliveries(int(article["id"]))["files"].status == "live"


def test_a_key_that_the_model_repeats_in_its_refusal_is_not_logged(harness):
    home, key = harness.home, harness.model.api_key
    harness.model.api_key = "another"
    start_run(harness.services, None)
    with home.daemon():
        [failed] = wait_for(lambda: logged(home, "run.failed"))
    assert "LLM_API_KEY" in failed["error"] and key not in home.log.read_text()


def test_a_port_in_use_is_refused_with_the_fix(home, site):
    port = urlsplit(site.url).port
    told = home.run("serve", "--port", port, code=2).err
    assert f"127.0.0.1:{port}" in told and "Choose another --port" in told
