"""A short version of `benchmarks.delivery_faults`."""

from benchmarks.fault_run.run import Size, fault_run


def test_a_short_fault_run_breaks_no_promise(wordpress, tmp_path):
    size = Size(faults=1000, articles=3, most_requests=200, longest_pause=1)

    outcome = fault_run(wordpress, tmp_path, 1, size)

    assert outcome.broken() == []
    assert outcome.kills and sum(faults.total() for faults in outcome.faults.values()) >= 10
    assert any(each.holding("live") for each in outcome.evidence)
    # Too few for a share to mean much: a single one is 8%.
    assert len(outcome.asking) <= 2, outcome.asking
