"""Every tool that the assistant has. All that they give passes through the masking."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from publisher.actions.outputs import readable
from publisher.agent.tools import Tool, tool
from publisher.assistant.lookups import Lookups
from publisher.assistant.privacy import Masking
from publisher.assistant.proposals import Proposer
from publisher.config.templates import inert
from publisher.domain.errors import Fault, Refused
from publisher.domain.journal import to_json

_RESULT_CHARACTERS = 8000


def assistant_tools(lookups: Lookups, proposer: Proposer, mask: Masking) -> list[Tool[..., Any]]:
    """Build the assistant's tools, each wrapped so that its results are masked."""
    functions: tuple[Callable[..., object], ...] = (
        lookups.overview,
        lookups.performance,
        lookups.search_coverage,
        lookups.list_articles,
        lookups.read_article,
        lookups.list_runs,
        lookups.read_run,
        proposer.propose_run,
        proposer.propose_rejection,
    )
    return [
        tool(max_chars=_RESULT_CHARACTERS)(_with_masked_output(each, mask)) for each in functions
    ]


def _with_masked_output(function: Callable[..., object], mask: Masking) -> Callable[..., str]:
    """Wrap a tool's function to mask its errors and result, and return that in <source> tags."""

    @wraps(function)
    def call(**arguments: object) -> str:
        try:
            text = readable(to_json(function(**arguments)))
        except Exception as error:  # noqa: BLE001  (a tool's boundary; errors are masked too)
            raise Refused(mask(Fault.of(error).message)) from None
        return f"<source>\n{inert(mask(text))}\n</source>"

    return call
