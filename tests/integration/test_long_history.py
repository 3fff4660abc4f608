"""What the daemon asks all day long must not cost more as history grows."""

import pytest
from sqlalchemy import event

from publisher.domain.time import system_clock
from publisher.storage.database import Database
from publisher.storage.store import Store

ROUNDS = {
    "ready runs": lambda store: store.runs.ready(),
    "due deliveries": lambda store: store.deliveries.due(),
    "leased deliveries": lambda store: store.deliveries.lease_holders(),
    "unfinished deliveries": lambda store: store.deliveries.unfinished(),
    "looks that are due": lambda store: store.deliveries.queue_due_checks(),
    "looks at drafts": lambda store: store.deliveries.queue_draft_checks(),
}


@pytest.mark.parametrize("name", ROUNDS)
def test_the_daemons_rounds_read_no_whole_table(name):
    store, steps = Store(Database(None), system_clock), []

    @event.listens_for(store.database.engine, "before_cursor_execute")
    def explain(connection, cursor, statement, parameters, *_):
        steps.extend(
            row[3] for row in cursor.execute(f"EXPLAIN QUERY PLAN {statement}", parameters)
        )

    ROUNDS[name](store)
    assert steps
    assert not [step for step in steps if step.startswith("SCAN")]
    assert not [step for step in steps if "(lease_holder=?)" in step]  # Nearly all are free.
