"""Flags citations to sources or passages that don't exist."""

from collections.abc import Iterator

from publisher.checks.contract import CheckInput
from publisher.domain.citations import Citation
from publisher.domain.flags import Flag
from publisher.i18n import msg


def check_citations(article: CheckInput) -> Iterator[Flag]:
    """Flag each citation of a source or a passage that does not exist."""
    for sentence in article.sentences:
        for citation in sentence.citations:
            if reason := _describe_problem(citation, article):
                yield article.flag("citation", sentence, reason, str(citation))


def _describe_problem(citation: Citation, article: CheckInput) -> str | None:
    """Say which source or passage a citation wrongly names, or return None if it exists."""
    source, passage = citation.source, citation.passage
    if not 1 <= source <= len(article.sources):
        return msg(
            "It cites {citation}, but there is no source {source}.",
            citation=citation,
            source=source,
        )
    if passage is not None and not 1 <= passage <= len(article.sources[source - 1].passages):
        return msg(
            "It cites {citation}, but source {source} has no passage {passage}.",
            citation=citation,
            source=source,
            passage=passage,
        )
    return None
