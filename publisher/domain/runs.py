"""Runs, and what each one leaves in memory."""

from dataclasses import dataclass
from datetime import datetime

from publisher.domain.errors import Fault
from publisher.domain.states import RunStatus
from publisher.i18n import advice, join, msg

PRUNED = msg(
    "Its steps and outputs were deleted, as it ended longer ago than the retention setting."
)
INTERRUPTED = "interrupted"  # how a `running` run is shown once its process has died
RESTORED = "restored"  # the kind of fault or flag on work that may have been done after a backup


@dataclass(frozen=True)
class Run:
    """One execution of a workflow, or of one follow-up step on an article."""

    id: int
    workflow: str
    status: RunStatus
    slot: datetime | None  # the scheduled instant; None when started by hand
    dry_run: bool
    epoch: int
    created_at: datetime
    finished_at: datetime | None
    wake_at: datetime | None
    skip_backoff_before: datetime | None  # back-off waits that began before this are skipped
    fault: Fault | None
    follow_up: str | None  # "revise", "check" or "learn", if it is one step that follows a review
    article_id: int | None = None  # that the follow_up works on
    pruned: bool = False  # its journal and snapshot are gone, as it is past the retention


def describe_interruption(run_id: int) -> str:
    """Say that a run's process has died, and how the run goes on."""
    how = advice(
        msg("`publisher resume` or the daemon carries it on."),
        msg("It carries on by itself when its turn comes."),
    )
    why = msg("Run {run} was interrupted: the process that was doing it stopped.", run=run_id)
    return join(" ", [why, how, msg("Nothing that it finished is paid for again.")])


@dataclass(frozen=True)
class Spend:
    """The total number, tokens and cost of some model calls."""

    calls: int = 0
    tokens: int = 0
    cost: float | None = 0.0  # US dollars; None if any call's price is unknown


@dataclass(frozen=True)
class Episode:
    """The summary of a finished run that is kept in memory."""

    run_id: int
    at: datetime
    outcome: RunStatus
    topics: tuple[str, ...]
    titles: tuple[str, ...]
    tokens: int
    cost: float | None


@dataclass(frozen=True)
class Work:
    """A run or delivery that is ready to be advanced."""

    kind: str  # "run" or "delivery"
    id: int
    lane: str  # Work that shares a lane is done one piece at a time.

    @property
    def name(self) -> str:
        return f"{self.kind} {self.id}"
