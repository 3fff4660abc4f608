"""What the assistant may propose, and doing it once the person has said yes."""

from dataclasses import dataclass, field
from hashlib import sha256
from threading import Lock
from typing import Annotated

from pydantic import Field

from publisher.actions.drafts import reject
from publisher.actions.runs import (
    MAX_TOPIC_LENGTH,
    describe_joined_run,
    find_run_to_join,
    start_or_join_run,
)
from publisher.app import Services
from publisher.articles.review import get_draft
from publisher.assistant.privacy import mask_private_data
from publisher.domain.errors import PublisherError, Refused
from publisher.domain.exchanges import Exchange, Proposal, RejectProposal, RunProposal
from publisher.domain.text import one_line
from publisher.i18n import join, msg

Id = Annotated[int, Field(ge=1, le=2**31 - 1)]  # of an article or a run, as a tool's argument

MAX_REASON_LENGTH = 500
_PROPOSED = "Proposed. Nothing has been done: the person is asked to confirm it below your answer."


@dataclass
class Proposer:
    """The assistant's tools for proposing an action, which keep one answer's proposal.

    A public method's docstring is what the model is told of it.
    """

    services: Services
    proposal: Proposal | None = None
    _lock: Lock = field(default_factory=Lock)

    def propose_run(
        self,
        workflow: str | None = None,
        topic: Annotated[str, Field(max_length=MAX_TOPIC_LENGTH)] | None = None,
    ) -> str:
        """Propose to run a workflow now. Give a topic only if the person named one."""
        name = self.services.home.resolve_workflow_name(workflow)
        topic = mask_private_data(one_line(topic or "")) or None
        if any(
            each.is_required for each in self.services.home.workflow(name).settings.inputs.values()
        ):
            raise Refused(
                msg(
                    "{workflow} needs inputs, which a person gives under Run now or with --input.",
                    workflow=name,
                )
            )
        if run := find_run_to_join(self.services, name, topic):
            raise Refused(describe_joined_run(self.services, run))
        return self._keep_proposal(
            RunProposal("run", name, topic, _workflow_fingerprint(self.services, name))
        )

    def propose_rejection(
        self, article_id: Id, reason: Annotated[str, Field(max_length=MAX_REASON_LENGTH)]
    ) -> str:
        """Propose to reject a draft that is in review. The writing agents learn from the reason."""
        self.services.store.rights.require_editor()
        article = get_draft(self.services, article_id)
        title, reason = mask_private_data(article.title), mask_private_data(one_line(reason))
        standing = _article_fingerprint(self.services, article.id)
        return self._keep_proposal(RejectProposal("reject", article.id, title, reason, standing))

    def _keep_proposal(self, proposal: Proposal) -> str:
        """Keep the proposal and return the reply for the model. Refuse a second, different one."""
        with self._lock:
            if self.proposal not in (None, proposal):
                raise Refused(msg("An answer takes one proposal, and the first one stands."))
            self.proposal = proposal
        return _PROPOSED


def describe_proposal(proposal: Proposal) -> str:
    """Word a proposal as a question for the person to confirm.

    Code words it, not the model, so that what the person agrees to is what is done.
    """
    if isinstance(proposal, RejectProposal):
        question = msg(
            "Reject article {article}, “{title}”?", article=proposal.article, title=proposal.title
        )
        detail = msg("Its reason: “{reason}”", reason=proposal.reason) if proposal.reason else ""
    else:
        question = msg("Start a run of {workflow} now?", workflow=proposal.workflow)
        detail = msg("Its topic: “{topic}”", topic=proposal.topic) if proposal.topic else ""
    return join("\n", [question, detail])


def decide_proposal(
    services: Services, exchange: Exchange, editor: str, *, yes: bool
) -> int | None:
    """Record a yes or no to the exchange's proposal, and on a yes carry it out.

    Returns the id of the run that it started, if any. An outdated proposal is refused.
    """
    conversations, proposal = services.store.conversations, exchange.proposal
    if proposal is None:
        raise Refused(msg("That answer proposed nothing."))
    if not conversations.decide(exchange.id, None, "accepted" if yes else "declined"):
        raise Refused(msg("That proposal has already been answered."), kind="changed")
    if not yes:
        return None
    try:
        is_open = exchange.has_open_proposal(services.clock())
        if not (is_open and _is_still_current(services, proposal)):
            raise Refused(
                msg("That proposal is out of date, so nothing was done. Ask again."), kind="changed"
            )
        run_id = _execute_proposal(services, proposal, editor)
    except PublisherError as error:
        conversations.decide(
            exchange.id, "accepted", "outdated" if error.kind == "changed" else "refused"
        )
        raise
    conversations.decide(exchange.id, "accepted", "done", run_id)
    return run_id


def _execute_proposal(services: Services, proposal: Proposal, editor: str) -> int | None:
    """Start the proposed run, or find the same one under way, and return its id. Or reject."""
    if isinstance(proposal, RunProposal):
        return start_or_join_run(services, proposal.workflow, topic=proposal.topic)[0].id
    reject(services, proposal.article, editor, proposal.reason)
    return None


def _is_still_current(services: Services, proposal: Proposal) -> bool:
    """Return whether the proposal's workflow or article is unchanged since it was made."""
    if isinstance(proposal, RunProposal):
        return proposal.standing == _workflow_fingerprint(services, proposal.workflow)
    return proposal.standing == _article_fingerprint(services, proposal.article)


def _workflow_fingerprint(services: Services, name: str) -> str:
    """Return a string that changes when the workflow runs again or its settings change."""
    last = services.store.runs.last(name)
    settings = services.home.workflow(name).settings.model_dump_json()
    return f"{last and last.id} {sha256(settings.encode()).hexdigest()}"


def _article_fingerprint(services: Services, article_id: int) -> str:
    """Return a string that changes when the article's revision or status does."""
    article = services.store.articles.get(article_id)
    return f"{article.revision} {article.status}"
