"""A real `publisher` process that is killed and started again."""

import math
import random
import subprocess
import time
from collections.abc import Callable, Sequence
from typing import Self

from tests.support.home import TestHome


class Daemon:
    """Dies after a random number of requests, so that a kill finds it at work."""

    def __init__(
        self,
        home: TestHome,
        command: Sequence[str],
        seed: str,
        requests: Callable[[], int],
        most_requests: int,
    ) -> None:
        self.kills = 0
        self.lives: list[tuple[float, float]] = []  # from its start to its death
        self._home, self._command = home, command
        self._random = random.Random(seed)
        self._requests, self._most_requests = requests, most_requests
        self._log = home.path / f"{seed}.log"

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, *_: object) -> None:
        self._kill()

    def kill_if_due(self) -> None:
        if self._process.poll() is not None:
            raise RuntimeError(f"It stopped by itself:\n{self._log.read_text()[-3000:]}")
        if self._requests() >= self._dies_at:
            self._kill()
            self.kills += 1
            self._start()

    def _start(self) -> None:
        self._dies_at = self._requests() + self._random.randint(1, self._most_requests)
        self.lives.append((time.time(), math.inf))
        with self._log.open("a") as log:
            self._process = self._home.start(*self._command, stdout=subprocess.DEVNULL, stderr=log)

    def _kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self.lives[-1] = self.lives[-1][0], time.time()
