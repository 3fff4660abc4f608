"""What is remembered about one account, apart from every other account's."""

import json
from datetime import datetime
from typing import Any

from publisher.destinations.contract import KeyValueStore


class Ledger:
    """Stores JSON values for one WeChat account, by kind and name."""

    def __init__(self, key_values: KeyValueStore, account: str) -> None:
        self._key_values = key_values
        self._account = account

    def get(self, kind: str, name: str) -> Any:
        """Return the stored value, or None."""
        return json.loads(self._key_values.get(self._key(kind, name)) or "null")

    def put(self, kind: str, name: str, value: object, expires_at: datetime | None = None) -> None:
        self._key_values.put(self._key(kind, name), json.dumps(value), expires_at)

    def drop(self, kind: str, name: str) -> None:
        self._key_values.drop(self._key(kind, name))

    def _key(self, kind: str, name: str) -> str:
        """Return the key-value store's key for one of this account's values."""
        return f"{kind}:{self._account}:{name}"
