"""The one retry policy, and the delays that it uses for each kind of work."""

from dataclasses import dataclass
from datetime import timedelta

_MINUTE, _HOUR = 60, 3600


@dataclass(frozen=True)
class RetryPolicy:
    """How long failed work waits before each retry, and when it is given up."""

    seconds: tuple[int, ...]  # before the first retry, the second, and so on
    max_retry_after: int = 24 * _HOUR  # the longest wait that a server may ask for

    def is_exhausted(self, retries: int) -> bool:
        """Tell whether work that has been retried this many times has had its last retry."""
        return retries >= len(self.seconds)

    def delay(self, retries: int = 0, retry_after: float | None = None) -> timedelta:
        """Return the wait before the next retry of work that has been retried `retries` times.

        It is longer if the server asked for `retry_after` seconds. For work that is never given up,
        the last wait repeats.
        """
        ours = self.seconds[min(retries, len(self.seconds) - 1)]
        return timedelta(seconds=max(ours, min(retry_after or 0, self.max_retry_after)))


TASK_RETRIES = RetryPolicy((5, _MINUTE, 5 * _MINUTE, 30 * _MINUTE), max_retry_after=6 * _HOUR)
DELIVERY_RETRIES = RetryPolicy((2, 5, _MINUTE, 5 * _MINUTE, 15 * _MINUTE, 30 * _MINUTE))
# These are never given up.
MESSAGE_RETRIES = RetryPolicy((_MINUTE, 5 * _MINUTE, 15 * _MINUTE, _HOUR, 3 * _HOUR))
SYNC_RETRIES = RetryPolicy((3 * _HOUR,))
CRASHED_JOB_RETRIES = RetryPolicy((30,))
