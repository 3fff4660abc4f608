"""Defines how an agent's run fails, and words validation errors for the model."""

from typing import Literal, get_args

from pydantic import ValidationError

from publisher.domain.errors import PublisherError
from publisher.domain.secrets import redact_error
from publisher.domain.text import shorten, strip_controls

_Failure = Literal["bad_answer", "limit", "loop"]
# A fault of one of these kinds lies in the recorded replies, so replaying them would fail again.
AGENT_FAILURES: tuple[str, ...] = get_args(_Failure)
_MAX_PROBLEMS = 8


class AgentFailed(PublisherError):
    """The model was reached, but the run ended without a usable answer."""

    def __init__(self, message: str, *, kind: _Failure) -> None:
        super().__init__(message, kind=kind)


class SoftValidationError(ValueError):
    """Raised by a check for an answer that is worth a repair, but better than none."""


def describe_validation_error(error: ValueError) -> str:
    """Describe what is wrong and where, without pydantic's links and echoes of the input."""
    words = str(error)
    if isinstance(error, ValidationError):
        problems = []
        for problem in error.errors()[:_MAX_PROBLEMS]:
            place = ".".join(map(str, problem["loc"]))
            message = problem["msg"].removeprefix("Value error, ")
            problems.append(f"{place}: {message}" if place else message)
        words = "; ".join(problems)
    return shorten(strip_controls(redact_error(words)), 4000)
