"""Tries models in order, each behind a circuit breaker."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from hashlib import sha256

from publisher.config.models import ModelSettings
from publisher.domain.errors import OutsideError, PermanentError, TransientError
from publisher.llm.contract import ChatRequest, Completion, Model
from publisher.storage.breakers import Breakers

# These are about one request, and say nothing of the model's health.
_ABOUT_THE_REQUEST = ("content_filter", "context", "no_tools", "permanent")


@dataclass(frozen=True)
class Link:
    name: str  # as in publisher.yaml
    settings: ModelSettings
    model: Model

    @property
    def service(self) -> str:
        return f"model {self.name}"

    @property
    def fingerprint(self) -> str:
        key = self.settings.api_key.get_secret_value() if self.settings.api_key else ""
        return sha256(f"{self.settings.model_dump_json()}{key}".encode()).hexdigest()


@dataclass
class Chain:
    """Serves one conversation, which stays with the model that it has moved to.

    A resting model goes to the back rather than out: when nothing else answers, asking it loses
    nothing, and a topped-up account works again at once.
    """

    links: Sequence[Link]
    breakers: Breakers
    note: Callable[[str, str], None]  # as `Journal.note`
    _failed: dict[str, str] = field(default_factory=dict)
    _answering: Link | None = None

    @property
    def name(self) -> str:
        return (self._answering or self.links[0]).model.name

    def complete(self, request: ChatRequest) -> Completion:
        errors: list[OutsideError] = []
        troubles = self._resting() | self._failed
        for link in sorted(self.links, key=lambda link: link.name in troubles):
            try:
                completion = link.model.complete(request)
            except OutsideError as error:
                errors.append(error)
                troubles[link.name] = self._failed[link.name] = str(error)
                if error.kind not in _ABOUT_THE_REQUEST:
                    self.breakers.failed(link.service, link.fingerprint, error)
                continue
            self.breakers.succeeded(link.service)
            self._failed.pop(link.name, None)
            self._answering = link
            if passed := self.links[: self.links.index(link)]:
                why = " ".join(troubles[each.name] for each in passed)
                said = f"Fell back from {passed[0].model.name} to {link.model.name}. {why}"
                self.note(f"fallback to {link.name}", said)
            return completion
        raise _most_hopeful(errors)

    def _resting(self) -> dict[str, str]:
        return {
            link.name: f"{link.model.name} is resting after this failure: {breaker.fault.message}"
            for link in self.links
            if (breaker := self.breakers.resting(link.service, link.fingerprint)) and breaker.fault
        }


def _most_hopeful(errors: Sequence[OutsideError]) -> OutsideError:
    """One that waiting may cure; else one that a shorter prompt may; else the first."""
    if len(errors) == 1:
        return errors[0]
    message = f"None of the {len(errors)} models answered. {' '.join(map(str, errors))}"
    if passing := [error for error in errors if isinstance(error, TransientError)]:
        soonest = min(passing, key=lambda error: error.retry_after or 0)
        return TransientError(message, kind=soonest.kind, retry_after=soonest.retry_after)
    too_long = any(error.kind == "context" for error in errors)
    return PermanentError(message, kind="context" if too_long else errors[0].kind)
