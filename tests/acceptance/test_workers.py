"""Real worker processes that share one PostgreSQL database."""

import json
import os
import signal
from collections import Counter
from contextlib import closing, contextmanager
from datetime import timedelta
from http.client import HTTPConnection
from threading import Event

import pytest

from publisher.actions.runs import start_run
from publisher.domain.time import system_clock
from tests.support.home import wait_for

pytestmark = pytest.mark.on_postgres

ARTICLE = "# Ferries\n\nThe harbour's ferries now fly on foils.\n"


class Gate:
    """Keeps the first caller waiting until it is opened."""

    def __init__(self):
        self.reached, self.opened = Event(), Event()

    def __call__(self):
        if not self.reached.is_set():
            self.reached.set()
            self.opened.wait(60)


def gate_before_the_writer(agents):
    gate, write = Gate(), agents.writer
    agents.writer = lambda chat: gate() or write(chat)
    return gate


def finished(harness, run_id):
    wait_for(lambda: harness.store.runs.get(run_id).finished_at)
    return harness.store.runs.get(run_id)


@pytest.fixture
def frozen(postgres_cluster, database_url):
    """Stops the only worker, and spares the test the wait for its heartbeat to grow old."""

    @contextmanager
    def freeze(worker):
        os.kill(worker.pid, signal.SIGSTOP)
        aged = "UPDATE procrastinate_workers SET last_heartbeat = now() - interval '1 minute'"
        postgres_cluster.sql(aged, database_url)
        yield
        os.kill(worker.pid, signal.SIGCONT)
        wait_for(lambda: "worker.lost_work" in worker.log())

    return freeze


def test_a_slot_is_fired_once_and_each_worker_takes_eight_runs(harness):
    home, slot, may_answer = harness.home, system_clock() - timedelta(hours=1), Event()
    local = slot.astimezone(harness.services.zone)
    cron, runs = f"{local.minute} {local.hour} * * *", harness.store.runs
    harness.clock_offset = -timedelta(days=5)
    for name in (f"account-{number}" for number in range(18)):
        home.workflow(name, schedule=cron, steps=[{"name": "greet", "prompt": "Say hello."}])
        runs.scheduled_since(name, f"{cron} Asia/Shanghai")
    harness.model.respond = lambda _: may_answer.wait(60) and "Hello."

    with home.worker("one") as one, home.daemon():
        wait_for(lambda: len(harness.model.chats) >= 16)
        assert Counter(run.status for run in runs.unfinished()) == {"running": 16, "queued": 2}
        assert one.log().count("run.running") == home.log.read_text().count("run.running") == 8
        may_answer.set()
        wait_for(lambda: not runs.unfinished())

    assert [(run.status, run.epoch) for run in runs.latest(None, 99)] == [("done", 1)] * 18


def test_a_killed_workers_run_is_taken_over_before_its_workflows_next_run(harness):
    harness.configure(topics=1)
    home, gate = harness.home, gate_before_the_writer(harness.agents)
    first, second = (start_run(harness.services, None).id for _ in range(2))
    with home.worker("one") as one:
        assert gate.reached.wait(60)
        with home.worker("two"):
            assert harness.store.runs.get(second).status == "queued"
            one.kill()
            runs = [finished(harness, run) for run in (first, second)]
    gate.opened.set()

    assert [(run.status, run.epoch) for run in runs] == [("done", 2), ("done", 1)]
    assert runs[0].finished_at < runs[1].finished_at
    assert [len(harness.agents.chats(role)) for role in ("topic", "writer")] == [4, 3]
    assert len(home.markdown_files) == 2


def test_a_frozen_worker_that_wakes_changes_nothing_and_works_on(harness, frozen):
    harness.configure(topics=1)
    home, store, gate = harness.home, harness.store, gate_before_the_writer(harness.agents)
    run_id = start_run(harness.services, None).id

    def record():
        [article] = store.articles.of_run(run_id)
        own = article, store.articles.revisions(article.id), store.articles.history(article.id)
        return store.runs.get(run_id), store.runs.entries(run_id), own, len(harness.model.chats)

    with home.worker("one") as one:
        assert gate.reached.wait(60)
        with frozen(one), home.worker("two"):
            assert finished(harness, run_id).status == "done"
            before = record()
            gate.opened.set()
        assert record() == before
        assert store.spending.of_run(run_id).calls == len(harness.model.chats)
        assert finished(harness, start_run(harness.services, None).id).status == "done"


def test_a_worker_frozen_just_before_it_posts_never_sends_the_post(harness, wechat, frozen):
    harness.configure({"mp": wechat.settings()})
    home, gate = harness.home, Gate()
    wechat.fail("material/add_material", gate, after=True)  # the last call before draft/add
    with (
        home.worker("one") as one,
        home.launch("drafts", "add", home.write("a.md", ARTICLE)) as add,
    ):
        assert gate.reached.wait(60)
        add.kill()
        with frozen(one), home.worker("two"):
            wait_for(lambda: harness.deliveries(1)["mp"].status == "draft")
            gate.opened.set()

    assert len(wechat.calls("draft/add")) == len(wechat.drafts) == 1
    assert len(wechat.calls("stable_token")) == 1


def test_sigterm_drains_and_another_worker_buys_nothing_again(harness):
    harness.configure(topics=1)
    home, gate = harness.home, gate_before_the_writer(harness.agents)
    run_id = start_run(harness.services, None).id
    with home.worker("one") as one:
        assert gate.reached.wait(60)
        with home.worker("two"):
            one.terminate()
            wait_for(lambda: "daemon.draining" in one.log())
            gate.opened.set()
            assert one.wait(60) == 0
            assert finished(harness, run_id).status == "done"
    assert [len(harness.agents.chats(role)) for role in ("writer", "publisher")] == [1, 1]


def test_a_draining_worker_keeps_its_heartbeat_for_a_slow_call(
    harness, postgres_cluster, database_url
):
    harness.configure(topics=1)
    gate, _ = gate_before_the_writer(harness.agents), start_run(harness.services, None)
    with harness.home.worker("one") as one:
        assert gate.reached.wait(60)
        one.terminate()
        workers = "SELECT last_heartbeat FROM procrastinate_workers"
        # The idle worker for deliveries has left, so procrastinate has stopped its own heartbeats.
        wait_for(lambda: len(postgres_cluster.sql(workers, database_url)) == 1)
        before = postgres_cluster.sql(workers, database_url)
        wait_for(lambda: postgres_cluster.sql(workers, database_url) > before)
        gate.opened.set()
        assert one.wait(60) == 0


def test_a_worker_that_loses_the_database_carries_its_run_on(
    harness, postgres_cluster, database_url
):
    harness.configure(topics=1)
    gate, run_id = gate_before_the_writer(harness.agents), start_run(harness.services, None).id
    with harness.home.worker("one") as one:
        assert gate.reached.wait(60)
        postgres_cluster.sql(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid != pg_backend_pid()",
            database_url,
        )
        wait_for(lambda: one.log().count("worker.joined") == 2)
        gate.opened.set()
        assert finished(harness, run_id).status == "done"
    assert len(harness.home.markdown_files) == 1


def test_the_daily_cap_counts_what_another_worker_spent(harness):
    home = harness.home
    home.workflow(steps=[{"name": "greet", "prompt": "Say hello."}])
    home.settings(daily_cap={"tokens": 1})
    harness.model.respond = lambda _: "Hello."
    with home.worker("one"):
        assert home.json("run")["status"] == "done"
    with home.worker("two"):
        assert home.json("run")["status"] == "waiting"
    assert len(harness.model.chats) == 1


def test_commands_hand_their_work_to_a_worker_and_do_it_themselves_without_one(harness):
    harness.configure(topics=2)
    home = harness.home
    with home.worker("one") as one:
        result = home.run("run", "--json")
        first, second = (article["id"] for article in result.json["articles"])
        home.run("drafts", "approve", first)
        assert "Following it" in result.err and "run.done" in one.log()
        assert "delivery.live" in one.log()

    home.run("drafts", "approve", second)

    assert harness.deliveries(int(second))["files"].status == "live"
    assert {each.name for each in home.path.glob("data/*")} <= {"backups"}


def test_a_worker_given_a_port_serves_only_its_health(harness, postgres_cluster, database_url):
    with harness.home.worker("one", "--port", 0) as worker:
        [listening] = (line for line in worker.log().splitlines() if "worker.listening" in line)
        where = json.loads(listening)

        def get(path):
            with closing(HTTPConnection(where["host"], where["port"], timeout=20)) as connection:
                connection.request("GET", path)
                reply = connection.getresponse()
                return reply.status, reply.read()

        assert where["host"] == "127.0.0.1"
        assert [get(path)[0] for path in ("/healthz", "/metrics", "/login")] == [200, 404, 404]
        postgres_cluster.sql("ALTER TABLE runs RENAME TO gone", database_url)
        wait_for(lambda: get("/healthz")[0] == 503)
        assert json.loads(get("/healthz")[1])["problems"] == ["the database is failing"]
        worker.terminate()
        assert worker.wait(60) == 0
