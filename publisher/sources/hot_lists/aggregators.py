"""DailyHotApi and NewsNow: servers that people host themselves, which relay many lists."""

from dataclasses import replace
from datetime import timedelta
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit
from zoneinfo import ZoneInfo

from publisher.domain.errors import TransientError
from publisher.domain.stories import Listing, SourceItem
from publisher.domain.text import one_line, shorten
from publisher.i18n import msg
from publisher.sources.contract import MAX_TITLE_LENGTH, Payload, SourceType
from publisher.sources.hot_lists.rows import (
    build_listing,
    build_row_item,
    parse_json,
    parse_row_time,
)

_MAX_CACHE_AGE = timedelta(hours=6)  # Neither caches a working list for more than an hour.
_ADVICE = msg("Set `url` to the server's address, and `list` to one of its lists, such as weibo.")


def parse_dailyhot(payload: Payload, zone: ZoneInfo) -> Listing:
    """Parse a hot list relayed by a DailyHotApi server; raise if it is stale."""

    def parse_row(row: Any) -> SourceItem:
        return build_row_item(
            row["title"],
            row["url"],
            heat=row.get("hot"),
            text=row.get("desc"),
            published=parse_row_time(row.get("timestamp"), zone),
        )

    found = build_listing(
        "DailyHotApi", payload, lambda reply: parse_json(reply)["data"], parse_row, _ADVICE
    )
    reply = parse_json(payload)
    _raise_if_stale(payload, reply.get("updateTime"), zone)
    return _with_list_name(found, reply.get("title"))


def parse_newsnow(payload: Payload, zone: ZoneInfo) -> Listing:
    """Parse a hot list relayed by a NewsNow server; raise if it is stale."""

    def parse_row(row: Any) -> SourceItem:
        extra = row.get("extra") or {}
        return build_row_item(
            row["title"],
            row["url"],
            heat=extra.get("info"),
            text=extra.get("hover"),
            published=parse_row_time(row.get("pubDate") or extra.get("date"), zone),
        )

    found = build_listing(
        "NewsNow", payload, lambda reply: parse_json(reply)["items"], parse_row, _ADVICE
    )
    reply = parse_json(payload)
    _raise_if_stale(payload, reply.get("updatedTime"), zone)
    return _with_list_name(found, reply.get("id"))


def _with_list_name(found: Listing, name: object) -> Listing:
    """Return the listing with the relayed list's name put before the server's."""
    title = shorten(one_line(str(name or "")), MAX_TITLE_LENGTH)
    return replace(found, name=f"{title} ({found.name})") if title else found


def _raise_if_stale(payload: Payload, updated_at: object, zone: ZoneInfo) -> None:
    """Raise a transient error if the list was last updated over six hours ago.

    When the site behind a list breaks, the server goes on giving its last good copy.
    """
    updated = parse_row_time(updated_at, zone)
    if updated and payload.read_at and (age := payload.read_at - updated) > _MAX_CACHE_AGE:
        raise TransientError(
            msg(
                "{origin} gave a stale copy, {hours} hours old: the server can no longer "
                "read this list. Update the server, or give the source a fallback.",
                origin=payload.origin,
                hours=age // timedelta(hours=1),
            )
        )


def _build_dailyhot_url(url: str, name: str | None) -> str:
    """Return the URL of the named list on a DailyHotApi server."""
    if not name:
        return url
    parts = urlsplit(url)
    route = f"/{quote(name.strip('/ ').lower())}"
    return parts._replace(path=parts.path.rstrip("/").removesuffix(route) + route).geturl()


def _build_newsnow_url(url: str, name: str | None) -> str:
    """Return the URL of the named list on a NewsNow server."""
    if not name:
        return url
    parts = urlsplit(url)
    path = parts.path.rstrip("/").removesuffix("/api/s").removesuffix("/api") + "/api/s"
    query = dict(parse_qsl(parts.query)) | {"id": name.strip().lower(), "latest": "true"}
    return parts._replace(path=path, query=urlencode(query)).geturl()


DAILYHOT = SourceType(parse_dailyhot, advice={404: _ADVICE}, address=_build_dailyhot_url)
NEWSNOW = SourceType(
    parse_newsnow,
    advice={
        404: _ADVICE,
        500: msg("NewsNow has no such list, or cannot read it now.") + " " + _ADVICE,
    },
    address=_build_newsnow_url,
)
