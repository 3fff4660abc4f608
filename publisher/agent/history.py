"""A conversation's messages, and how they are cut down when they near their budget."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

from publisher.agent.summaries import summary_of
from publisher.domain.journal import Journal, from_json
from publisher.llm.contract import Message


@dataclass(frozen=True)
class HistorySummary:
    text: str
    results: dict[int, str]  # by the message's place in the conversation


class History:
    """Only the text of tool results ever changes, so the task stays and every call has its pair."""

    def __init__(self, instructions: str, said: Sequence[str], journal: Journal) -> None:
        """`said` is the user's and the model's, by turns, and ends with the task."""
        self.messages: list[Message] = []
        self._journal = journal
        self._whole: dict[int, str] = {}
        self._turn = ""
        self._summaries = 0
        self.add({"role": "system", "content": instructions})
        for role, text in zip(cycle(("user", "assistant")), said):
            self.add({"role": role, "content": text})

    def add(self, message: Message) -> None:
        if message["role"] == "tool":
            self._whole[len(self.messages)] = message["content"]
        self.messages.append(message)

    def begin(self, turn: str) -> None:
        """Apply the summaries that an earlier attempt made before this turn."""
        self._turn, self._summaries = turn, 0
        while entry := self._journal.read(self._next_name):
            self._apply(from_json(HistorySummary, entry.data))

    def shrink(self, *, latest_too: bool = False) -> bool:
        """Take the mildest step that is left. False if there is none."""
        turns = [place for place, each in enumerate(self.messages) if each.get("tool_calls")]
        early = [place for place in self._whole if place < turns[-1]]
        steps = [(early, False), (early, True), (list(self._whole) if latest_too else [], False)]
        for places, terse in steps:
            results = {
                place: text
                for place in places
                if len(text := summary_of(self._whole[place], terse=terse))
                < len(self.messages[place]["content"])
            }
            if results:
                summary = HistorySummary(f"Shortened {len(results)} tool result(s).", results)
                self._journal.write(self._next_name, "summary", summary)
                self._apply(summary)
                return True
        return False

    @property
    def _next_name(self) -> str:
        return f"{self._turn} summary {self._summaries + 1}"

    def _apply(self, summary: HistorySummary) -> None:
        self._summaries += 1
        for place, text in summary.results.items():
            self.messages[place] = self.messages[place] | {"content": text}
