"""WeChat's error codes, as errors that say what to do."""

import re

from publisher.domain.errors import (
    CredentialsError,
    OutsideError,
    PermanentError,
    TransientError,
    UnknownOutcome,
)
from publisher.domain.text import one_line, shorten

STALE_TOKEN = (40001, 40014, 42001)
UNKNOWN_MEDIA = "unknown_media"
LONG_DIGEST = "long_digest"
NO_FILE = "no_file"
NOT_PERMITTED = "permission"
NOT_READY = "not_ready"
QUOTA = "quota"
WEBSITE_ONLY = "website_only"

_CONSOLE = "developers.weixin.qq.com/platform → 我的业务 → your account → 基础信息"
_WRONG_SECRET = f"The secret is wrong. Copy the AppSecret from {_CONSOLE} into `secret`."
_CREDENTIALS = {
    40001: _WRONG_SECRET,
    40125: _WRONG_SECRET,
    40013: f"The app id is wrong. Copy the AppID from {_CONSOLE} into `app_id`.",
    40243: f"The secret is frozen. Unfreeze it at {_CONSOLE}.",
}
_CONFIRM = "The account's administrator must confirm this server's address, in their WeChat."
_DECLINED = "The account's administrator declined this server's address. Ask them, and retry in"
_SEE_NOTICES = "Read its notices at mp.weixin.qq.com."
_PERMANENT = {
    40005: ("image", "It does not take this type of image."),
    40007: (UNKNOWN_MEDIA, "The draft or its cover is no longer in the account."),
    40009: ("image", "The image is too large."),
    41005: (NO_FILE, "The request has no image in it."),
    45002: ("too_long", "The body is too long. Shorten it, tables and code first."),
    45003: ("too_long", "The title is too long. Shorten it."),
    45004: (LONG_DIGEST, "The digest is too long. Shorten it."),
    45009: (QUOTA, "The account has used today's quota of this call. Retry tomorrow."),
    45110: ("too_long", "The author's name is too long. Shorten `author` in publisher.yaml."),
    45166: ("content", "It does not accept the body. Look for links to WeChat pages in it."),
    47009: ("retired", "It no longer offers this call to the account."),
    48001: (
        NOT_PERMITTED,
        "This account lacks the permission. Personal and unverified accounts may upload images and "
        "keep drafts, but only verified organisations may publish or read statistics by API. "
        "Check the account's 接口权限 at developers.weixin.qq.com/platform.",
    ),
    48004: ("restricted", f"This account is banned from the call. {_SEE_NOTICES}"),
    50002: ("restricted", f"This account is restricted. {_SEE_NOTICES}"),
    53401: ("image", "It does not accept the cover's size."),
    53402: ("image", "It could not crop the cover."),
    53503: (WEBSITE_ONLY, "The draft did not pass its checks. The editor there shows why."),
    53504: (WEBSITE_ONLY, "This draft can be published only from its website."),
    53505: (WEBSITE_ONLY, "This draft must first be saved by hand on its website."),
    61503: (NOT_READY, "That day's statistics are not ready. They come after 08:00 in Beijing."),
    89501: ("whitelist", _CONFIRM),
    89503: ("whitelist", _CONFIRM),
    89506: ("whitelist", f"{_DECLINED} 24 hours."),
    89507: ("whitelist", f"{_DECLINED} an hour."),
}


def refusal(code: int, message: str, call: str) -> OutsideError:
    """Convert a WeChat error code into the right kind of exception, with advice on the fix."""
    failed = f"WeChat refused {call} (error {code})."
    if code == -1:  # Its word for any fault of its own, which may come after the work was done.
        return UnknownOutcome(f"WeChat was busy during {call} (error -1).")
    if code == 45011:
        return TransientError(f"{failed} Too many calls in a minute.", retry_after=60)
    if code in _CREDENTIALS:
        return CredentialsError(f"{failed} {_CREDENTIALS[code]}")
    if code == 40164:
        named = re.search(r"invalid ip ([\da-fA-F.:]+)", message)
        address = named[1] if named else "this server's public address"
        return PermanentError(
            f"{failed} Add {address} to the IP whitelist (IP白名单) at {_CONSOLE}. "
            "The change takes a few minutes.",
            kind="whitelist",
        )
    kind, advice = _PERMANENT.get(code, (None, f"It said: {shorten(one_line(message), 200)}"))
    return PermanentError(f"{failed} {advice}", kind=kind)
