"""What an imported table held that was not read."""

from collections.abc import Sequence

from publisher.cli.invocation import Invocation
from publisher.readership.tables.table import Skipped

_SHOWN = 20


def tell_skipped(invocation: Invocation, skipped: Sequence[Skipped]) -> None:
    invocation.result["skipped"] = [vars(each) for each in skipped]
    whole_rows_first = sorted(skipped, key=lambda each: each.column is not None)
    for each in whole_rows_first[:_SHOWN]:
        invocation.tell(f"Skipped {each}")
    if len(skipped) > _SHOWN:
        invocation.tell(f"Skipped {len(skipped) - _SHOWN} more; --json lists them all.")
