"""A question to the assistant, with its answer and what it proposed."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from publisher.domain.errors import Fault

MAX_WAIT = timedelta(minutes=10)  # After this, whoever was answering is taken to have died.
PROPOSAL_LASTS = timedelta(hours=1)

# "accepted" lasts only while it is being done; "outdated" and "refused" mean that it was not.
Decision = Literal["accepted", "done", "declined", "outdated", "refused"]


@dataclass(frozen=True)
class RunProposal:
    """The assistant's offer to start a run, for the editor to accept or decline."""

    action: Literal["run"]
    workflow: str
    topic: str | None
    standing: str  # a digest of how things stood


@dataclass(frozen=True)
class RejectProposal:
    """The assistant's offer to reject an article, for the editor to accept or decline."""

    action: Literal["reject"]
    article: int
    title: str
    reason: str
    standing: str


Proposal = RunProposal | RejectProposal


@dataclass(frozen=True)
class Exchange:
    """One question to the assistant, with its answer or error and any proposal."""

    id: int
    conversation_id: int
    question: str
    asked_at: datetime
    finished_at: datetime | None
    answer: str | None
    fault: Fault | None
    proposal: Proposal | None
    decision: Decision | None
    run_id: int | None

    def is_awaited(self, now: datetime) -> bool:
        """Return whether the answer is still being worked on, and has not timed out."""
        return self.finished_at is None and now < self.asked_at + MAX_WAIT

    def has_open_proposal(self, now: datetime) -> bool:
        """Return whether the exchange has a proposal that is undecided and has not expired."""
        fresh = self.finished_at is not None and now < self.finished_at + PROPOSAL_LASTS
        return fresh and self.proposal is not None and self.decision is None
