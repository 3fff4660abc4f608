"""Keeps secrets out of messages, logs and the journal."""

import re
from urllib.parse import quote, quote_plus

MASK = "[hidden]"
# Shorter values are placeholders such as "ollama"; masking them would damage ordinary text.
_SHORTEST_SECRET = 8
_IN_ADDRESS = re.compile(
    r"(?P<query>[?&][\w-]*(?:token|secret|key|password|sign|signature)=)[^&\s'\"]+"
    r"|(?P<user>://[^/\s:@]+:)[^/\s@]+(?=@)",
    re.IGNORECASE,
)
_known: set[str] = set()


def keep_secret(value: str) -> str:
    """Mask `value` from now on, in this process, and hand it back."""
    if len(value) >= _SHORTEST_SECRET:
        _known.update({value, quote(value, safe=""), quote_plus(value)})
    return value


def mask_known(text: str) -> str:
    """Mask only values known to be secret, so that a tutorial's `?key=YOUR_KEY` survives."""
    for secret in sorted(_known.copy(), key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text


def redact(text: str) -> str:
    """Mask known secrets, and whatever looks like one inside an address."""
    return _IN_ADDRESS.sub(lambda found: (found["query"] or found["user"]) + MASK, mask_known(text))
