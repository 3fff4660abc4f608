"""Flags citations to sources or passages that don't exist."""

from collections.abc import Iterator

from publisher.checks.contract import CheckInput
from publisher.domain.citations import Citation
from publisher.domain.flags import Flag


def check_citations(article: CheckInput) -> Iterator[Flag]:
    """Flag each citation of a source or a passage that does not exist."""
    for sentence in article.sentences:
        for citation in sentence.citations:
            if problem := _citation_problem(citation, article):
                reason = f"It cites {citation}, but {problem}."
                yield article.flag("citation", sentence, reason, str(citation))


def _citation_problem(citation: Citation, article: CheckInput) -> str | None:
    """Say which source or passage a citation wrongly names, or return None if it exists."""
    if not 1 <= citation.source <= len(article.sources):
        return f"there is no source {citation.source}"
    count = len(article.sources[citation.source - 1].passages)
    if citation.passage is not None and not 1 <= citation.passage <= count:
        return f"source {citation.source} has no passage {citation.passage}"
    return None
