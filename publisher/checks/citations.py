"""Flags citations to sources or passages that don't exist, or that another fits far better."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from publisher.checks.contract import CheckInput, Passage
from publisher.checks.sentences import Sentence
from publisher.checks.statements import (
    MAX_PASSAGES,
    SourceStatements,
    are_near,
    find_figures,
    find_shared,
    find_terms,
    is_figure,
)
from publisher.domain.citations import Citation
from publisher.domain.flags import Flag
from publisher.domain.text import detect_language
from publisher.i18n import msg

_MIN_GAIN = {"en": 3, "zh": 4}  # terms that only the better passage has
_MIN_SHARE = 0.3  # of the sentence's terms


def check_citations(article: CheckInput) -> Iterator[Flag]:
    """Flag each citation of a source or a passage that does not exist, or is the wrong one."""
    sources = SourceStatements(article)
    lengths = [len(each.passages) for each in article.sources]
    for sentence in article.sentences:
        unknown = {c: r for c in sentence.citations if (r := describe_unknown_citation(c, lengths))}
        for citation, reason in unknown.items():
            yield article.flag("citation", sentence, reason, str(citation))
        is_sound = sentence.citations and not unknown
        if is_sound and (better := _find_better_passage(sentence, article, sources)):
            reason = msg("{better} fits it far better than what it cites.", better=better.citation)
            flag = article.flag("citation", sentence, reason, str(sentence.citations[0]), better)
            yield replace(flag, about_wording=True)


def _find_better_passage(
    sentence: Sentence, article: CheckInput, sources: SourceStatements
) -> Passage | None:
    """Return a passage that has much of the sentence, if those that it cites have little."""
    cited = article.cited_passages(sentence.citations)
    if not cited or len(cited) > MAX_PASSAGES:
        return None
    language, terms = detect_language(sentence.shown), find_terms(sentence.shown)
    held = {term for each in cited for term in find_shared(sentence.shown, each.text)}
    translated = any(detect_language(each.text) != language for each in cited)
    # A passage can be about somebody whom only the title or the passage before it names.
    implied = {term for text in sources.list_lead_ins(cited) for term in find_terms(text)}
    amounts = [each.term for passage in cited for each in find_figures(passage.text)]
    held |= {x for x in filter(is_figure, terms) if any(are_near(x, each) for each in amounts)}
    for passage in sources.list_rivals(sentence):
        shared = find_shared(sentence.shown, passage.text)
        gained, lost = shared - held, held - shared
        # A round figure, such as 5 or 100, is in many passages by chance.
        figures = {term for term in gained if is_figure(term) and len(term.strip("#0.")) > 1}
        if translated:  # Figures and Latin-script names survive translation best.
            names = {term for term in gained - figures - implied if term.isascii()}
            evidence = 2 * len(figures) + len(names) + len(names & terms) / 2
            if evidence >= 3 + 2 * len(lost) - bool(figures) and len(gained) >= len(held):
                return passage
            continue
        is_far_better = (
            len(gained) + len(figures) >= _MIN_GAIN[language]
            and len(shared) + len(figures) >= max(_MIN_SHARE * len(terms), 2 * len(held))
            and len(gained - implied) >= 3 * len(lost)
        )
        has_the_figures = figures and len(gained) > len(lost) and not any(map(is_figure, held))
        if is_far_better or has_the_figures:
            return passage
    return None


def describe_unknown_citation(citation: Citation, lengths: Sequence[int]) -> str | None:
    """Say which source or passage a citation wrongly names, or return None if it exists.

    `lengths` has each source's number of passages.
    """
    source, passage = citation.source, citation.passage
    if not 1 <= source <= len(lengths):
        return msg(
            "It cites {citation}, but there is no source {source}.",
            citation=citation,
            source=source,
        )
    if passage is not None and not 1 <= passage <= lengths[source - 1]:
        return msg(
            "It cites {citation}, but source {source} has no passage {passage}.",
            citation=citation,
            source=source,
            passage=passage,
        )
    return None
