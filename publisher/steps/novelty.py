"""Tells which sentences of a story we have not had before."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from publisher.checks.sentences import sentences_of
from publisher.domain.posts import Content
from publisher.memory.meaning import Meaning
from publisher.render.markdown import escape_text
from publisher.sources.headlines import key_terms, turns_in, words_in

_MOST_UNKNOWN = 0.25  # of a retold sentence's words
_LEAST_LIKENESS = 0.75
_EMBEDDED = 16  # of the sentences that we had: a summary retells only the first few


def sentences_in(text: str) -> list[str]:
    return [each.text for each in sentences_of(Content("", escape_text(text)))]


@dataclass(frozen=True)
class Known:
    """The sentences of an article and of its sources, the most prominent first.

    A doubtful sentence counts as new: the topic agent can dismiss it, but cannot see one left out.
    """

    sentences: Sequence[str]

    def holds(self, sentence: str, *, is_headline: bool = False) -> bool:
        """In a headline, one other word can make another event."""
        terms = key_terms(sentence)
        spare = 0 if is_headline else _MOST_UNKNOWN * words_in(terms)
        unknown = words_in(terms) - words_in(terms & self._terms)
        turns = turns_in(sentence)
        return unknown <= spare and turns <= self._turns and self._has_figures_of(sentence)

    def not_meant(self, sentences: Sequence[str], meaning: Meaning) -> list[str]:
        """Those that we did not have in other words or in the other language either."""
        # Vectors barely tell one figure from another, or a plan from its cancellation.
        doubtful = [s for s in sentences if self._has_figures_of(s) and not turns_in(s)]
        if not doubtful:
            return list(sentences)
        vectors = meaning.embed([*doubtful, *self.sentences[:_EMBEDDED]])
        ours = vectors[len(doubtful) :]
        retold = {
            sentence
            for sentence, vector in zip(doubtful, vectors, strict=False)
            if any(meaning.likeness(vector, each) >= _LEAST_LIKENESS for each in ours)
        }
        return [sentence for sentence in sentences if sentence not in retold]

    def _has_figures_of(self, sentence: str) -> bool:
        return all(not figure.isdisjoint(self._figures) for figure in _figures_in(sentence, True))

    @cached_property
    def _terms(self) -> set[str]:
        return {term for sentence in self.sentences for term in key_terms(sentence)}

    @cached_property
    def _turns(self) -> set[str]:
        return {turn for each in self.sentences[:_EMBEDDED] for turn in turns_in(each)}

    @cached_property
    def _figures(self) -> set[float | str]:
        return {v for each in self.sentences for figure in _figures_in(each, False) for v in figure}


def _figures_in(sentence: str, only_claims: bool) -> list[set[float | str]]:
    """The values that each could have, so that 4000万 is 40 million."""
    # Their patterns are slow to compile, and many runs meet no story that they have had before.
    from publisher.checks.numbers.amounts import amounts_in
    from publisher.checks.numbers.numerals import plain

    return [
        {reading.value for reading in amount.readings} or {amount.label}
        for amount in amounts_in(plain(sentence))
        if not (only_claims and (amount.idiom or amount.casual))
    ]
