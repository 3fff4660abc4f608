"""Which site each destination's name stood for, so that what is stored can follow a rename."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Table, delete, exists, select, update

from publisher.domain.clock import Clock
from publisher.domain.states import DeliveryStatus
from publisher.storage.database import Database, upsert
from publisher.storage.deliveries import wake_deliveries
from publisher.storage.tables import deliveries, keepsakes, readings, syncs

_KEPT_AS = {"owner": "destinations", "key": "sites"}
_ASIDE = "\x01"  # Starts a name that no destination has, so that two can swap theirs.


@dataclass(frozen=True)
class Sites:
    db: Database
    clock: Clock

    def follow_settings(self, sites: Mapping[str, str]) -> None:
        """Given each destination's site by name. Does nothing unless one is new or has changed."""
        with self.db.connect() as connection:
            if sites.items() <= _known(connection).items():
                return
        with self.db.write() as connection:
            known = _known(connection)
            for name, site in {**sites, **known}.items():
                unbound = update(deliveries).filter_by(destination=name, site=None)
                connection.execute(unbound.values(site=site))
            newcomers = [name for name in sites if known.get(name) != sites[name]]
            renames = {}
            for old, site in known.items():
                new = next((name for name in newcomers if sites[name] == site), None)
                if new and sites.get(old) != site:
                    renames[old] = new
                    newcomers.remove(new)
            _rename(connection, renames)
            kept = {name: site for name, site in known.items() if name not in renames}
            upsert(connection, keepsakes, [_KEPT_AS | {"value": json.dumps({**kept, **sites})}])
            wake_deliveries(connection, deliveries.c.status == DeliveryStatus.HELD, self.clock())

    def rename(self, old: str, new: str) -> None:
        with self.db.write() as connection:
            _rename(connection, {old: new})


def _known(connection: Connection) -> dict[str, str]:
    kept = connection.scalar(select(keepsakes.c.value).filter_by(**_KEPT_AS))
    return dict(json.loads(kept or "{}"))


def _rename(connection: Connection, renames: Mapping[str, str]) -> None:
    if not renames:
        return
    unstaged = deliveries.c.remote.is_(None) & deliveries.c.intent.is_(None)
    query = select(*deliveries.c["id", "article_id", "destination"], unstaged.label("unstaged"))
    named = deliveries.c.destination.in_({*renames, *renames.values()})
    rows = connection.execute(query.where(named).order_by(deliveries.c.article_id)).all()
    for _, of_article in groupby(rows, lambda row: row.article_id):
        _drop_needless(connection, list(of_article), renames)
    _move(connection, deliveries, ["article_id"], renames)
    _move(connection, readings, ["workflow", "subject"], renames)
    _move(connection, syncs, ["workflow"], renames)


def _drop_needless(connection: Connection, rows: list[Any], renames: Mapping[str, str]) -> None:
    """Of two deliveries that would get one name, the one that has made nothing gives way."""
    taken = set()
    for row in sorted(rows, key=lambda row: bool(row.unstaged)):
        name = renames.get(row.destination, row.destination)
        if name in taken and row.unstaged:
            connection.execute(delete(deliveries).filter_by(id=row.id))
        taken.add(name)


def _move(
    connection: Connection, table: Table, unique_with: list[str], renames: Mapping[str, str]
) -> None:
    """A row whose new name is taken keeps its old one."""
    other = table.alias()
    for old in renames:
        connection.execute(
            update(table).filter_by(destination=old).values(destination=_ASIDE + old)
        )
    for names in (renames, {old: old for old in renames}):
        for old, new in names.items():
            same = (other.c[column] == table.c[column] for column in unique_with)
            free = ~exists().where(other.c.destination == new, *same)
            moving = update(table).where(table.c.destination == _ASIDE + old, free)
            connection.execute(moving.values(destination=new))
