"""A short version of `benchmarks.delivery_faults`."""

from benchmarks.fault_run.report import list_late_writes, print_outcome
from benchmarks.fault_run.run import FaultRunSettings, run_with_faults


def test_a_short_fault_run_breaks_no_promise(wordpress, tmp_path):
    settings = FaultRunSettings(articles=3, max_requests=100, max_pause=10, speed=20)

    outcome = run_with_faults(wordpress, tmp_path, 6, settings)

    print_outcome(outcome)
    assert outcome.violations() == []
    assert outcome.kills and sum(bool(each.fault) for each in outcome.exchanges) >= 10
    assert outcome.cached and any(map(list_late_writes, outcome.evidence))
    assert any(each.copies_in("live") for each in outcome.evidence)
    # Too few for a share to mean much: a single one is 8%.
    assert len(outcome.needing_a_person) <= 2
