"""Holds a conversation's messages, and shortens tool results when they near the token budget."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

from publisher.domain.journal import Journal, from_json
from publisher.domain.text import shorten
from publisher.i18n import Text, msg
from publisher.llm.contract import ChatMessage

_MARK = "[Shortened to its labels and key facts. Repeat the call once if you need it whole.]"
_LABEL = re.compile(r"\s*(\[[\w.]{1,20}\])?\s*(.*)", re.DOTALL)
_TAG = re.compile(r"</?\w+>")
_SENTENCE_END = re.compile(r"(?<=[。！？；])(?![”」])|(?<=[.!?;])\s+")
_CLAUSE_END = re.compile(r"[，。！？；]|[,.!?;]\s+")
_FIGURE = re.compile(r"\d|百分之|[一二两三四五六七八九十][十百千万亿成倍]")
_OPENING_CHARACTERS = 60


@dataclass(frozen=True)
class HistorySummary:
    """The journal's record of one round of shortening tool results."""

    text: Text
    results: dict[int, str]  # by the message's place in the conversation


class History:
    """The messages of one conversation, whose tool results can be shortened to save tokens.

    Only the text of tool results ever changes, so the task stays and every call has its pair.
    """

    def __init__(self, instructions: str, said: Sequence[str], journal: Journal) -> None:
        """Start with the system prompt and the messages in `said`.

        Those alternate between the user and the model, and end with the task.
        """
        self.messages: list[ChatMessage] = []
        self._journal = journal
        self._full_results: dict[int, str] = {}
        self._turn = ""
        self._summaries = 0
        self.add({"role": "system", "content": instructions})
        for role, text in zip(cycle(("user", "assistant")), said):
            self.add({"role": role, "content": text})

    def add(self, message: ChatMessage) -> None:
        """Append a message, and keep the full text of a tool result for later summaries."""
        if message["role"] == "tool":
            self._full_results[len(self.messages)] = message["content"]
        self.messages.append(message)

    def begin_turn(self, turn: str) -> None:
        """Start a turn, and apply the summaries that an earlier attempt recorded before it."""
        self._turn, self._summaries = turn, 0
        while entry := self._journal.read(self._next_summary_key):
            self._apply_summary(from_json(HistorySummary, entry.data))

    def shrink(self, *, latest_too: bool = False) -> bool:
        """Shorten tool results by the mildest step that is left. Return False if none is.

        The latest turn's results are left whole, unless `latest_too` is set.
        """
        turns = [place for place, each in enumerate(self.messages) if each.get("tool_calls")]
        early = [place for place in self._full_results if place < turns[-1]]
        steps = [
            (early, False),
            (early, True),
            (list(self._full_results) if latest_too else [], False),
        ]
        for places, terse in steps:
            results = {
                place: text
                for place in places
                if len(text := summarize_result(self._full_results[place], terse=terse))
                < len(self.messages[place]["content"])
            }
            if results:
                summary = HistorySummary(
                    msg("Shortened {count} tool result(s).", count=len(results)), results
                )
                self._journal.write(self._next_summary_key, "summary", summary)
                self._apply_summary(summary)
                return True
        return False

    @property
    def _next_summary_key(self) -> str:
        """Return the journal key for this turn's next summary."""
        return f"{self._turn} summary {self._summaries + 1}"

    def _apply_summary(self, summary: HistorySummary) -> None:
        """Replace tool results in the messages with their shortened texts."""
        self._summaries += 1
        for place, text in summary.results.items():
            self.messages[place] = self.messages[place] | {"content": text}


def summarize_result(result: str, *, terse: bool) -> str:
    """Shorten a tool result to each line's label, opening and sentences that hold a figure.

    A `terse` one keeps only the label and the clauses that hold a figure.
    """
    lines = (_summarize_line(line, terse) for line in result.splitlines())
    return "\n".join([_MARK, *filter(None, lines)])


def _summarize_line(line: str, terse: bool) -> str:
    """Shorten one line of a tool result to its label, opening and figures."""
    found = _LABEL.fullmatch(line)
    if not found or _TAG.fullmatch(line):  # Tags mark where untrusted text begins and ends.
        return line
    pieces = (_CLAUSE_END if terse else _SENTENCE_END).split(found[2])
    kept = [piece for piece in pieces if _FIGURE.search(piece)]
    if not terse and not _FIGURE.search(pieces[0]):
        kept.insert(0, shorten(pieces[0], _OPENING_CHARACTERS))
    return f"{found[1] or ''} {' … '.join(kept)}".strip()
