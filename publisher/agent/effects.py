"""Guards tool calls with side effects: asks a person if need be, and never repeats one blindly."""

from collections.abc import Callable
from dataclasses import dataclass, field
from uuid import uuid4

from publisher.domain.journal import Journal, JsonValue

# Entries of these kinds say what was done outside, so they must outlive any retry.
EFFECT_KINDS = ("effect", "effect result")
UNKNOWN_OUTCOME_ADVICE = (
    "It may or may not have taken effect. Do not call it again; say that it must be checked."
)


@dataclass(frozen=True)
class Proposal:
    """A tool call that waits for a person to confirm it."""

    tool: str
    arguments: dict[str, JsonValue]
    request_id: str
    cut_short: int = 0  # how often it was begun before, with nobody sure that it did nothing
    id: str = field(default="", kw_only=True)  # by which a conversation approves or declines it


# Answers for a person, or raises to suspend the agent until one has answered.
Confirm = Callable[[Proposal], bool]


class CallRefused(Exception):
    """Raised when a tool call is not allowed to go ahead. The message is for the model."""


@dataclass(frozen=True)
class SideEffect:
    """The journal's record of one call with side effects, shared across an agent's whole run."""

    journal: Journal
    tool: str
    arguments: dict[str, JsonValue]
    confirm: Confirm | None

    def begin(self, *, needs_confirmation: bool, idempotent: bool) -> str:
        """Get any confirmation needed, record that the call is starting, and return its request id.

        Raises `CallRefused` if it is declined, or was cut short before and may not be repeated.
        """
        journal = self.journal
        request_id = journal.once("request id", "effect", str, lambda: uuid4().hex)
        if needs_confirmation and not self._ask_confirmation("confirmed", request_id):
            raise CallRefused("the person declined it, so it was not done. Do not ask again.")
        attempt = 1
        while not idempotent and journal.read(f"begun {attempt}"):
            if not (
                self.confirm and self._ask_confirmation(f"again {attempt}", request_id, attempt)
            ):
                raise CallRefused(f"this call was cut short. {UNKNOWN_OUTCOME_ADVICE}")
            attempt += 1
        journal.write(f"begun {attempt}", "effect", self.tool)
        return request_id

    def _ask_confirmation(self, name: str, request_id: str, cut_short: int = 0) -> bool:
        """Ask a person to confirm the call, or replay their recorded answer. True means yes."""
        if (confirm := self.confirm) is None:
            raise CallRefused("it needs a person's confirmation, and there is nobody to ask.")
        proposal = Proposal(self.tool, self.arguments, request_id, cut_short)
        return self.journal.once(name, "effect", bool, lambda: bool(confirm(proposal)))
