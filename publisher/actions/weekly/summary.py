"""Gathers a workflow's figures for one week, from Monday to Sunday in the home's time zone."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from math import log, sqrt
from statistics import fmean

from publisher.actions.report import (
    DEFAULT_DAYS,
    GroupScore,
    ReadershipSummary,
    summarize_readership,
)
from publisher.actions.weekly.edits import Edits, measure_edits
from publisher.app import Services
from publisher.domain.readings import PostResult
from publisher.domain.time import find_monday
from publisher.memory.accuracy import Accuracy, load_accuracy
from publisher.storage.store import Store
from publisher.storage.weeks import Period, PeriodCost

WEEK = timedelta(days=7)
_MAX_BEST = 3
_MIN_BEST_SCORE = log(1.1)
# Many subjects are compared, so at two standard errors chance would name one most weeks.
_MIN_SUBJECT_ARTICLES, _MIN_STANDARD_ERRORS = 5, 2.5


@dataclass(frozen=True)
class WeekSummary:
    """What one workflow did in one week, and what it has learnt."""

    workflow: str
    since: date  # a Monday
    until: date  # the Sunday, or today
    written: int
    approved: int  # by a person or automatically
    rejected: int
    waiting: int  # now
    faulty_runs: int
    posts: int  # published in the week, with known reads
    reads: int | None
    best: list[PostResult]  # of those posts, or with none, of the week before's
    lessons: list[str]
    subjects: list[GroupScore]  # the clearly best and worst of the last 90 days, if there are any
    predictions: Accuracy
    cost: PeriodCost
    edits: Edits | None
    edits_before: Edits | None  # in the week before

    @property
    def is_empty(self) -> bool:
        """Whether nothing was written, decided, read or spent, and no run failed."""
        done = self.written, self.approved, self.rejected, self.faulty_runs, self.posts
        return not any((*done, self.cost.usd, self.cost.unpriced_calls))


def summarize_week(services: Services, name: str | None, *, current: bool = False) -> WeekSummary:
    """Summarize a workflow's last whole week, or with `current` this week so far."""
    workflow, store = services.home.resolve_workflow_name(name), services.store
    monday = find_monday(services.today if current else services.today - WEEK)
    earlier, start, end = (
        datetime.combine(monday + weeks * WEEK, time(), services.zone) for weeks in (-1, 0, 1)
    )
    week = Period(start, end)
    of_both = store.weeks.list_decided(workflow, Period(earlier, end))
    decided = [each for each in of_both if each.at >= start]
    rejected = sum(each.is_rejected for each in decided)
    since = services.today - timedelta(days=DEFAULT_DAYS - 1)
    readers = summarize_readership(services, workflow, since, start)
    results = _select_week(readers.results, monday)
    return WeekSummary(
        workflow,
        monday,
        min(monday + timedelta(days=6), services.today),
        written=store.weeks.count_written(workflow, week),
        approved=len(decided) - rejected,
        rejected=rejected,
        waiting=store.weeks.count_waiting(workflow),
        faulty_runs=store.weeks.count_faulty_runs(workflow, week),
        posts=len({each.article_key for each in results}),
        reads=sum(each.reads for each in results) if results else None,
        # Reads that are typed in or uploaded come about a week late.
        best=_choose_best(results or _select_week(readers.results, monday - WEEK)),
        lessons=_list_new_lessons(store, workflow, week),
        subjects=_choose_clear_subjects(readers),
        predictions=load_accuracy(store, workflow),
        cost=store.weeks.sum_cost(workflow, week),
        edits=measure_edits(store, decided),
        edits_before=measure_edits(store, [each for each in of_both if each.at < start]),
    )


def _select_week(results: Sequence[PostResult], monday: date) -> list[PostResult]:
    """Return the results of the posts that were published in the week of this Monday."""
    return [each for each in results if each.published and find_monday(each.published) == monday]


def _choose_best(results: Sequence[PostResult]) -> list[PostResult]:
    """Return the few posts that beat the usual by most, each once, or else the most read."""
    best: dict[object, PostResult] = {}
    for each in sorted(results, key=lambda each: -(each.score or 0)):
        if (each.score or 0) >= _MIN_BEST_SCORE:
            best.setdefault(each.article_id or each.title, each)
    return list(best.values())[:_MAX_BEST] or sorted(results, key=lambda each: -each.reads)[:1]


def _list_new_lessons(store: Store, workflow: str, week: Period) -> list[str]:
    """List the lessons first drawn from this week's decisions, and not those only confirmed."""
    return [
        each.text
        for each in store.lessons.active(workflow)
        if (first := store.weeks.find_first_decision(each.articles))
        and week.start <= first < week.end
    ]


def _choose_clear_subjects(readers: ReadershipSummary) -> list[GroupScore]:
    """Return the subject that most clearly did better than usual, and the one that did worse."""
    if not readers.subjects:
        return []
    spread = sqrt(fmean([each.score**2 for each in readers.results if each.score is not None]))

    def strength(subject: GroupScore) -> float:
        return log(subject.times_usual) * sqrt(subject.articles)

    large = (each for each in readers.subjects if each.articles >= _MIN_SUBJECT_ARTICLES)
    clear = [each for each in large if abs(strength(each)) > _MIN_STANDARD_ERRORS * spread]
    clear.sort(key=strength, reverse=True)
    better, worse = clear[:1], clear[-1:]
    return [s for s in better if s.times_usual > 1] + [s for s in worse if s.times_usual < 1]
