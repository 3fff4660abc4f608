"""Bringing readership into memory."""

from collections.abc import Sequence
from dataclasses import dataclass

from publisher.domain.readings import ReadsRow
from publisher.domain.text import title_key
from publisher.steps.services import Services
from publisher.storage.memories import Reading


@dataclass(frozen=True)
class Imported:
    row: ReadsRow
    article_id: int | None  # None: not one of ours, and kept as the account's history


def import_reads(
    services: Services, name: str | None, rows: Sequence[ReadsRow], *, dry_run: bool = False
) -> list[Imported]:
    workflow = services.home.workflow_name(name)
    imported = [Imported(row, _article_of(services, workflow, row)) for row in rows]
    readings: dict[str, Reading] = {}
    for reading in filter(None, (_reading(services, each) for each in imported)):
        # Counts are cumulative, so of two rows for one article the larger is the later.
        earlier = readings.get(reading.subject, reading)
        readings[reading.subject] = max(earlier, reading, key=lambda each: each.reads)
    if not dry_run:
        services.store.memories.save_readings(workflow, list(readings.values()))
    return imported


def _article_of(services: Services, workflow: str, row: ReadsRow) -> int | None:
    memories = services.store.memories
    found = memories.articles_at(workflow, row.url) if row.url else []
    if not found and row.title and title_key(row.title):
        found = memories.articles_titled(workflow, row.title)
    if len(found) > 1 and (day := row.published):
        made = {each: services.store.articles.get(each).created_at for each in found}
        found.sort(key=lambda each: abs(made[each].astimezone(services.zone).date() - day))
    return found[0] if found else None


def _reading(services: Services, imported: Imported) -> Reading | None:
    row = imported.row
    if row.reads is None:
        return None
    if imported.article_id is None:
        title = row.title or row.url or ""
        subject = f"{title_key(title) or title} {row.published or ''}"
        return Reading(subject, None, title, row.published, row.reads)
    article = services.store.articles.get(imported.article_id)
    day = row.published or article.created_at.astimezone(services.zone).date()
    return Reading(f"#{article.id}", article.id, article.title, day, row.reads)
