"""The engine, on a journal in memory and a clock that tests move."""

from datetime import UTC, datetime, timedelta
from threading import Event

import pytest

from publisher.domain.errors import PermanentError, TransientError, UnknownOutcome
from publisher.domain.journal import Interrupted, Journal
from publisher.engine.advance import advance_graph
from publisher.engine.graph import Step, Wait

HOUR = timedelta(hours=1)


class Clock:
    now = datetime(2027, 3, 1, tzinfo=UTC)

    def __call__(self):
        return self.now


@pytest.fixture
def journal():
    return Journal(clock=Clock())


def line(first, second=lambda task: task.item, items=("a", "b", "c")):
    return [
        Step("list", lambda _: items),
        Step("first", first, for_each="list"),
        Step("second", second, for_each="first"),
    ]


def raising(error, only="b"):
    def act(task):
        if task.item == only:
            act.calls += 1
            assert act.calls < 20, "it never waits"
            raise error
        return task.item

    act.calls = 0
    return act


def test_an_item_moves_on_while_another_is_still_at_work(journal):
    through = Event()

    def slow_for_a(task):
        assert task.item != "a" or through.wait(20)
        return task.item

    outcome = advance_graph(line(slow_for_a, lambda task: through.set() or task.item), journal)
    assert (outcome.status, outcome.outputs["second"]) == ("done", ["a", "b", "c"])


@pytest.mark.parametrize("error", [PermanentError("No."), UnknownOutcome("?"), KeyError("bug")])
def test_one_failed_item_does_not_stop_the_rest_and_is_not_tried_again(journal, error):
    steps = line(act := raising(error))
    outcome = advance_graph(steps, journal)
    assert (outcome.status, outcome.outputs["second"]) == ("partial", ["a", "c"])
    assert list(outcome.faults) == ["first/2"]
    assert advance_graph(steps, journal) == outcome and act.calls == 1


def test_a_run_with_no_result_has_failed_but_one_with_no_items_is_done(journal):
    assert (
        advance_graph(line(raising(PermanentError("No.")), items=["b"]), journal).status == "failed"
    )
    assert advance_graph(line(lambda task: task.item, items=[]), Journal()).status == "done"


def test_a_run_is_partial_if_its_last_step_did_its_work_and_gave_nothing():
    sent = line(raising(PermanentError("No.")), lambda _: None)
    counted = [*sent[:2], Step("count", lambda _: 0, needs=("first",))]
    assert (
        advance_graph(sent, Journal()).status
        == advance_graph(counted, Journal()).status
        == "partial"
    )
    never_reached = line(raising(PermanentError("No.")), items=["b", None])
    assert advance_graph(never_reached, Journal()).status == "failed"


def test_a_step_waits_for_all_that_it_needs_and_is_skipped_if_that_fails(journal):
    join = Step("join", lambda task: "".join(task.inputs["second"]), needs=("second",))
    steps = [*line(lambda task: None if task.item == "b" else task.item), join]
    assert advance_graph(steps, journal).outputs["join"] == "ac"
    steps[0] = Step("list", raising(PermanentError("No."), only=None))
    outcome = advance_graph(steps, Journal())
    assert (outcome.status, outcome.outputs, list(outcome.faults)) == ("failed", {}, ["list"])


@pytest.mark.parametrize(("keys", "names"), [("79", "79"), ("77", "12")])
def test_items_are_named_by_their_keys_when_those_are_distinct(journal, keys, names):
    steps = line(lambda task: task.journal.path, items=[{"key": key} for key in keys])
    assert advance_graph(steps, journal).outputs["second"] == [f"first/{name}" for name in names]


def test_a_transient_failure_backs_off_and_at_last_fails(journal):
    steps, pauses = line(act := raising(TransientError("Busy."))), []
    while (outcome := advance_graph(steps, journal)).status == "waiting":
        assert journal.read("second/3").kind == "done"
        assert advance_graph(steps, journal) == outcome
        pauses.append((outcome.wake_at - journal.clock()).total_seconds())
        journal.clock.now = outcome.wake_at
    assert (pauses, act.calls, outcome.status) == ([5, 60, 300, 1800], 5, "partial")


@pytest.mark.parametrize(("asked", "hours"), [(3600, 1), (10**12, 6)])
def test_retry_after_is_obeyed_within_reason(journal, asked, hours):
    outcome = advance_graph(line(raising(TransientError("Busy.", retry_after=asked))), journal)
    assert outcome.wake_at == journal.clock() + hours * HOUR


@pytest.mark.parametrize("clock_moves", [HOUR, -HOUR])
def test_hurrying_skips_a_wait_once(journal, clock_moves):
    until = journal.clock() + 9 * HOUR
    steps = line(act := raising(Wait(until, "For a person.")))
    advance_graph(steps, journal)
    skip_backoff_before = journal.clock()
    journal.clock.now += clock_moves
    outcome = advance_graph(steps, journal, skip_backoff_before)
    assert (outcome.status, outcome.wake_at, act.calls) == ("waiting", until, 2)


def test_a_stop_records_the_call_in_flight_and_resuming_repeats_nothing(journal):
    bought = []

    def buy(name):
        bought.append(name)
        journal.stopping.set()
        return name

    def two_calls(task):
        return [task.journal.once(name, "turn", str, lambda n=name: buy(n)) for name in "xy"]

    steps = line(two_calls, items=["a"])
    for expected in (["x"], ["x", "y"]):
        with pytest.raises(Interrupted):
            advance_graph(steps, journal)
        assert bought == expected and journal.read("second/1") is None
        journal.stopping.clear()
    assert advance_graph(steps, journal).outputs["second"] == [bought] == [["x", "y"]]


@pytest.mark.parametrize(("kind", "status"), [("turn", "done"), ("note", "failed")])
def test_set_backs_add_up_only_while_a_task_gets_nowhere(journal, kind, status):
    def stumbles_after_each_turn(task):
        for turn in map(str, range(9)):
            if not task.journal.read(turn):
                task.journal.write(turn, kind, "")
                raise TransientError("Busy.")
        return "written"

    steps = [Step("write", stumbles_after_each_turn)]
    while (outcome := advance_graph(steps, journal)).status == "waiting":
        journal.clock.now = outcome.wake_at
    assert outcome.status == status
