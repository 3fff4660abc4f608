"""Tries models in order, each behind a circuit breaker."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from threading import Lock
from typing import Protocol

from publisher.config.models import ModelSettings
from publisher.domain.errors import OutsideError, PermanentError, TransientError
from publisher.domain.events import log_event
from publisher.domain.sources import Breaker
from publisher.domain.time import Clock, system_clock
from publisher.i18n import join, msg
from publisher.llm.contract import ChatModel, ChatRequest, Completion

# These are about one request, and say nothing of the model's health.
_ABOUT_THE_REQUEST = ("content_filter", "context", "no_tools", "permanent")


class BreakerStore(Protocol):
    """Keeps each model's circuit breaker. `settings` is a hash of the model's settings."""

    def get_if_open(self, service: str, settings: str) -> Breaker | None:
        """Return the breaker if it is open, or else None."""

    def record_failure(self, service: str, settings: str, error: Exception) -> None:
        """Count a failure, unless the breaker is open already."""

    def record_success(self, service: str) -> None:
        """Reset the breaker."""


@dataclass
class BreakersInMemory:
    """A `BreakerStore` for a program that has no database."""

    clock: Clock = system_clock
    _breakers: dict[str, Breaker] = field(default_factory=dict)
    _lock: Lock = field(default_factory=Lock)

    def get_if_open(self, service: str, settings: str) -> Breaker | None:
        """Return the breaker if it is open, or else None."""
        breaker = self._breakers.get(service, Breaker())
        return breaker if breaker.is_open(self.clock(), settings, force=False) else None

    def record_failure(self, service: str, settings: str, error: Exception) -> None:
        """Count a failure, unless the breaker is open already."""
        with self._lock:
            if not self.get_if_open(service, settings):
                before = self._breakers.get(service, Breaker())
                self._breakers[service] = before.after_failure(error, self.clock(), settings)

    def record_success(self, service: str) -> None:
        """Reset the breaker."""
        self._breakers.pop(service, None)


@dataclass(frozen=True)
class ChainLink:
    """One model in a fallback chain, with its name and settings."""

    name: str  # as in publisher.yaml
    settings: ModelSettings
    model: ChatModel

    @property
    def service(self) -> str:
        """Return the name under which this model's circuit breaker is stored."""
        return f"model {self.name}"

    @property
    def fingerprint(self) -> str:
        """Hash the model's settings and key, so that changing either resets its breaker."""
        key = self.settings.api_key.get_secret_value() if self.settings.api_key else ""
        return sha256(f"{self.settings.model_dump_json()}{key}".encode()).hexdigest()


@dataclass
class FallbackChain:
    """A model that tries several models in order until one answers.

    It serves one conversation, which stays with the model that it has moved to. A model whose
    breaker is open goes to the back rather than out: when nothing else answers, asking it loses
    nothing, and a topped-up account works again at once.
    """

    links: Sequence[ChainLink]
    breakers: BreakerStore
    note: Callable[[str, str], None]  # as `Journal.note`
    _failed: dict[str, str] = field(default_factory=dict)
    _answering: ChainLink | None = None

    @property
    def name(self) -> str:
        """Return the name of the model that answered last, or else of the first one."""
        return (self._answering or self.links[0]).model.name

    def complete(self, request: ChatRequest) -> Completion:
        """Return the first reply that any model gives, trying the healthy ones first."""
        errors: list[OutsideError] = []
        failures = self._open_breakers() | self._failed
        for link in sorted(self.links, key=lambda link: link.name in failures):
            try:
                completion = link.model.complete(request)
            except OutsideError as error:
                errors.append(error)
                failures[link.name] = self._failed[link.name] = str(error)
                if error.kind not in _ABOUT_THE_REQUEST:
                    self.breakers.record_failure(link.service, link.fingerprint, error)
                continue
            self.breakers.record_success(link.service)
            self._failed.pop(link.name, None)
            has_moved, self._answering = link is not self._answering, link
            if passed := self.links[: self.links.index(link)]:
                why = join(" ", (failures[each.name] for each in passed))
                message = msg(
                    "Fell back from {first} to {second}. {reasons}",
                    first=passed[0].model.name,
                    second=link.model.name,
                    reasons=why,
                )
                self.note(f"fallback to {link.name}", message)
                if has_moved:
                    log_event("model.fallback", model=link.model.name, error=why)
            return completion
        raise _combine_errors(errors)

    def _open_breakers(self) -> dict[str, str]:
        """Return, by name, why each model whose circuit breaker is open last failed."""
        return {
            link.name: msg(
                "{model} is resting after this failure: {reason}",
                model=link.model.name,
                reason=breaker.fault.message,
            )
            for link in self.links
            if (breaker := self.breakers.get_if_open(link.service, link.fingerprint))
            and breaker.fault
        }


def _combine_errors(errors: Sequence[OutsideError]) -> OutsideError:
    """Merge the errors of all the models into one, of the kind that is easiest to recover from.

    That is a transient one; else a prompt that is too long; else the first.
    """
    if len(errors) == 1:
        return errors[0]
    message = msg(
        "None of the {count} models answered. {reasons}",
        count=len(errors),
        reasons=join(" ", errors),
    )
    if transient := [error for error in errors if isinstance(error, TransientError)]:
        soonest = min(transient, key=lambda error: error.retry_after or 0)
        return TransientError(message, kind=soonest.kind, retry_after=soonest.retry_after)
    too_long = any(error.kind == "context" for error in errors)
    return PermanentError(message, kind="context" if too_long else errors[0].kind)
