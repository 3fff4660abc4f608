"""The settings of one source."""

from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit
from urllib.request import url2pathname

from pydantic import AfterValidator, ValidationInfo, field_validator, model_validator

from publisher.config.fields import Section, Zone, in_home, lower, web_address
from publisher.config.suggest import did_you_mean
from publisher.domain.secrets import redact

SOURCE_TYPES = ("feed", "weibo")
_OTHER_NAMES = {"rss": "feed", "atom": "feed", "微博": "weibo"}


def is_web_address(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def _known_type(typed: str) -> str:
    name = _OTHER_NAMES.get(lower(typed), lower(typed))
    if name not in SOURCE_TYPES:
        raise ValueError(f"{typed!r} is not a type of source. {did_you_mean(name, SOURCE_TYPES)}")
    return str(name)


class SourceSettings(Section):
    type: Annotated[str, AfterValidator(_known_type)] = "feed"
    url: str | None = None  # a web address or an absolute path; a hot list has its own default
    name: str | None = None
    timezone: Zone | None = None  # of dates that name none; the home's by default
    read_pages: bool = True  # false for a feed that carries whole articles

    @model_validator(mode="before")
    @classmethod
    def _from_one_word(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        name = _OTHER_NAMES.get(lower(given), lower(given))
        return {"type": name} if name in SOURCE_TYPES else {"url": given}

    @field_validator("url")
    @classmethod
    def _address_or_file(cls, url: str, info: ValidationInfo) -> str:
        if is_web_address(url):
            return web_address(url)
        if url.lower().startswith("file:"):
            url = url2pathname(urlsplit(url).path)
        elif "://" in url or not url:
            raise ValueError(f"{url!r} is neither an http(s) address nor a file.")
        return str(in_home(Path(url), info))

    @model_validator(mode="after")
    def _a_feed_has_an_address(self) -> Self:
        if self.type == "feed" and not self.url:
            raise ValueError("a feed needs a url: its web address, or a file.")
        return self

    @property
    def key(self) -> str:
        """Names the source in the database and in messages, so it holds no secret."""
        if self.type == "feed":
            return redact(self.url or "")
        return f"{self.type} {redact(self.url or '')}".strip()
