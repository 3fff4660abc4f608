"""Holds the `quote` fields of an agent's answer to the words that the agent was given."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from publisher.agent.errors import SoftValidationError
from publisher.config.step_settings import QUOTE_TYPE
from publisher.domain.journal import JsonValue
from publisher.domain.text import join_with_and, shorten
from publisher.i18n import msg
from publisher.sources.documents.quotes import QuotedText

_MAX_NAMED = 10


def is_quote_type(declared: object) -> bool:
    """Tell whether a field's declared type is a quote, optional or not, or a list of them."""
    return isinstance(declared, str) and bool(QUOTE_TYPE.fullmatch(declared.strip()))


def _map_quotes(declared: Any, value: Any, change: Callable[[str], str]) -> Any:
    """Return an answer with `change` applied to each of its quotes."""
    if isinstance(value, list):
        inner = declared[0] if isinstance(declared, list) else declared
        return [_map_quotes(inner, each, change) for each in value]
    if isinstance(value, dict):
        return {name: _map_quotes(declared[name], each, change) for name, each in value.items()}
    return change(value) if value and is_quote_type(declared) else value


def describe_misquotes(quotes: list[str]) -> str:
    """Tell a model which of its quotations are not in the text."""
    return msg(
        "These words are not in the text: {quotes}. Copy each quotation exactly, in one piece.",
        quotes=join_with_and(f"“{shorten(each, 200)}”" for each in quotes[:_MAX_NAMED]),
    )


@dataclass(frozen=True)
class QuoteCheck:
    """Looks for an answer's quotes in the prompt that it answers."""

    declared: dict[str, Any] | None  # the step's `output`
    prompt: str

    def require_found(self, answer: object) -> None:
        """Raise `SoftValidationError` if the prompt lacks any of the quotes."""
        if isinstance(answer, BaseModel) and (wrong := self._empty_misquotes(answer)[1]):
            raise SoftValidationError(describe_misquotes(wrong))

    def dump(self, answer: BaseModel) -> JsonValue:
        """Return the answer as data, with any misquote emptied: it is not worth losing the rest."""
        return self._empty_misquotes(answer)[0]

    def _empty_misquotes(self, answer: BaseModel) -> tuple[JsonValue, list[str]]:
        given, wrong = QuotedText(self.prompt), []

        def keep_if_found(quote: str) -> str:
            if quote in given:
                return quote
            wrong.append(quote)
            return ""

        return _map_quotes(self.declared, answer.model_dump(mode="json"), keep_if_found), wrong
