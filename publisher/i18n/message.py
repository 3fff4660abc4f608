"""A string that remembers its gettext id and its values, so that it can be translated later."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, wraps
from string import Formatter
from typing import Annotated, Any, Self

Value = str | int | float
STORED_ID = "$msgid"  # the key that marks a stored message in JSON
COMMAND_LINE_ADVICE = "{at_command_line}"


def _serialize(message: "Msg", info: Any) -> object:
    """Return the id and values when pydantic dumps for storage, and otherwise the English."""
    if info.context == STORED_ID:
        return {STORED_ID: message.id, **message.values}
    return str.__str__(message)


@cache
def _make_serializer() -> object:
    """Make the serializer that pydantic uses for a `Msg`. It is late, to keep `--help` quick."""
    from pydantic_core import SchemaSerializer, core_schema

    serialization = core_schema.plain_serializer_function_ser_schema(_serialize, info_arg=True)
    return SchemaSerializer(core_schema.any_schema(serialization=serialization))


class Msg(str):
    """An English message that keeps its gettext id and values. Make one with `msg`.

    It is an ordinary string to logs, models, plugins and `--json`. `+`, `str()` and `join` keep
    it translatable; an f-string, a slice or any other string method gives plain English.
    """

    __pydantic_serializer__ = property(lambda _: _make_serializer())
    id: str
    values: Mapping[str, Value]

    def __new__(cls, id: str, values: Mapping[str, Value]) -> Self:
        message = super().__new__(cls, "".join(text for text, _ in fill(id, values)))
        message.id, message.values = id, values
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return Msg, (self.id, self.values)

    def __str__(self) -> str:
        return self

    def __add__(self, other: str) -> str:
        if type(other) is str and other in (" ", "."):  # These differ in Chinese.
            return Msg("{0}" + other, {"0": self})
        return join("", (self, other)) if type(other) in (str, Msg) else NotImplemented

    def __radd__(self, other: str) -> str:
        return join("", (other, self))


class _KeepAsIs:
    """Tells pydantic to leave a field's value alone: it would copy a `Msg` into a plain string."""

    def __get_pydantic_core_schema__(self, _type: object, _handler: object) -> dict[str, str]:
        return {"type": "any"}


AS_IS = _KeepAsIs()
Text = Annotated[str, AS_IS]
"""The type of a stored field that may hold a `Msg`. In a `str` field it comes back as English."""


def fill(template: str, values: Mapping[str, Value]) -> Iterator[tuple[str, bool]]:
    """Yield a template's own words and its values in order, each with whether it is a value."""
    for words, name, spec, _ in Formatter().parse(template):
        if words:
            yield words, False
        if name is not None:
            yield format(values[name], spec) if spec else str(values[name]), True


def msg(id: str, /, **values: object) -> Msg:
    """Make a translatable message, as in `msg("There is no article {number}.", number=7)`.

    The id must be a literal, so that it can be extracted. A value may be another message, or an
    error that holds one.
    """
    return Msg(id, {name: _as_value(value) for name, value in values.items()})


def _as_value(value: Any) -> Value:
    """Keep a number, so that `{count:,}` can format it, and turn anything else into text."""
    kept: Value = value if type(value) in (int, float) else str(value)
    return kept


def plural(singular: str, many: str, /, count: int, **values: object) -> Msg:
    """Make a message in the form that suits `count`, which it can show as `{count}`."""
    return msg(singular if count == 1 else many, count=count, **values)


def join(separator: str, parts: Iterable[object]) -> str:
    """Join messages and other text, keeping them translatable. Empty parts are left out."""
    texts = [text for text in map(str, parts) if text]
    if len(texts) < 2:
        return texts[0] if texts else ""
    values = {str(place): text for place, text in enumerate(texts)}
    return Msg(separator.join(f"{{{name}}}" for name in values), values)


def advice(at_command_line: str, on_desk: str = "") -> Msg:
    """Make advice that names a command, with what the desk and chat say instead, if anything."""
    return Msg(COMMAND_LINE_ADVICE, {"at_command_line": at_command_line, "on_desk": on_desk})


def keeps_translation(clean: Callable[[str], str]) -> Callable[[str], str]:
    """Let a function that cleans text, such as one that masks secrets, clean a message's values.

    If cleaning the values does not give the same English as cleaning the whole, the clean English
    is returned, untranslatable.
    """

    @wraps(clean)
    def clean_message(text: str) -> str:
        cleaned = clean(text)
        if not isinstance(text, Msg):
            return cleaned
        if cleaned == text:
            return text
        values = {k: clean_message(v) if isinstance(v, str) else v for k, v in text.values.items()}
        message = Msg(text.id, values)
        return message if message == cleaned else cleaned

    return clean_message
