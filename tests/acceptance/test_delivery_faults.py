"""A short version of `benchmarks.delivery_faults`."""

from benchmarks.fault_run.report import late_landings, print_outcome
from benchmarks.fault_run.run import Size, fault_run


def test_a_short_fault_run_breaks_no_promise(wordpress, tmp_path):
    size = Size(articles=3, most_requests=100, longest_pause=10, speed=20)

    outcome = fault_run(wordpress, tmp_path, 6, size)

    print_outcome(outcome)
    assert outcome.violations() == []
    assert outcome.kills and sum(bool(each.fault) for each in outcome.exchanges) >= 10
    assert outcome.cached and any(map(late_landings, outcome.evidence))
    assert any(each.holding("live") for each in outcome.evidence)
    # Too few for a share to mean much: a single one is 8%.
    assert len(outcome.asking) <= 2
