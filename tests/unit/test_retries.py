from datetime import timedelta

from publisher.domain.retries import RetryPolicy

POLICY = RetryPolicy((5, 60), max_retry_after=600)


def test_the_waits_grow_and_the_last_repeats():
    assert [POLICY.delay(retries).total_seconds() for retries in range(4)] == [5, 60, 60, 60]
    assert [POLICY.is_exhausted(retries) for retries in range(4)] == [False, False, True, True]


def test_a_server_can_lengthen_a_wait_but_only_so_far():
    waits = [POLICY.delay(1, retry_after) for retry_after in (1, 90, 10**12)]
    assert waits == [timedelta(seconds=seconds) for seconds in (60, 90, 600)]
