"""One run for each slot, whatever happens to the daemon or the clock."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from threading import Barrier, Event, Thread

import pytest
from pydantic import ValidationError

from publisher.actions.runs import start_run
from publisher.jobs import daemon, schedule
from publisher.jobs.executor import create_executor
from publisher.jobs.schedule import queue_due_run
from publisher.jobs.settings_watch import SettingsWatch
from tests.support.home import wait_for


@pytest.fixture(autouse=True)
def at_eight(home):
    home.settings()
    home.workflow(schedule="0 8 * * *")


def restart_at(home, time, barrier=None):
    """The slot that a daemon started at this time in Shanghai queues, if any."""
    services = home.services(lambda: datetime.fromisoformat(f"2027-03-{time}+08:00"))
    workflow = services.home.workflow()
    if barrier:
        barrier.wait(30)
    run = queue_due_run(services, workflow)
    return run and f"{run.slot.astimezone(services.zone):%dT%H:%M}"


def restarts(home, *times):
    return [restart_at(home, time) for time in times]


def test_nothing_is_owed_at_first_and_a_slot_runs_once_across_restarts(home):
    queued = restarts(home, "01T09:00", "02T07:59", "02T08:00", "02T08:00", "02T20:00")
    assert queued == [None, None, "02T08:00", None, None]


def test_only_the_latest_missed_slot_is_caught_up(home):
    assert restarts(home, "01T07:00", "09T07:00", "09T07:01") == [None, "08T08:00", None]


def test_a_clock_set_back_repeats_no_slot(home):
    queued = restarts(home, "01T07:00", "02T08:01", "01T07:00", "01T08:00", "02T08:00", "03T08:00")
    assert queued == [None, "02T08:00", None, None, None, "03T08:00"]


def test_a_clock_that_was_far_ahead_does_not_silence_the_schedule(home):
    queued = restarts(home, "01T07:00", "20T09:00", "01T07:30", "01T08:00", "02T08:00")
    assert queued == [None, "20T08:00", None, "01T08:00", "02T08:00"]
    assert restarts(home, "20T08:00", "21T08:00") == [None, "21T08:00"]


def test_a_clock_that_was_far_behind_repeats_no_slot(home):
    queued = restarts(home, "20T07:00", "20T08:00", "01T00:00", "20T09:00", "21T08:00")
    assert queued == [None, "20T08:00", None, None, "21T08:00"]


def test_sweeps_go_on_and_the_daemon_stays_healthy_when_the_clock_is_set_back(home, monkeypatch):
    class SystemTime(datetime):
        behind = timedelta()

        @classmethod
        def now(cls, zone):
            return datetime.now(zone) - cls.behind

    monkeypatch.setattr("apscheduler.schedulers.base.datetime", SystemTime)
    monkeypatch.setattr(schedule, "SWEEP_SECONDS", 0.5)
    monkeypatch.setattr(daemon, "POLL_SECONDS", 0.02)
    sweeps, stop = [], Event()
    monkeypatch.setattr(schedule, "queue_due_run", lambda services, _: sweeps.append(services))
    services = home.services(lambda: SystemTime.now(UTC))
    running = daemon.Daemon(SettingsWatch(services, lambda: services.home))
    (thread := Thread(target=running.serve, args=[stop])).start()
    try:
        wait_for(lambda: not running.health_problems())
        SystemTime.behind, before = timedelta(hours=1), len(sweeps)
        wait_for(lambda: len(sweeps) > before + 1 and not running.health_problems(), 20)
    finally:
        stop.set()
        thread.join()


def test_the_repeated_hour_in_autumn_gets_one_run(home):
    home.settings(timezone="America/New_York")
    home.workflow(schedule="30 1 * * *")
    for time in ("00:00-04:00", "01:30-04:00", "01:10-05:00", "01:30-05:00", "03:00-05:00"):
        services = home.services(lambda t=time: datetime.fromisoformat(f"2027-11-07T{t}"))
        queue_due_run(services, services.home.workflow())
    [run] = services.store.runs.unfinished()
    assert run.slot == datetime.fromisoformat("2027-11-07T01:30-04:00")


def test_daemons_that_wake_together_queue_one_run(home):
    restart_at(home, "01T07:00")
    barrier = Barrier(4)
    with ThreadPoolExecutor(4) as pool:
        queued = pool.map(lambda _: restart_at(home, "01T08:00", barrier), range(4))
    assert list(filter(None, queued)) == ["01T08:00"]


def test_a_changed_or_paused_schedule_owes_nothing_for_the_past(home):
    restart_at(home, "01T05:00")
    home.workflow(schedule="0 6 * * *")
    assert restart_at(home, "01T07:00") is None
    home.workflow()
    assert restart_at(home, "02T07:00") is None
    home.workflow(schedule="0 6 * * *")
    assert restarts(home, "05T07:00", "06T06:00") == [None, "06T06:00"]


@pytest.mark.both_databases
def test_a_run_that_cannot_start_does_not_hold_up_the_next(harness):
    harness.without_model()
    harness.store.runs.add("daily", {"damaged": True})
    sound = start_run(harness.services, None)
    with create_executor(lambda: harness.services) as executor:
        with pytest.raises(ValidationError):
            wait_for(executor.dispatch)
        wait_for(lambda: executor.dispatch() or harness.store.runs.get(sound.id).finished_at, 20)
    assert harness.store.runs.get(sound.id).status == "done"


def test_the_command_lists_every_workflow_in_order_in_the_homes_zone(home):
    home.workflow("weekly", schedule="30 7 * * 0")
    assert home.json("schedule", "--from", "2027-03-06 07:00", "--count", 3)["times"] == [
        {"workflow": "daily", "at": "2027-03-06T08:00:00+08:00"},
        {"workflow": "weekly", "at": "2027-03-07T07:30:00+08:00"},
        {"workflow": "daily", "at": "2027-03-07T08:00:00+08:00"},
    ]
    assert not (home.path / "data").exists()


def test_the_command_refuses_a_time_at_the_end_of_the_calendar(home):
    assert "Write it as" in home.run("schedule", "--from", "9999-12-31", code=2).err


@pytest.mark.parametrize(
    ("file", "text", "shared", "own"),
    [
        ("style-guide.en.md", "{}", {}, {}),
        ("workflows/daily/style-guide.en.md", "{}", {}, {}),
        ("glossary.yaml", "- en: {}", {}, {}),
        ("our/terms.yaml", "- en: {}", {"glossary": "our/terms.yaml"}, {}),
        ("our/terms.yaml", "- en: {}", {}, {"glossary": "our/terms.yaml"}),
        ("our/best.md", "{}", {"voice_samples": ["our/best.md"]}, {}),
        ("our/best.md", "{}", {}, {"voice_samples": ["our/best.md"]}),
    ],
)
def test_a_scheduled_run_gets_the_voice_as_it_was_last_edited(home, file, text, shared, own):
    home.write(file, text.format("Before"))
    home.settings(**shared)
    home.workflow(schedule="0 8 * * *", **own)
    now = datetime.fromisoformat("2027-03-01T07:00+08:00")
    services = home.services(lambda: now)
    watch = SettingsWatch(services, services.home.reload)
    assert queue_due_run(watch.services(), *watch.workflows()) is None

    home.write(file, text.format("Afterwards"))
    now += timedelta(hours=1)
    run = queue_due_run(watch.services(), *watch.workflows())

    assert "Afterwards" in str(services.store.runs.snapshot(run.id))
