"""Finds out what an account may do, by calls that create nothing."""

from collections.abc import Callable
from datetime import datetime, timedelta

from publisher.destinations.wechat.api import Api
from publisher.destinations.wechat.notes import BEIJING
from publisher.destinations.wechat.refusals import NO_FILE, NOT_PERMITTED, NOT_READY
from publisher.domain.errors import OutsideError
from publisher.domain.findings import Finding

_WHO_MAY = "only a verified organisation's account may"


def examine(api: Api, publish: bool, now: datetime) -> list[Finding]:
    """Report whether the account may keep drafts, upload, publish and read statistics."""
    if error := _error_from(api.check_secret) or _error_from(api.count_drafts):
        return [Finding("failed", str(error))]  # Every other call would only repeat it.
    return [
        Finding("ok", "It may keep drafts."),
        _check_uploads(api),
        _check_publishing(api, publish),
        _check_statistics(api, now),
    ]


def _check_uploads(api: Api) -> Finding:
    """Report whether the account may upload images."""
    # With no file, an account that may upload is told that the file is missing.
    error = _error_from(lambda: api.read("media/uploadimg", {}, ("url", str)))
    if error is None or error.kind == NO_FILE:
        return Finding("ok", "It may upload images.")
    if error.kind == NOT_PERMITTED:
        return Finding("failed", f"It may not upload images, and a draft needs a cover. {error}")
    return Finding("limited", f"Whether it may upload images is not known. {error}")


def _check_publishing(api: Api, publish: bool) -> Finding:
    """Report whether the account may publish by API."""
    asked = {"offset": 0, "count": 1, "no_content": 1}
    error = _error_from(lambda: api.read("freepublish/batchget", asked, ("total_count", int)))
    if error is None:
        use = "Approval does that" if publish else "`publish` is off, so a person sends each draft"
        return Finding("ok", f"It may publish by API, which notifies no follower. {use}.")
    if error.kind != NOT_PERMITTED:
        return Finding("limited", f"Whether it may publish by API is not known. {error}")
    fix = " Remove `publish: true` from publisher.yaml, or have it verified (微信认证)."
    return Finding(
        "limited",
        f"It may not publish by API: {_WHO_MAY}. A person sends each draft from the draft box "
        f"(草稿箱).{fix if publish else ''}",
    )


def _check_statistics(api: Api, now: datetime) -> Finding:
    """Report whether the account may read statistics by API."""
    day = f"{now.astimezone(BEIJING) - timedelta(days=2):%Y-%m-%d}"
    asked = {"begin_date": day, "end_date": day}
    error = _error_from(lambda: api.read("/datacube/getbizsummary", asked, ("list", list)))
    if error is None or error.kind == NOT_READY:
        return Finding("ok", "It may read statistics.")
    if error.kind != NOT_PERMITTED:
        return Finding("limited", f"Whether it may read statistics is not known. {error}")
    return Finding(
        "limited",
        f"It may not read statistics by API: {_WHO_MAY}. Export them under 数据分析 → 内容分析 at "
        "mp.weixin.qq.com, and give the file to `publisher metrics import`.",
    )


def _error_from(call: Callable[[], object]) -> OutsideError | None:
    """Make a call, and return the `OutsideError` that it raises, or None."""
    try:
        call()
    except OutsideError as error:
        return error
    return None
