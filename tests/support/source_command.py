"""`sources test` in this process, which is quick enough for dozens of recordings."""

from datetime import datetime
from types import SimpleNamespace

from publisher.cli import publisher
from publisher.cli.invocation import Invocation


def list_source_items(home, *arguments):
    """Run `sources test` with these arguments, and return the items that it lists."""
    invocation = Invocation(home.path, as_json=True)
    publisher.main(["sources", "test", *arguments], obj=invocation, standalone_mode=False)
    items = [SimpleNamespace(**item) for item in invocation.result["items"]]
    for item in items:
        item.published = item.published and datetime.fromisoformat(item.published)
    return items
