"""Adapts requests to what a model's provider refuses, and remembers what worked."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from publisher.config.models import ModelSettings
from publisher.i18n import msg
from publisher.llm.contract import ChatModel, ChatRequest, Completion
from publisher.llm.errors import BadRequest
from publisher.llm.request_body import (
    TOOLS_AS_TEXT,
    build_request_body,
    describe_workaround,
    guess_workarounds,
    restore_tool_names,
    suggest_workarounds,
    supports_tool_calls,
)
from publisher.llm.text_protocol import complete_as_text, involves_tools


class WorkaroundCache(Protocol):
    """Stores the workarounds that one model needs, as a JSON string."""

    def get(self) -> str | None:
        """Return the stored workarounds, or None if there are none yet."""

    def put(self, value: str) -> None:
        """Store the workarounds, replacing any earlier ones."""


@dataclass
class InMemoryCache:
    """A cache of workarounds that lasts only as long as the process."""

    value: str | None = None

    def get(self) -> str | None:
        """Return the workarounds stored so far, or None."""
        return self.value

    def put(self, value: str) -> None:
        """Store the workarounds, replacing any earlier ones."""
        self.value = value


@dataclass(frozen=True)
class AdaptiveModel:
    """Wraps a model, to retry a refused request with workarounds and cache those that work.

    A refused request is not billed, so it is changed and sent again at once.
    """

    model: ChatModel
    settings: ModelSettings
    cache: WorkaroundCache  # of the workarounds that this model needs
    note: Callable[[str, str], None] = lambda name, message: None  # as `Journal.note`

    @property
    def name(self) -> str:
        """The wrapped model's name."""
        return self.model.name

    def complete(self, request: ChatRequest) -> Completion:
        """Send the request, and retry with one more workaround after each refusal."""
        request = replace(request, workarounds=self._cached_workarounds())
        tried: dict[str, BadRequest] = {}
        unexplained: BadRequest | None = None
        while True:
            try:
                completion = self._send(request)
            except BadRequest as refusal:
                workaround = _first_untried(self._suggested_workarounds(refusal, request), request)
                if workaround is None:
                    unexplained = unexplained or refusal
                    workaround = _first_untried(
                        self._guessed_workarounds(refusal, request), request
                    )
                    if workaround is None:
                        raise unexplained from None
                tried[workaround] = refusal
                request = replace(request, workarounds=request.workarounds | {workaround})
            else:
                self._save_workarounds(_effective_workarounds(tried))
                return completion

    def _send(self, request: ChatRequest) -> Completion:
        """Send the request once, with native tool calls or with tools described in text."""
        if self._needs_text_protocol(request):
            return complete_as_text(self.model, request)
        return restore_tool_names(self.model.complete(request), request)

    def _needs_text_protocol(self, request: ChatRequest) -> bool:
        """Tell whether this request's tools must be described in plain text."""
        refused = TOOLS_AS_TEXT in request.workarounds and not self.settings.protocol
        return involves_tools(request) and (refused or not supports_tool_calls(self.settings))

    def _suggested_workarounds(self, refusal: BadRequest, request: ChatRequest) -> list[str]:
        """List the workarounds that the refusal's message points to."""
        found = suggest_workarounds(
            refusal.lower_body, self.settings, build_request_body(self.settings, request)
        )
        if refusal.kind == "no_tools" and involves_tools(request) and not self.settings.protocol:
            found.append(TOOLS_AS_TEXT)
        return found

    def _guessed_workarounds(self, refusal: BadRequest, request: ChatRequest) -> list[str]:
        """List the workarounds to try blindly when the refusal's message points to none."""
        if refusal.kind == "no_tools":
            return []
        return guess_workarounds(self.settings, build_request_body(self.settings, request))

    def _cached_workarounds(self) -> frozenset[str]:
        """Return the workarounds that this model is already known to need."""
        return frozenset(json.loads(self.cache.get() or "[]"))

    def _save_workarounds(self, refusals: dict[str, BadRequest]) -> None:
        """Add these workarounds to the cache, and note in the journal why each was needed."""
        if refusals:
            self.cache.put(json.dumps(sorted(self._cached_workarounds() | refusals.keys())))
        for workaround, refusal in refusals.items():
            self.note(
                f"{workaround} for {self.name.replace('/', ' ')}",
                msg(
                    "{model} refused a request ({reason}), so it now gets {workaround}.",
                    model=self.name,
                    reason=refusal.reason,
                    workaround=describe_workaround(workaround),
                ),
            )


def _effective_workarounds(tried: dict[str, BadRequest]) -> dict[str, BadRequest]:
    """Keep only the tried workarounds that got past their refusal.

    A workaround did nothing if the same refusal came again, but for its request id.
    """
    last = {re.sub(r"[\w-]*\d[\w-]*", "", each.reason): name for name, each in tried.items()}
    return {name: tried[name] for name in last.values()}


def _first_untried(workarounds: list[str], request: ChatRequest) -> str | None:
    """Return the first of these workarounds that the request does not use yet, or None."""
    return next((each for each in workarounds if each not in request.workarounds), None)
