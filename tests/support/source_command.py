"""`sources test` in this process, which is quick enough for dozens of recordings."""

from datetime import datetime
from types import SimpleNamespace

from publisher.cli import publisher
from publisher.cli.invocation import Invocation


def listed(home, *arguments):
    invocation = Invocation(home.path, as_json=True)
    publisher.main(["sources", "test", *arguments], obj=invocation, standalone_mode=False)
    items = [SimpleNamespace(**item) for item in invocation.result["items"]]
    for item in items:
        item.published = item.published and datetime.fromisoformat(item.published)
    return items
