"""Fetches WeChat's statistics: one call for each day of publication, covering the first 30 days."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from publisher.destinations.wechat.client import BEIJING, WeChatClient
from publisher.destinations.wechat.error_codes import NOT_PERMITTED, RETIRED
from publisher.domain.errors import PermanentError, TransientError
from publisher.domain.posts import Remote
from publisher.domain.readings import ReadsRow
from publisher.domain.time import Clock
from publisher.i18n import advice, join, msg
from publisher.readership.contract import (
    NOT_READY,
    PostCounts,
    ReadsUnavailable,
    parse_reported_count,
)

_READY_AT = timedelta(hours=8)  # on the next day
_FIRST_DAY = date(2025, 11, 1)
_CALL = "/datacube/getarticletotaldetail"
EXPORT_ADVICE = advice(
    msg(
        "Export them from 数据分析 → 内容分析 at mp.weixin.qq.com, and give the file to "
        "`publisher metrics import`."
    ),
    msg(
        "Export them from 数据分析 → 内容分析 at mp.weixin.qq.com, and upload the file under "
        "Readership."
    ),
)


@dataclass(frozen=True)
class WeChatStatistics:
    """Reports articles' reads from WeChat's statistics API."""

    client: WeChatClient
    clock: Clock

    def count(self, since: date, live: Sequence[Remote]) -> Iterator[PostCounts]:
        """Yield the totals of each article since that day, then raise if any day was not ready.

        The latest day comes first, in case the quota runs out.
        """
        last = (self.clock() - _READY_AT).astimezone(BEIJING).date() - timedelta(days=1)
        late = []
        for back in range((last - max(since, _FIRST_DAY)).days + 1):
            day = last - timedelta(days=back)
            answer = self._fetch_day(day)
            if answer is None or str(answer.get("is_delay")).lower() == "true":
                late.append(day)
            if answer:
                yield from (_parse_article_counts(item, day) for item in answer["list"])
        if late:
            raise TransientError(
                msg("WeChat is late with its statistics for articles of {day}.", day=late[0]),
                kind=NOT_READY,
            )

    def _fetch_day(self, day: date) -> dict[str, Any] | None:
        """Fetch the statistics of the articles published on a day, or None if not ready."""
        try:
            return self.client.read(
                _CALL, {"begin_date": f"{day}", "end_date": f"{day}"}, ("list", list)
            )
        except PermanentError as error:
            if error.kind == NOT_READY:
                return None
            if error.kind in (NOT_PERMITTED, RETIRED):
                raise ReadsUnavailable(join(" ", [error, EXPORT_ADVICE])) from None
            raise


def _parse_article_counts(item: Any, published: date) -> PostCounts:
    """Convert one article in WeChat's reply into its latest totals and its reads by day."""
    try:
        days = {date.fromisoformat(row["stat_date"]): row for row in item.get("detail_list") or ()}
        totals = {day: parse_reported_count(row.get("read_user")) for day, row in days.items()}
        last = max(days, default=None)
        latest = days[last] if last else {}
        rate = latest.get("read_finish_rate")
        row = ReadsRow(
            title=str(item.get("title") or "") or None,
            url=str(item.get("content_url") or "") or None,
            published=published,
            reads=parse_reported_count(latest.get("read_user")),
            shares=parse_reported_count(latest.get("share_user")),
            likes=parse_reported_count(latest.get("like_user")),
            comments=parse_reported_count(latest.get("comment_count")),
            follows=parse_reported_count(latest.get("read_subscribe_user")),
            finish_rate=float(rate) if isinstance(rate, int | float) and 0 <= rate <= 1 else None,
            counted_on=last,
        )
        return PostCounts(
            row, str(item["msgid"]), {d: n for d, n in totals.items() if n is not None}
        )
    except (LookupError, TypeError, ValueError, AttributeError):
        raise PermanentError(
            msg(
                "WeChat's statistics for {day} are not in the form that it documents.",
                day=published,
            )
            + " "
            + EXPORT_ADVICE
        ) from None
