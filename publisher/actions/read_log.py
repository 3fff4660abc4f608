"""Lists the imports and decisions in the log of readership, and undoes or restores one."""

from collections.abc import Collection
from dataclasses import replace

from publisher.actions.derived_readings import Deriver, list_links, open_readership
from publisher.app import Services
from publisher.domain.errors import NotFound, Refused
from publisher.domain.observations import Origin, ReadsEntry
from publisher.i18n import advice, join, msg
from publisher.readership.observations import SYNCS_KEPT_APART


def list_imports(
    services: Services,
    workflow: str | None = None,
    *,
    origins: Collection[Origin] | None = None,
    before: int | None = None,
    limit: int = 50,
) -> list[ReadsEntry]:
    """List the log's entries below the id `before`, newest first, undone ones included.

    With no origins it lists the imports, but only the latest sync of each destination.
    """
    return services.store.readership.list_entries(workflow, origins, before, limit)


def get_import(services: Services, entry_id: int) -> ReadsEntry:
    """Return an import or a decision, or raise NotFound."""
    with open_readership(services, writing=False) as deriver:
        return _get_entry(deriver, entry_id)


def undo_entry(services: Services, entry_id: int, editor: str = "") -> ReadsEntry:
    """Take back an import or a decision, as if it had never been made."""
    return _set_undone(services, entry_id, editor, undone=True)


def restore_entry(services: Services, entry_id: int, editor: str = "") -> ReadsEntry:
    """Put back an import or a decision that was undone, in its old place in the log."""
    return _set_undone(services, entry_id, editor, undone=False)


def _set_undone(services: Services, entry_id: int, editor: str, *, undone: bool) -> ReadsEntry:
    with open_readership(services) as deriver:
        entry, log = _get_entry(deriver, entry_id), deriver.tables.log
        _require_changeable(entry, undone=undone)
        log.set_undone(entry.id, editor, undone=undone)
        deriver.save(deriver.derive(list_links(*log.list_contents(entry.id))))
    return replace(entry, undone=undone)


def _require_changeable(entry: ReadsEntry, *, undone: bool) -> None:
    """Raise Refused unless an entry can be undone, or restored."""
    if entry.undone == undone:
        if undone:
            raise Refused(msg("Entry {number} is already undone.", number=entry.id))
        raise Refused(msg("Entry {number} has not been undone.", number=entry.id))
    if entry.folded:
        raise Refused(
            msg(
                "A sync can be undone or restored for {days} days. Correct its counts instead.",
                days=SYNCS_KEPT_APART.days,
            )
        )
    if entry.origin == Origin.UPGRADE:
        raise Refused(
            msg(
                "The counts from before the upgrade cannot be undone at once. Correct them instead."
            )
        )


def _get_entry(deriver: Deriver, entry_id: int) -> ReadsEntry:
    if entry := deriver.tables.log.get_entries([entry_id]).get(entry_id):
        return entry
    problem = msg("There is no import or decision {number}.", number=entry_id)
    raise NotFound(join(" ", [problem, advice(msg("`publisher metrics imports` lists them."))]))
