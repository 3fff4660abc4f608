"""A clock that runs fast, for the run and for every process that it starts."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from publisher.domain.time import system_clock
from publisher.net.deadline import Deadline

_HEAD_START = timedelta(hours=1)  # so that a process that ignores this clock is found out


@dataclass
class ScaledClock:
    """A clock that runs `speed` times as fast as real time, and can skip ahead.

    Records are kept in real time, which PHP shares, and are scaled only to be shown.
    """

    speed: float = 1
    started: float = field(default_factory=time.time)
    skips: list[tuple[float, float]] = field(default_factory=list)  # when, and how many seconds

    def __call__(self) -> datetime:
        return datetime.fromtimestamp(self.started + self.elapsed(), UTC) + _HEAD_START

    def elapsed(self, at: float | None = None) -> float:
        """Return the scaled seconds from the start until now, or until the real time `at`."""
        at = at or time.time()
        skipped = sum(seconds for when, seconds in self.skips if when <= at)
        return (at - self.started) * self.speed + skipped

    def skip(self, seconds: float) -> None:
        """Jump ahead. Processes that are already running do not follow."""
        self.skips.append((time.time(), seconds))

    def sleep_until(self, elapsed: float) -> None:
        """Sleep until so many scaled seconds have passed since the start."""
        while self.elapsed() < elapsed:
            time.sleep(0.05)


def install_clock(clock: ScaledClock, timeouts: Path) -> None:
    """Put this process's product on `clock`. Each request that times out adds a byte to a file."""

    class ScaledDeadline(Deadline):
        def __init__(self, seconds: float, spent: float = 0) -> None:
            super().__init__(seconds / clock.speed, spent)

        def __exit__(self, *error: object) -> None:
            super().__exit__(*error)
            if self.passed:
                with timeouts.open("a") as file:
                    file.write(".")

    patch("publisher.net.http.Deadline", ScaledDeadline).start()
    patch("publisher.domain.time.datetime", SimpleNamespace(now=lambda _: clock())).start()
    if system_clock() < datetime.now(UTC) + _HEAD_START / 2:
        raise RuntimeError("The product no longer reads the time where the fault run sets it.")
