"""The type of the `notify` setting: the addresses that messages are sent to."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr

from publisher.config.fields import Secret
from publisher.domain.secrets import register_secret

MAX_ADDRESSES = 20
_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]{0,30}://"
# A comma alone does not part them: one address may list its recipients.
_BETWEEN = re.compile(rf"[\s,，、;；]{{1,20}}(?={_SCHEME})")
_TOKEN = re.compile(r"(?<![\w.-])[\w-]{16,}(?![\w.-])", re.ASCII)


def _split_addresses(value: Any) -> Any:
    """Split a text of several addresses into a list, before each URL scheme."""
    return list(filter(None, _BETWEEN.split(value.strip()))) if isinstance(value, str) else value


def _validate_address(value: SecretStr) -> SecretStr:
    """Check that a notification address is a URL, and register its tokens as secrets."""
    url = value.get_secret_value()
    if not re.match(_SCHEME, url):
        raise ValueError(
            "it is not an address for messages. Paste a group bot's whole webhook address, or "
            "write an apprise URL such as wecombot://KEY."
        )
    for token in _TOKEN.findall(url):  # A service's error may repeat one without the rest.
        register_secret(token)
    return value


Addresses = Annotated[
    tuple[Annotated[Secret, AfterValidator(_validate_address)], ...],
    BeforeValidator(_split_addresses),
    Field(max_length=MAX_ADDRESSES),
]
