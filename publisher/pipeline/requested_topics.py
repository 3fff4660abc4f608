"""Builds the topic that an editor asked for, with `run --topic` or by pasting links."""

from dataclasses import replace

from publisher.domain.articles import Format, Origin, Topic
from publisher.domain.errors import PermanentError
from publisher.domain.stories import Story
from publisher.pipeline.collect import Shortlist
from publisher.pipeline.context import StepContext
from publisher.pipeline.evidence import Evidence, read_leads, search_for_evidence
from publisher.pipeline.leads import lead_from_item

MAX_LINKS = 8


def build_requested_topic(context: StepContext, shortlist: Shortlist, links: Story | None) -> Topic:
    """Build the editor's own topic, reading its sources from their links or from a search."""
    subject = context.snapshot.topic
    if links:
        leads = [lead_from_item(context, item) for item in links.items]
        evidence = read_leads(context, leads, MAX_LINKS)
    else:
        evidence = search_for_evidence(context, subject or "")
    title = subject or (links.title if links else "")
    if not evidence.documents:
        raise _no_evidence_error(title, evidence)
    topic = Topic(
        "ordered",
        title,
        subject or "",
        "The editor asked for it.",
        shortlist.language,
        evidence.identities,
        evidence.documents,
        ordered=subject is not None,
        format=_choose_format(context, evidence),
        sources=tuple(links.source_names) if links else (),
    )
    return topic if context.snapshot.uses_model else replace(topic, origin=Origin.DIGEST)


def _choose_format(context: StepContext, evidence: Evidence) -> Format:
    """Choose a retelling for a lone pasted link if that is allowed, else the first format."""
    allowed = context.settings.formats
    one_link = len(evidence.documents) == 1 and not context.snapshot.topic
    return Format.RETELLING if one_link and Format.RETELLING in allowed else allowed[0]


def _no_evidence_error(title: str, evidence: Evidence) -> PermanentError:
    """Build the error that says nothing readable was found, and asks the editor for a link."""
    return PermanentError(
        f"Nothing readable was found on “{title}”. {' '.join(evidence.problems)} "
        "Give a link to write from: add --source URL.",
        kind="no_evidence",
    )
