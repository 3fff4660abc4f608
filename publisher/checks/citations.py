"""Flags citations to sources or passages that don't exist."""

from collections.abc import Iterator

from publisher.checks.contract import CheckInput
from publisher.domain.citations import Citation
from publisher.domain.flags import Flag


def missing_citations(subject: CheckInput) -> Iterator[Flag]:
    """Flag each citation of a source or a passage that does not exist."""
    for sentence in subject.sentences:
        for citation in sentence.citations:
            if problem := _citation_problem(citation, subject):
                reason = f"It cites {citation}, but {problem}."
                yield subject.flag("citation", sentence, reason, str(citation))


def _citation_problem(citation: Citation, subject: CheckInput) -> str | None:
    """Say which source or passage a citation wrongly names, or return None if it exists."""
    if not 1 <= citation.source <= len(subject.sources):
        return f"there is no source {citation.source}"
    count = len(subject.sources[citation.source - 1].passages)
    if citation.passage is not None and not 1 <= citation.passage <= count:
        return f"source {citation.source} has no passage {citation.passage}"
    return None
