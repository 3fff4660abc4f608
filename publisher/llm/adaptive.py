"""Adapts requests to what a model's provider refuses, and remembers what worked."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from publisher.config.models import ModelSettings
from publisher.llm.contract import ChatRequest, Completion, Model
from publisher.llm.failures import BadRequest
from publisher.llm.presets import body_of, takes_tools
from publisher.llm.text_protocol import complete_as_text, involves_tools
from publisher.llm.workarounds import TOOLS_AS_TEXT, guesses, named_by, restore_names


class Cache(Protocol):
    def get(self) -> str | None: ...

    def put(self, value: str) -> None: ...


@dataclass
class InMemory:
    value: str | None = None

    def get(self) -> str | None:
        return self.value

    def put(self, value: str) -> None:
        self.value = value


@dataclass(frozen=True)
class AdaptiveModel:
    """A refused request is not billed, so it is changed and sent again at once."""

    model: Model
    settings: ModelSettings
    cache: Cache  # of the workarounds that this model needs
    note: Callable[[str, str], None] = lambda name, message: None  # as `Journal.note`

    @property
    def name(self) -> str:
        return self.model.name

    def complete(self, request: ChatRequest) -> Completion:
        request = replace(request, workarounds=self._known())
        tried: dict[str, BadRequest] = {}
        unexplained: BadRequest | None = None
        while True:
            try:
                completion = self._send(request)
            except BadRequest as refusal:
                workaround = _untried(self._named_by(refusal, request), request)
                if workaround is None:
                    unexplained = unexplained or refusal
                    workaround = _untried(self._guesses(refusal, request), request)
                    if workaround is None:
                        raise unexplained from None
                tried[workaround] = refusal
                request = replace(request, workarounds=request.workarounds | {workaround})
            else:
                self._remember(_effective(tried))
                return completion

    def _send(self, request: ChatRequest) -> Completion:
        if self._uses_text(request):
            return complete_as_text(self.model, request)
        return restore_names(self.model.complete(request), request)

    def _uses_text(self, request: ChatRequest) -> bool:
        refused = TOOLS_AS_TEXT in request.workarounds and not self.settings.protocol
        return involves_tools(request) and (refused or not takes_tools(self.settings))

    def _named_by(self, refusal: BadRequest, request: ChatRequest) -> list[str]:
        found = named_by(refusal.words, self.settings, body_of(self.settings, request))
        if refusal.kind == "no_tools" and involves_tools(request) and not self.settings.protocol:
            found.append(TOOLS_AS_TEXT)
        return found

    def _guesses(self, refusal: BadRequest, request: ChatRequest) -> list[str]:
        if refusal.kind == "no_tools":
            return []
        return guesses(self.settings, body_of(self.settings, request))

    def _known(self) -> frozenset[str]:
        return frozenset(json.loads(self.cache.get() or "[]"))

    def _remember(self, refusals: dict[str, BadRequest]) -> None:
        if refusals:
            self.cache.put(json.dumps(sorted(self._known() | refusals.keys())))
        for workaround, refusal in refusals.items():
            self.note(
                f"{workaround} for {self.name.replace('/', ' ')}",
                f"{self.name} refused a request ({refusal.said}), so it now gets {workaround}.",
            )


def _effective(tried: dict[str, BadRequest]) -> dict[str, BadRequest]:
    """A workaround did nothing if the same refusal came again, but for its request id."""
    last = {re.sub(r"[\w-]*\d[\w-]*", "", each.said): name for name, each in tried.items()}
    return {name: tried[name] for name in last.values()}


def _untried(workarounds: list[str], request: ChatRequest) -> str | None:
    return next((each for each in workarounds if each not in request.workarounds), None)
