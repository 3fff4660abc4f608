"""Holds a conversation's messages, and shortens tool results when they near the token budget."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

from publisher.agent.summaries import summarize_result
from publisher.domain.journal import Journal, from_json
from publisher.llm.contract import Message


@dataclass(frozen=True)
class HistorySummary:
    """The journal's record of one round of shortening tool results."""

    text: str
    results: dict[int, str]  # by the message's place in the conversation


class History:
    """The messages of one conversation, whose tool results can be shortened to save tokens.

    Only the text of tool results ever changes, so the task stays and every call has its pair.
    """

    def __init__(self, instructions: str, said: Sequence[str], journal: Journal) -> None:
        """Start with the system prompt and the messages in `said`.

        Those alternate between the user and the model, and end with the task.
        """
        self.messages: list[Message] = []
        self._journal = journal
        self._whole: dict[int, str] = {}
        self._turn = ""
        self._summaries = 0
        self.add({"role": "system", "content": instructions})
        for role, text in zip(cycle(("user", "assistant")), said):
            self.add({"role": role, "content": text})

    def add(self, message: Message) -> None:
        """Append a message, and keep the full text of a tool result for later summaries."""
        if message["role"] == "tool":
            self._whole[len(self.messages)] = message["content"]
        self.messages.append(message)

    def begin(self, turn: str) -> None:
        """Start a turn, and apply the summaries that an earlier attempt recorded before it."""
        self._turn, self._summaries = turn, 0
        while entry := self._journal.read(self._next_summary_key):
            self._apply_summary(from_json(HistorySummary, entry.data))

    def shrink(self, *, latest_too: bool = False) -> bool:
        """Shorten tool results by the mildest step that is left. Return False if none is.

        The latest turn's results are left whole, unless `latest_too` is set.
        """
        turns = [place for place, each in enumerate(self.messages) if each.get("tool_calls")]
        early = [place for place in self._whole if place < turns[-1]]
        steps = [(early, False), (early, True), (list(self._whole) if latest_too else [], False)]
        for places, terse in steps:
            results = {
                place: text
                for place in places
                if len(text := summarize_result(self._whole[place], terse=terse))
                < len(self.messages[place]["content"])
            }
            if results:
                summary = HistorySummary(f"Shortened {len(results)} tool result(s).", results)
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
