"""A short version of `benchmarks.delivery_faults`."""

from benchmarks.fault_run.proxy import CACHED, FAULTS, LATE
from benchmarks.fault_run.report import print_outcome
from benchmarks.fault_run.run import Size, fault_run


def test_a_short_fault_run_breaks_no_promise(wordpress, tmp_path):
    faults = [each for each in FAULTS if each not in (*LATE, CACHED) and "silent" not in each]
    size = Size(articles=3, most_requests=100, longest_pause=3, speed=3, faults=faults)

    outcome = fault_run(wordpress, tmp_path, 1, size)

    print_outcome(outcome)
    assert outcome.violations() == []
    assert outcome.kills and sum(bool(each.fault) for each in outcome.exchanges) >= 10
    assert any(each.outings for each in outcome.evidence)
    # Too few for a share to mean much: a single one is 8%.
    assert len(outcome.asking) <= 2
