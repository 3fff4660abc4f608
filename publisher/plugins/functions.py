"""Fits a plugin's tools, sources, checks and readership providers to their contracts."""

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial, wraps
from typing import Any
from zoneinfo import ZoneInfo

from publisher.agent.tools import Tool, ToolOptions
from publisher.checks.contract import CheckInput
from publisher.config.extensions import PluginPart
from publisher.domain import stories
from publisher.domain.errors import OutsideError
from publisher.domain.flags import Flag
from publisher.domain.journal import to_json
from publisher.domain.posts import Remote
from publisher.domain.readings import ReadsRow
from publisher.domain.secrets import mask_known
from publisher.domain.text import one_line, strip_controls
from publisher.plugins.authoring import Doubt, Item, Reads
from publisher.plugins.calling import PluginCode, iter_validated
from publisher.readership.contract import Counted
from publisher.sources.contract import Payload
from publisher.sources.dates import read_date
from publisher.sources.entries import distinct, entry_item
from publisher.sources.urls import web_link


def tool_part(code: PluginCode, conduct: ToolOptions) -> PluginPart:
    """Wrap a plugin's function as an agent's tool, hiding its `options` argument from the model."""
    signature = inspect.signature(code.thing)
    for_the_model = [each for name, each in signature.parameters.items() if name != "options"]

    def make(options: object) -> Tool[..., Any]:
        @wraps(code.thing)
        def call(**given: object) -> object:
            work = partial(code.call, **given, options=options)
            return code.guarded(lambda: to_json(work()))

        call.__signature__ = signature.replace(parameters=for_the_model)  # type: ignore[attr-defined]
        return Tool(call, conduct)

    try:
        make(None).schema  # noqa: B018
    except (NameError, TypeError, RuntimeError) as error:
        raise code.misfit(f"has an argument of a type that no model can give: {error}") from None
    return code.part(make)


def source_part(code: PluginCode) -> PluginPart:
    """Validate a plugin's source function, and wrap it as a reader that returns a listing."""
    code.require_parameters_among("page", "url", "options")

    def read(options: object, payload: Payload, zone: ZoneInfo) -> stories.Listing:
        page, url = payload.body, payload.origin

        def work() -> stories.Listing:
            given = iter_validated(Item, code.call(page=page, url=url, options=options))
            return stories.Listing(
                code.name, tuple(distinct(_convert_item(i, url, zone) for i in given))
            )

        return code.guarded(work)

    if "url" in code.parameters and "page" not in code.parameters:
        raise code.misfit("takes url only with page. Make the address one of its options.")
    return code.part(lambda options: partial(read, options), needs_url="page" in code.parameters)


def _convert_item(given: Item, base: str, zone: ZoneInfo) -> stories.Item | None:
    """Convert a plugin's `Item` to an internal one, parsing its date and resolving its URL."""
    when = given.published
    if isinstance(when, datetime):
        when = when.isoformat()
    published = read_date(when, zone) if when else None
    url = web_link(given.url or "", base)
    item = entry_item(given.key, given.title, url, published, strip_controls(given.text).strip())
    return item and replace(item, heat=given.heat)


def check_part(code: PluginCode) -> PluginPart:
    """Validate a plugin's check function, and wrap it as a check that returns flags."""
    code.require_parameters_among("article", "sentences", "sources", "options")

    def check(options: object, subject: CheckInput) -> list[Flag]:
        offered = {
            "article": subject.content,
            "sentences": [each.text for each in subject.sentences],
            "sources": ["\n\n".join(each.passages) for each in subject.sources],
        }
        doubts = code.guarded(
            lambda: list(iter_validated(Doubt, code.call(**offered, options=options)))
        )
        return [flag for doubt in doubts for flag in _doubt_to_flags(code.name, doubt, subject)]

    return code.part(lambda options: partial(check, options))


def _doubt_to_flags(kind: str, doubt: Doubt, subject: CheckInput) -> list[Flag]:
    """Return a flag for each sentence that has the doubt's words, or else one for the article."""
    words, reason = doubt.words, one_line(mask_known(doubt.reason))
    holding = [s.raw for s in subject.sentences if words and (words in s.text or words in s.raw)]
    # With no `doubted`, two reasons to doubt one sentence stay two flags.
    return [Flag(kind, sentence, reason) for sentence in holding or [""]]


def readership_part(code: PluginCode) -> PluginPart:
    """Validate a plugin's readership function, and wrap it as a provider of read counts."""
    code.require_parameters_among("posts", "since", "options")
    return code.part(partial(_PluginReadership, code))


@dataclass(frozen=True)
class _PluginReadership:
    """Adapts a plugin's function to a provider of read counts."""

    code: PluginCode
    options: object

    def count(self, since: date, live: Sequence[Remote]) -> Iterator[Counted]:
        """Yield the plugin's counts for the live posts; if it fails, yield those so far first."""
        posts = {each.details.get("msgid", each.id): each.url for each in live}
        given: list[Reads] = []

        def work() -> None:
            offered = {"posts": dict(posts), "since": since, "options": self.options}
            given.extend(iter_validated(Reads, self.code.call(**offered)))

        try:
            self.code.guarded(work)
        except OutsideError:
            yield from map(_convert_reads, given.copy())
            raise
        yield from map(_convert_reads, given)


def _convert_reads(given: Reads) -> Counted:
    """Convert a plugin's `Reads` to an internal count."""
    counts = given.reads, given.shares, given.likes, given.comments, given.follows
    return Counted(ReadsRow(given.title, given.url, given.published, *counts), given.id)
