"""Defines how an agent's run fails, and words validation errors for the model."""

from typing import Literal, get_args

from pydantic import ValidationError

from publisher.domain.errors import PublisherError
from publisher.domain.labels import format_step_name
from publisher.domain.secrets import redact_error
from publisher.domain.text import shorten, strip_controls
from publisher.i18n import join, msg

DEFAULT_AGENT_NAME = "agent"
_Failure = Literal["bad_answer", "limit", "loop"]
# A fault of one of these kinds lies in the recorded replies, so replaying them would fail again.
AGENT_FAILURES: tuple[str, ...] = get_args(_Failure)
_MAX_PROBLEMS = 8
# Pydantic's own words, which the model is sent. A person sees them if the last repair fails too.
_COMMON_PROBLEMS: dict[str, str] = {
    message: message
    for message in (
        msg("Field required"),
        msg("Input should be a valid string"),
        msg("Input should be a valid array"),
        msg("Input should be an object"),
        msg("Input should be a valid integer"),
        msg("Input should be a valid integer, unable to parse string as an integer"),
        msg("Input should be a valid number"),
        msg("Input should be a valid boolean"),
    )
}


class AgentFailed(PublisherError):
    """The model was reached, but the run ended without a usable answer."""

    def __init__(self, message: str, *, kind: _Failure) -> None:
        super().__init__(message, kind=kind)


class SoftValidationError(ValueError):
    """Raised by a check for an answer that is worth a repair, but better than none."""


def describe_agent(name: str) -> str:
    """Name an agent at the start of a sentence."""
    if name == DEFAULT_AGENT_NAME:
        return msg("The agent")
    return msg("The {name} agent", name=format_step_name(name))


def describe_validation_error(error: ValueError) -> str:
    """Describe what is wrong and where, without pydantic's links and echoes of the input."""
    words = str(error)
    if isinstance(error, ValidationError):
        problems = []
        for problem in error.errors()[:_MAX_PROBLEMS]:
            cause = (
                problem.get("ctx", {}).get("error") if problem["type"] == "value_error" else None
            )
            message = cause or _COMMON_PROBLEMS.get(problem["msg"], problem["msg"])
            problems.append(join(": ", [".".join(map(str, problem["loc"])), message]))
        words = join("; ", problems)
    return shorten(strip_controls(redact_error(words)), 4000)
