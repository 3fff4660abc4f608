"""Calls that change something outside: confirmed if need be, and never repeated blindly."""

from collections.abc import Callable
from dataclasses import dataclass
from uuid import uuid4

from pydantic import JsonValue

from publisher.domain.journal import Journal

# Entries of these kinds say what was done outside, so they must outlive any retry.
EFFECT_KINDS = ("effect", "effect result")
UNKNOWN = "It may or may not have taken effect. Do not call it again; say that it must be checked."


@dataclass(frozen=True)
class Proposal:
    """A call that waits for a person's yes."""

    tool: str
    arguments: dict[str, JsonValue]
    request_id: str
    cut_short: int = 0  # how often it was begun before, with nobody knowing how that ended


# Answers for a person, or raises to suspend the agent until one has answered.
Confirm = Callable[[Proposal], bool]


class Withheld(Exception):
    """The call was not made. The message is for the model."""


@dataclass(frozen=True)
class Effect:
    """One call's record, shared by every conversation of its agent's run."""

    journal: Journal
    tool: str
    arguments: dict[str, JsonValue]
    confirm: Confirm | None

    def begin(self, *, needs_a_yes: bool, idempotent: bool) -> str:
        """Records the intent, and gives the call's request id."""
        journal = self.journal
        request_id = journal.once("request id", "effect", str, lambda: uuid4().hex)
        if needs_a_yes and not self._agreed("confirmed", request_id):
            raise Withheld("the person declined it, so it was not done. Do not ask again.")
        attempt = 1
        while not idempotent and journal.read(f"begun {attempt}"):
            if not (self.confirm and self._agreed(f"again {attempt}", request_id, attempt)):
                raise Withheld(f"this call was cut short. {UNKNOWN}")
            attempt += 1
        journal.write(f"begun {attempt}", "effect", self.tool)
        return request_id

    def _agreed(self, name: str, request_id: str, cut_short: int = 0) -> bool:
        if (confirm := self.confirm) is None:
            raise Withheld("it needs a person's confirmation, and there is nobody to ask.")
        proposal = Proposal(self.tool, self.arguments, request_id, cut_short)
        return self.journal.once(name, "effect", bool, lambda: bool(confirm(proposal)))
