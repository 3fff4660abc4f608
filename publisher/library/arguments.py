"""Checks what a program passes to the library, so that a mistake is named where it is made."""

import inspect
import math
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import get_origin

from publisher.agent.effects import Confirm, Proposal
from publisher.domain.journal import JsonValue, to_json


def describe_value(value: object) -> str:
    """Name a wrong value in a few words. Text and data may be private, so they get only a type."""
    if isinstance(value, bool | int | float | None) or get_origin(value):
        return repr(value)
    if isinstance(value, type):
        return f"the class {value.__name__}"
    if inspect.isroutine(value):
        return f"the function {value.__name__}"
    name = type(value).__name__
    if name in ("str", "list", "tuple", "set", "dict"):
        return f"a {'string' if name == 'str' else name}"
    return f"an instance of {name}"


def wrong_type(name: str, wanted: str, value: object, advice: str = "") -> TypeError:
    """Build the error for an argument of the wrong type."""
    return TypeError(f"{name} must be {wanted}, not {describe_value(value)}. {advice}".strip())


def require_text(name: str, value: object, advice: str = "") -> None:
    """Raise TypeError unless the value is a string."""
    if not isinstance(value, str):
        raise wrong_type(name, "a string", value, advice)


def require_message(name: str, value: object) -> None:
    """Raise unless the value is a string with something in it, which a model can be sent."""
    advice = ""
    if isinstance(value, list | tuple):
        advice = "For several messages, use agent.conversation() and say() each of the user's."
    elif isinstance(value, Mapping) or hasattr(value, "model_dump_json"):
        advice = "Write data out as text first, such as with json.dumps() or model_dump_json()."
    require_text(name, value, advice)
    if not str(value).strip():
        raise ValueError(f"{name} is empty.")


def require_callback(name: str, value: object) -> None:
    """Raise TypeError unless the value is None, or a plain function of one argument."""
    if value is None:
        return
    if not callable(value):
        raise wrong_type(name, "a function of one argument", value)
    # Nobody would await it, and as an answer to `confirm` its coroutine would pass for a yes.
    if any(map(inspect.iscoroutinefunction, (value, type(value).__call__))):
        raise TypeError(f"{name} must be a plain function, not async.")
    try:
        inspect.signature(value).bind(None)
    except TypeError:
        raise TypeError(f"{name} must be a function of one argument.") from None
    except ValueError:  # Some built-in functions have no signature.
        return


def guard_confirm(confirm: Confirm | None) -> Confirm | None:
    """Check `confirm`, and wrap it so that an answer such as "n" cannot pass for a yes."""
    require_callback("confirm", confirm)
    if confirm is None:
        return None

    def ask(proposal: Proposal) -> bool:
        answer = confirm(proposal)
        if answer and answer != bool(answer):
            raise wrong_type("The answer of confirm", "True or False", answer)
        return answer

    return ask


def require_number(name: str, value: object, minimum: float, *, whole: bool = True) -> None:
    """Raise unless the value is a number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise wrong_type(name, "a number", value)
    if whole and not isinstance(value, int):
        raise wrong_type(name, "a whole number", value)
    if not minimum <= value < math.inf:
        raise ValueError(f"{name} must be at least {minimum}.")


def require_list(name: str, value: object, example: str) -> None:
    """Raise TypeError unless the value holds several things, as a list or a tuple does."""
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise wrong_type(name, "a list", value, f"Write {name}={example}.")


def require_path(name: str, value: object) -> None:
    """Raise TypeError unless the value is None or a path."""
    if not isinstance(value, str | PathLike | None):
        raise wrong_type(name, "a file's path", value)


def require_step(
    function: object, for_each: object, concurrency: object, others: Mapping[str, object]
) -> None:
    """Raise unless these can make a workflow's step. `others` are its optional functions."""
    if not (callable(function) and hasattr(function, "__name__")):
        raise wrong_type("A step", "a function", function, "Give its options by keyword.")
    if inspect.iscoroutinefunction(function):
        raise ValueError(f"{function.__name__} must be a plain function, not async.")
    if not isinstance(for_each, str | None):
        raise wrong_type("for_each", "the name of a step or an input", for_each)
    require_number("concurrency", concurrency, 1)
    for name, other in others.items():
        if other is not None and not callable(other):
            raise wrong_type(name, "a function", other)
        if inspect.iscoroutinefunction(other):
            raise TypeError(f"{name} must be a plain function, not async.")


def convert_inputs(inputs: object) -> dict[str, JsonValue]:
    """Return a workflow's inputs as JSON values, or raise TypeError naming the one at fault."""
    if not isinstance(inputs, Mapping | None):
        raise wrong_type("inputs", "a dict by name", inputs, 'Write run({"cities": cities}).')
    converted = {}
    for name, value in (inputs or {}).items():
        require_text("An input's name", name)
        try:
            converted[name] = to_json(value)
        except ValueError:
            raise TypeError(
                f"The input {name} cannot be written as JSON. Pass text, numbers, dates, "
                "dataclasses or pydantic models, or lists and dicts of them."
            ) from None
    return converted
