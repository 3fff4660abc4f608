"""Keeps secrets out of messages, logs and the journal."""

import re
from urllib.parse import quote, quote_plus

from publisher.i18n import keeps_translation

MASK = "[hidden]"
# A shorter value, such as "ollama" or "123456", may stand in an article by chance.
_MIN_UNIQUE_LENGTH = 8
_IN_ADDRESS = re.compile(
    r"(?P<query>[?&][\w-]*(?:token|secret|key|password|sign|signature)=)[^&\s'\"]+"
    r"|(?P<user>://[^/\s:@]+:)[^/\s@]+(?=@)",
    re.IGNORECASE,
)
_BEFORE_A_VALUE = r"(?:(?<=[=：'\"“‘])|(?<=: )|(?<=Bearer ))"
_known: set[str] = set()
_short_patterns: set[str] = set()


def register_secret(value: str) -> str:
    """Register a value to be masked from now on, in this process, and return it."""
    forms = {value, quote(value, safe=""), quote_plus(value)}
    if len(value) >= _MIN_UNIQUE_LENGTH:
        _known.update(forms)
    elif value:
        _short_patterns.update(map(_pattern_for_short, forms))
    return value


def _pattern_for_short(secret: str) -> str:
    """Return a regex that matches a short secret only where it stands alone or as a value.

    Masking a word or a small number in our own prose would garble it, and give it away.
    """
    if secret.isalpha() or len(secret) < 4:
        return rf"{_BEFORE_A_VALUE}{re.escape(secret)}(?=$|[&;'\"”’)，。]|[.,](?:\s|$))"
    return rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])"


@keeps_translation
def mask_known(text: str) -> str:
    """Mask the registered secrets in a text, and nothing else.

    So a tutorial's `?key=YOUR_KEY` survives.
    """
    for secret in sorted(_known.copy(), key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text


@keeps_translation
def redact(text: str) -> str:
    """Mask known secrets, and whatever looks like one inside an address."""
    return _IN_ADDRESS.sub(lambda found: (found["query"] or found["user"]) + MASK, mask_known(text))


@keeps_translation
def redact_error(message: str) -> str:
    """Mask secrets in an error message, even short ones, which a service may repeat back."""
    message = redact(message)
    for pattern in sorted(_short_patterns.copy(), key=len, reverse=True):
        message = re.sub(pattern, MASK, message)
    return message
