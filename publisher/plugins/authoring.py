"""The decorators and values that a plugin's author uses."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Protocol, TypeVar, overload

from pydantic import ConfigDict, Field, SecretStr, ValidationInfo, field_validator, model_validator
from pydantic.dataclasses import dataclass as validated

from publisher.config.extensions import PluginRole
from publisher.config.fields import Section, resolve_in_home
from publisher.domain.secrets import register_secret
from publisher.i18n import msg
from publisher.plugins.errors import describe_plugin_error

DECLARATION_ATTRIBUTE = "__publisher_plugin__"
_STEP_SECONDS = 600.0
_STRICT = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
_Count = Annotated[int, Field(ge=0, lt=10**12)]


class Options(Section):
    """The base of a plugin's options. A `Path` starts at the home; a `SecretStr` is never shown."""

    model_config = ConfigDict(validate_default=True)

    @field_validator("*")
    @classmethod
    def _resolve_paths_and_hide_secrets(cls, value: Any, info: ValidationInfo) -> Any:
        """Resolve a path against the home, and register a secret so that it is never shown."""
        if isinstance(value, SecretStr):
            secret = register_secret(value.get_secret_value())
            if address := re.fullmatch("https?://[^/]+(/.+)", secret):
                register_secret(address[1])  # HTTP libraries name a webhook's path by itself.
        return resolve_in_home(value, info) if isinstance(value, Path) else value

    @classmethod
    def model_validate(cls, *arguments: Any, **keywords: Any) -> Any:
        """Validate the options, reporting a crash in the author's validator as a ValueError."""
        try:
            return super().model_validate(*arguments, **keywords)
        except ValueError:
            raise
        except (Exception, SystemExit) as error:  # noqa: BLE001  (the plugin boundary)
            raise ValueError(
                msg("its validator failed at {error}", error=describe_plugin_error(error))
            ) from None


@validated(frozen=True, config=_STRICT)
class Item:
    """One entry of a source, in plain text."""

    title: str
    url: str | None = None
    text: str = ""
    published: datetime | str | None = None
    heat: float | None = None
    key: str = ""  # stable within its source; by default its address


@validated(frozen=True, config=_STRICT)
class Doubt:
    """Something for the editor to look at: in each sentence with `words`, or in the article."""

    reason: Annotated[str, Field(min_length=1)]
    words: str = ""


@validated(frozen=True, config=_STRICT)
class Reads:
    """One post's running totals. Unknown is None, not 0."""

    reads: _Count | None
    id: str | None = None
    url: str | None = None
    title: str | None = None
    published: date | None = None
    shares: _Count | None = None
    likes: _Count | None = None
    comments: _Count | None = None
    follows: _Count | None = None

    @model_validator(mode="after")
    def _require_post_identifier(self) -> "Reads":
        if not (self.id or self.url or self.title):
            raise ValueError(msg("it needs an id, a url or a title."))
        return self


@dataclass(frozen=True, kw_only=True)
class Post:
    """An article as it is to be published, with its sources, its notice and its images inside."""

    key: str  # letters and digits; the same in every attempt at one delivery
    title: str
    digest: str
    markdown: str
    html: str
    tags: tuple[str, ...]
    category: str | None
    slug: str
    language: str
    date: datetime
    cover: bytes = field(repr=False)  # its own picture, or else a card with its title
    cover_type: str  # "image/jpeg" or "image/png"


class _DestinationMethods(Protocol):
    """The methods that a plugin's destination class must have."""

    def create(self, post: Post, /) -> str | int: ...

    def release(self, id: str, post: Post, /) -> str: ...


@dataclass(frozen=True)
class Declaration:
    """What a decorator records on a plugin's function or class: its role and how to run it."""

    role: PluginRole
    side_effects: bool = False
    idempotent: bool = False
    timeout: float = 60
    templates: tuple[str, ...] = ()


T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., object])
S = TypeVar("S", bound=Callable[..., Iterable[Item]])
C = TypeVar("C", bound=Callable[..., Iterable[Doubt]])
R = TypeVar("R", bound=Callable[..., Iterable[Reads]])
D = TypeVar("D", bound=type[_DestinationMethods])


def _declare(target: T, declaration: Declaration) -> T:
    """Store the mark on a plugin's function or class, and return that function or class."""
    setattr(target, DECLARATION_ATTRIBUTE, declaration)
    return target


def source(function: S, /) -> S:
    """Declare a function that yields `Item`s as a type of source.

    It may take `page` (the bytes at the source's url), `url` and `options`.
    """
    return _declare(function, Declaration("source"))


def check(function: C, /) -> C:
    """Declare a function that yields `Doubt`s as a check of every article.

    It may take `article`, `sentences`, `sources` and `options`.
    """
    return _declare(function, Declaration("check"))


def readership_provider(function: R, /) -> R:
    """Declare a function that yields `Reads` as a provider of a destination's read counts.

    It may take `posts` (their addresses, by id), `since` and `options`.
    """
    return _declare(function, Declaration("readership provider", timeout=_STEP_SECONDS))


def destination(kind: D, /) -> D:
    """Declare a class as a type of destination.

    It has `create` and `release`, and perhaps `find`, `update`, `remove`, `take_down` and `check`.
    Its `__init__` may take `options`.
    """
    return _declare(kind, Declaration("destination", timeout=120))


@overload
def step(function: F, /) -> F: ...
@overload
def step(
    *,
    side_effects: bool = ...,
    idempotent: bool = ...,
    timeout: float = ...,
    templates: Sequence[str] = ...,
) -> Callable[[F], F]: ...
def step(
    function: F | None = None,
    /,
    *,
    side_effects: bool = False,
    idempotent: bool = False,
    timeout: float = _STEP_SECONDS,
    templates: Sequence[str] = (),
) -> F | Callable[[F], F]:
    """Declare a function as a kind of workflow step.

    It returns data from `inputs`, `item` and `options`, or takes `article` and returns it changed.

    With `side_effects` it may take `request_id`, and is repeated after a crash only if a person
    agrees or it is `idempotent`. The options named in `templates` are filled in like a prompt.
    """
    declaration = Declaration(
        "step", side_effects or idempotent, idempotent, timeout, tuple(templates)
    )
    return (
        (lambda later: _declare(later, declaration))
        if function is None
        else _declare(function, declaration)
    )
