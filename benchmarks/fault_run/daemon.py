"""A real `publisher` process that is killed and started again."""

import math
import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from tests.support.forked import Forked

Launch = Callable[..., Forked]  # as `TestHome.launch`, on the run's clock


class Daemon:
    """Dies after a random number of requests, so that a kill finds it at work."""

    def __init__(
        self,
        launch: Launch,
        command: Sequence[str],
        log: Path,
        requests: Callable[[], int],
        most_requests: int,
    ) -> None:
        """The name of its `log` seeds its dice."""
        self.kills = 0
        self.lives: list[tuple[float, float]] = []  # from its start to its death
        self._launch, self._command, self._log = launch, command, log
        self._random = random.Random(log.stem)
        self._requests, self._most_requests = requests, most_requests

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, *_: object) -> None:
        self._kill()

    def is_due_to_die(self) -> bool:
        if self._process.poll() is not None:
            raise RuntimeError(f"It stopped by itself:\n{self._log.read_text()[-3000:]}")
        return self._requests() >= self._dies_at

    def restart(self) -> None:
        self._kill()
        self.kills += 1
        self._start()

    def _start(self) -> None:
        self._dies_at = self._requests() + self._random.randint(1, self._most_requests)
        self.lives.append((time.time(), math.inf))
        with self._log.open("a") as log:
            self._process = self._launch(*self._command, stderr=log)

    def _kill(self) -> None:
        self._process.close()
        self.lives[-1] = self.lives[-1][0], time.time()
