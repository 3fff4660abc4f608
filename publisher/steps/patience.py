"""For work that an article can do without: an outage delays it a little, and never loses it."""

from collections.abc import Callable
from typing import TypeVar

from publisher.agent.errors import AgentFailed
from publisher.domain.errors import OutsideError, PublisherError, TransientError
from publisher.domain.journal import Journal

T = TypeVar("T")

SETBACKS_SAT_OUT = 2


def or_else(journal: Journal, work: Callable[[], T], instead: Callable[[PublisherError], T]) -> T:
    try:
        return work()
    except TransientError as error:
        names = (f"setback {number}" for number in range(1, SETBACKS_SAT_OUT + 1))
        if unused := next((name for name in names if journal.read(name) is None), None):
            journal.write(unused, "setback", str(error))
            raise
        return instead(error)
    except (AgentFailed, OutsideError) as error:
        return instead(error)
