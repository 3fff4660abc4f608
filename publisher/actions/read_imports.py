"""Logs the rows of a sync or a file as one import, and tells what they change, post by post."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum

from publisher.actions.derived_readings import Derivation, open_readership
from publisher.actions.readings import anchor, list_counts
from publisher.app import Services
from publisher.domain.observations import Decision, Observation, Origin, ReadsEntry, Verdict
from publisher.domain.readings import Reading
from publisher.readership.contract import PostCounts
from publisher.readership.derivation.derive import DerivedPost
from publisher.readership.observations import (
    SYNCS_KEPT_APART,
    build_observation,
    fold_observations,
)
from publisher.runs.renamed_workflows import require_no_open_rename


class Outcome(StrEnum):
    """What an import does to one post's count."""

    ADDED = "added"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    LOWER = "lower"  # than the count, and offered as a correction
    ASKED = "asked"  # it counts nowhere until a question is answered
    DOUBLE = "double"  # it counts, and a post that it may repeat is held for a question
    ELSEWHERE = "elsewhere"  # it is another workflow's article
    NO_READS = "no_reads"
    IGNORED = "ignored"  # as an editor has decided


@dataclass(frozen=True)
class ImportedPost:
    """One post of an import, however many rows it has, with its count before and after."""

    title: str
    published: date | None
    destination: str
    article_id: int | None
    before: int | None
    after: int | None
    given: int | None  # by the import
    outcome: Outcome
    reading: Reading | None  # None for another workflow's article


@dataclass(frozen=True)
class Imported:
    """What an import changed, or would."""

    entry_id: int | None  # None if nothing was stored
    posts: list[ImportedPost]
    of_rows: list[ImportedPost]  # the post of each row
    gain: int  # in the reads that count for the workflow


def import_counts(
    services: Services,
    entry: ReadsEntry,
    counts: Sequence[PostCounts],
    *,
    dry_run: bool = False,
    take_lower: bool = False,
) -> Imported:
    """Log counts as the rows of a new entry, and derive the readings. A dry run stores nothing."""
    require_no_open_rename(services, entry.workflow)
    if not counts:
        return Imported(None, [], [], 0)
    with open_readership(services, writing=not dry_run) as deriver:
        log, today = deriver.tables.log, services.today
        entry = replace(entry, id=log.get_last_id() + 1 if dry_run else log.add_entry(entry))
        observations = [build_observation(each, entry, today) for each in counts]
        derivation = deriver.derive((), observations)
        corrections = _accept_lower_reads(derivation, entry) if take_lower else []
        if corrections:
            derivation = deriver.derive((), observations, corrections)
        if dry_run:
            return replace(_summarize(observations, derivation, derivation.posts), entry_id=None)
        log.add_observations(observations)
        log.add_decisions(corrections)
        saved = deriver.save(derivation)
        imported = _summarize(observations, derivation, saved)
        log.set_posts(entry.id, len(imported.posts))
        if entry.origin == Origin.SYNC:
            old = log.mark_syncs_folded(entry.made_at - SYNCS_KEPT_APART)
            log.replace_observations(old, fold_observations(old.values()))
        return imported


def anchor_lower_reads(post: DerivedPost, lower: int) -> list[Decision]:
    """Return the decisions that a file's figure corrects the post's higher ones."""
    higher = [reads for reads in list_counts(post) if reads > lower]
    return anchor(Verdict.LOWER_READS, post.keys, reads=[lower, *higher])


def _accept_lower_reads(derivation: Derivation, entry: ReadsEntry) -> list[Decision]:
    """Return the decisions, as part of an import's own entry, that accept its lower figures."""
    return [
        replace(decision, entry_id=entry.id)
        for post in derivation.posts
        if post.reading.asked_by == entry.id and post.reading.lower is not None
        for decision in anchor_lower_reads(post, post.reading.lower)
    ]


def _summarize(
    observations: Sequence[Observation], derivation: Derivation, posts: Sequence[DerivedPost]
) -> Imported:
    """Tell what became of an import's rows. `posts` are the derivation's, with ids if saved."""
    entry_id, workflow = observations[0].entry_id, observations[0].workflow
    twins = {twin for post in posts for twin in post.reading.twins or ()}
    places: dict[Observation, int] = {}
    described: list[ImportedPost] = []
    for post in posts:
        if own := [row for row in post.observations if row.entry_id == entry_id]:
            places |= dict.fromkeys(own, len(described))
            described.append(_describe(post, derivation.get_before(post), own, twins))
    of_rows = [places[row] for row in observations]
    after = [post.reading for post in posts if not post.elsewhere]
    return Imported(
        entry_id,
        [described[place] for place in dict.fromkeys(of_rows)],
        [described[place] for place in of_rows],
        _sum_reads(after, workflow) - _sum_reads(derivation.stored.values(), workflow),
    )


def _sum_reads(readings: Iterable[Reading], workflow: str) -> int:
    return sum(each.counted_reads or 0 for each in readings if each.workflow == workflow)


def _describe(
    post: DerivedPost, old: Reading | None, rows: Sequence[Observation], twins: set[str]
) -> ImportedPost:
    """Describe what an import's rows do to their post. Held posts may repeat the `twins`."""
    reading = post.reading
    given = max((row.reads for row in rows if row.reads is not None), default=None)
    before, after = old.counted_reads if old else None, reading.counted_reads
    about = reading.title, reading.published, reading.destination
    if post.elsewhere:
        return ImportedPost(*about, None, None, None, given, Outcome.ELSEWHERE, None)
    if reading.contested:
        outcome = Outcome.IGNORED if reading.ignored else Outcome.ASKED
    elif given is None:
        outcome = Outcome.NO_READS
    elif reading.asked_by == rows[0].entry_id:
        outcome = Outcome.LOWER
    elif before is None and reading.subject in twins:
        outcome = Outcome.DOUBLE
    elif before == after:
        outcome = Outcome.UNCHANGED
    else:
        outcome = Outcome.ADDED if before is None else Outcome.CHANGED
    return ImportedPost(*about, reading.article_id, before, after, given, outcome, reading)
