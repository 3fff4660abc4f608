"""Which site each destination's name stood for, so that what is stored can follow a rename."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Table, delete, exists, select, update

from publisher.domain.states import DeliveryStatus
from publisher.domain.time import Clock
from publisher.storage.database import Database, upsert
from publisher.storage.deliveries import wake_deliveries
from publisher.storage.tables import deliveries, keepsakes, readings, syncs

_SITES_KEY = {"owner": "destinations", "key": "sites"}
_TEMPORARY_PREFIX = "\x01"  # Starts a name that no destination has, so that two can swap theirs.


@dataclass(frozen=True)
class Sites:
    """Remembers each destination's site, and moves stored rows when a destination is renamed."""

    db: Database
    clock: Clock

    def follow_settings(self, sites: Mapping[str, str]) -> None:
        """Record each destination's site, and move rows over where a known site has a new name.

        `sites` gives each destination's site by name. Does nothing unless one is new or has
        changed.
        """
        with self.db.connect() as connection:
            if sites.items() <= _stored_sites(connection).items():
                return
        with self.db.write() as connection:
            known = _stored_sites(connection)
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
            _rename_destinations(connection, renames)
            kept = {name: site for name, site in known.items() if name not in renames}
            upsert(connection, keepsakes, [_SITES_KEY | {"value": json.dumps({**kept, **sites})}])
            wake_deliveries(connection, deliveries.c.status == DeliveryStatus.HELD, self.clock())

    def rename(self, old: str, new: str) -> None:
        """Move a destination's deliveries, readings and syncs to a new name."""
        with self.db.write() as connection:
            _rename_destinations(connection, {old: new})


def _stored_sites(connection: Connection) -> dict[str, str]:
    """Return the site last recorded for each destination, by name."""
    kept = connection.scalar(select(keepsakes.c.value).filter_by(**_SITES_KEY))
    return dict(json.loads(kept or "{}"))


def _rename_destinations(connection: Connection, renames: Mapping[str, str]) -> None:
    """Move deliveries, readings and syncs from each old destination name to its new one."""
    if not renames:
        return
    unstaged = deliveries.c.remote.is_(None) & deliveries.c.intent.is_(None)
    query = select(*deliveries.c["id", "article_id", "destination"], unstaged.label("unstaged"))
    named = deliveries.c.destination.in_({*renames, *renames.values()})
    rows = connection.execute(query.where(named).order_by(deliveries.c.article_id)).all()
    for _, of_article in groupby(rows, lambda row: row.article_id):
        _drop_duplicate_deliveries(connection, list(of_article), renames)
    _rename_in_table(connection, deliveries, ["article_id"], renames)
    _rename_in_table(connection, readings, ["workflow", "subject"], renames)
    _rename_in_table(connection, syncs, ["workflow"], renames)


def _drop_duplicate_deliveries(
    connection: Connection, rows: list[Any], renames: Mapping[str, str]
) -> None:
    """Where two of an article's deliveries would get one name, delete the one that sent nothing."""
    taken = set()
    for row in sorted(rows, key=lambda row: bool(row.unstaged)):
        name = renames.get(row.destination, row.destination)
        if name in taken and row.unstaged:
            connection.execute(delete(deliveries).filter_by(id=row.id))
        taken.add(name)


def _rename_in_table(
    connection: Connection, table: Table, unique_with: list[str], renames: Mapping[str, str]
) -> None:
    """Rename destinations in one table. A row whose new name is taken keeps its old one."""
    other = table.alias()
    for old in renames:
        connection.execute(
            update(table).filter_by(destination=old).values(destination=_TEMPORARY_PREFIX + old)
        )
    for names in (renames, {old: old for old in renames}):
        for old, new in names.items():
            same = (other.c[column] == table.c[column] for column in unique_with)
            free = ~exists().where(other.c.destination == new, *same)
            moving = update(table).where(table.c.destination == _TEMPORARY_PREFIX + old, free)
            connection.execute(moving.values(destination=new))
