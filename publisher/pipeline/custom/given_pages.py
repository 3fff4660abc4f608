"""The pages given with `--source`: an outline for the planner, and passages for each researcher."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

from publisher.agent.tools import Tool, tool
from publisher.domain.citations import Citation, parse_citations
from publisher.domain.stories import Document
from publisher.domain.text import Language, count_words, detect_language, one_line, shorten
from publisher.pipeline.context import StepContext
from publisher.pipeline.reading_tools import build_excerpt, measure_passage
from publisher.sources.selection import select_for_question, share_among_questions

# Between them the researchers are shown the pages about once, within these tokens each.
_MIN_TOKENS_SHOWN, _MAX_TOKENS_SHOWN = 800, 2500
_TOKENS_PER_FIND = 600
_MAX_OUTLINED = 32  # passages, of all pages together
_OPENING_LENGTH = {"en": 70, "zh": 24}  # characters of each
_NOTHING_MORE = "Nothing more bears on that. Try other words once, or answer from what you have."


@dataclass(frozen=True)
class GivenPages:
    """The documents that the editor linked to, which are every researcher's first sources."""

    context: StepContext
    language: Language
    documents: Sequence[Document]

    @property
    def are_all_there_is(self) -> bool:
        """Tell whether a search could find nothing but these pages again."""
        return bool(self.documents) and not self.context.services.home.settings.search

    def outline(self) -> list[dict[str, object]]:
        """Describe each page by its title, date, length and the first words of some passages."""
        step = ceil(sum(len(each.passages) for each in self.documents) / _MAX_OUTLINED) or 1
        return [
            {
                "title": each.title,
                "day": str(each.published_on(self.context.services.zone) or "unknown"),
                "words": sum(map(count_words, each.passages)),
                "outline": " ".join(
                    shorten(one_line(text), _OPENING_LENGTH[detect_language(text)])
                    for text in each.passages[::step]
                ),
            }
            for each in self.documents
        ]

    def share_out(self, queries: Sequence[str], questions: int) -> dict[str, str]:
        """Lay out each query's share of the passages, in a plan of so many questions."""
        whole = sum(measure_passage(text) for each in self.documents for text in each.passages)
        budget = min(max(whole // questions, _MIN_TOKENS_SHOWN), _MAX_TOKENS_SHOWN)
        shares = share_among_questions(self.documents, queries, budget, measure_passage)
        return dict(zip(queries, map(self._lay_out, shares), strict=True))

    def build_find_tool(self, shown: str) -> Tool[..., Any]:
        """Build a researcher's tool for the passages that are not in the text `shown` to it."""
        seen: set[Citation] = set(parse_citations(shown))

        @tool
        def find_passages(keywords: str) -> str:
            """If a key fact is missing, read more of the sources. Use words of their language."""
            chosen = select_for_question(
                self.documents, keywords, _TOKENS_PER_FIND, measure_passage, seen
            )
            seen.update(Citation(n, place) for n, each in enumerate(chosen, 1) for place in each)
            return self._lay_out(chosen, names_all=False) if any(chosen) else _NOTHING_MORE

        return find_passages

    def _lay_out(self, chosen: Sequence[Sequence[int]], *, names_all: bool = True) -> str:
        """Render these passages of each page under its title, site and date."""
        excerpts = [
            # Those two would advise `read_more`, which costs several times what a find does.
            replace(build_excerpt(self.context, n, each, places), has_gaps=False, continues_at=None)
            for n, (each, places) in enumerate(zip(self.documents, chosen, strict=True), 1)
            if places or names_all
        ]
        return self.context.prompt("sources", self.language, sources=excerpts)
