"""Builds a workflow's report of readership, approvals and cost.

An unknown figure is None, never 0.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache
from math import exp
from statistics import fmean

from publisher.actions.missing_reads import find_uncounted_ids
from publisher.app import Services
from publisher.domain.categories import is_placeholder_category
from publisher.domain.errors import UsageError
from publisher.domain.readings import PostResult
from publisher.domain.states import ArticleStatus
from publisher.domain.text import fold, one_line
from publisher.domain.time import find_monday
from publisher.i18n import msg
from publisher.readership.title_terms import find_shared_terms
from publisher.storage.reports import ArticleTraits, ModelCalls, OutcomeCount

DEFAULT_DAYS = 90
MAX_DAYS = 36_500
MIN_ARTICLES_PER_SUBJECT = 3
_MAX_ARTICLES_PER_END = 5
_MAX_GROUPS_PER_END = 6
# Groups are ordered as if each had this many more articles that did as usual, so that three
# lucky articles do not outrank thirty good ones.
_PRIOR_ARTICLES = 5
_NO_TRAITS = ArticleTraits()


@dataclass(frozen=True)
class GroupScore:
    """How the articles of one subject, source or format did, compared with the usual reads."""

    name: str
    articles: int  # those with a score
    times_usual: float  # a geometric mean


@dataclass(frozen=True)
class WeekTotals:
    """The articles published in one week, and their reads."""

    monday: date
    articles: int  # published that week, with known reads
    reads: int | None  # all that they have had since


@dataclass(frozen=True)
class ReadershipSummary:
    """The readership section of a report."""

    articles: int  # with known reads; one that went to two destinations counts once
    scored: int  # those of them that can be compared with the usual
    without_reads: int  # live, and not among them
    reads: int | None
    follows_per_read: float | None
    follows_articles: int
    best: list[PostResult]
    worst: list[PostResult]
    most_read: list[PostResult]
    subjects: list[GroupScore]  # the best first
    sources: list[GroupScore]
    formats: list[GroupScore]
    weeks: list[WeekTotals]
    results: list[PostResult]  # all, the latest first
    more_outside: bool  # some results are older, are dated in the future, or have no date


@dataclass(frozen=True)
class ApprovalSummary:
    """What became of the articles that runs began in the period."""

    approved: int  # by a person, even if withdrawn since
    rejected: int
    automatic: int
    waiting: int
    expired: int
    failed: int
    rate: float | None  # approved, of those approved or rejected


@dataclass(frozen=True)
class CostSummary:
    """What the period's model calls cost, in all and for each approved article."""

    usd: float | None  # None if any call's price is unknown
    unpriced_calls: int
    articles: int  # approved, by a person or automatically
    per_approved_article: float | None


@dataclass(frozen=True)
class ModelSummary:
    """One model's calls, failures and cost in the period."""

    model: str
    calls: int
    success_rate: float
    failures: dict[str, int]  # by kind of error
    usd: float | None


@dataclass(frozen=True)
class WorkflowReport:
    """One workflow's figures for one period."""

    workflow: str
    since: date | None
    until: date
    readers: ReadershipSummary
    approval: ApprovalSummary
    cost: CostSummary
    models: list[ModelSummary]


def build_report(
    services: Services, name: str | None, days: int | None = DEFAULT_DAYS
) -> WorkflowReport:
    """Build the workflow's report for the last `days`, today included, or with None all time."""
    if days is not None and not 1 <= days <= MAX_DAYS:
        raise UsageError(msg("A report covers from 1 to {limit:,} days.", limit=MAX_DAYS))
    workflow, today = services.home.resolve_workflow_name(name), services.today
    since = today - timedelta(days=days - 1) if days else None
    start = datetime.combine(since, time(), services.zone) if since else None
    approval = _summarize_approval(services.store.reports.outcomes(workflow, start))
    calls = services.store.reports.calls(workflow, start)
    readers = summarize_readership(services, workflow, since, start)
    return WorkflowReport(
        workflow,
        since,
        today,
        readers,
        approval,
        _summarize_cost(calls, approval),
        _summarize_models(calls),
    )


def times_usual(result: PostResult) -> float | None:
    """Return a post's reads as a multiple of the usual, or None if it has no score."""
    return None if result.score is None else exp(result.score)


def summarize_readership(
    services: Services, workflow: str, since: date | None, start: datetime | None
) -> ReadershipSummary:
    """Build the report's readership section from the posts published since the given day."""
    figures = services.store.reports
    found, today = figures.results(workflow, since), services.today
    results = [r for r in found if not (since and r.published and r.published > today)]
    ranked = sorted((r for r in results if r.score is not None), key=lambda r: -(r.score or 0))
    followed = [result for result in results if result.follows is not None]
    their_reads = sum(result.reads for result in followed)
    follows = sum(result.follows or 0 for result in followed)
    scored = _average_by_article(ranked, figures.traits(workflow, since))
    uncounted = find_uncounted_ids(services, workflow, start)
    subjects = _subject_positions(scored, _list_default_categories(services))
    return ReadershipSummary(
        articles=_count_articles(results),
        scored=len(scored),
        without_reads=len(uncounted - {result.article_id for result in results}),
        reads=_total_reads(results),
        follows_per_read=follows / their_reads if their_reads else None,
        follows_articles=_count_articles(followed),
        best=[r for r in ranked[:_MAX_ARTICLES_PER_END] if (r.score or 0) > 0],
        worst=[r for r in ranked[::-1][:_MAX_ARTICLES_PER_END] if (r.score or 0) < 0],
        most_read=sorted(results, key=lambda result: -result.reads)[:_MAX_ARTICLES_PER_END],
        subjects=_rank_groups(subjects, scored, MIN_ARTICLES_PER_SUBJECT),
        sources=_rank_groups(
            ((s, n) for n, a in enumerate(scored) for s in a.traits.sources), scored
        ),
        formats=_rank_groups(((a.traits.format or "", n) for n, a in enumerate(scored)), scored),
        weeks=_weekly_totals(results, today),
        results=results,
        more_outside=since is not None
        and (len(found) > len(results) or figures.has_results_outside(workflow, since)),
    )


@dataclass(frozen=True)
class _ScoredArticle:
    title: str
    traits: ArticleTraits
    score: float  # the mean over its destinations


def _count_articles(results: Iterable[PostResult]) -> int:
    """Count the distinct articles among the results."""
    return len({result.article_key for result in results})


def _total_reads(results: Sequence[PostResult]) -> int | None:
    """Sum the results' reads, or return None if there are no results."""
    return sum(result.reads for result in results) if results else None


def _average_by_article(
    results: Iterable[PostResult], traits: Mapping[int, ArticleTraits]
) -> list[_ScoredArticle]:
    """Group the results by article, and give each article its traits and its mean score."""
    by_article = defaultdict(list)
    for result in results:
        by_article[result.article_key].append(result)
    return [
        _ScoredArticle(
            each[0].title,
            traits.get(each[0].article_id or 0, _NO_TRAITS),
            fmean([result.score or 0 for result in each]),
        )
        for each in by_article.values()
    ]


def _list_default_categories(services: Services) -> set[str]:
    """Return the folded names of the categories that the home's sites give a post with none."""
    sites = (name for name, each in services.home.destinations.items() if not each.is_folder)
    names = (services.destination(name).get_default_category() for name in sites)
    return {fold(name) for name in names if name}


def _subject_positions(
    scored: Sequence[_ScoredArticle], default_categories: Collection[str]
) -> Iterable[tuple[str, int]]:
    """Yield (subject, article's position) pairs. Untagged articles use terms their titles share."""
    is_subject = cache(lambda name: not is_placeholder_category(name))
    untagged = []
    for position, article in enumerate(scored):
        names, category = article.traits.tags, article.traits.category
        if category and fold(category) not in default_categories:
            names = (*names, category)
        subjects = list(filter(is_subject, names))
        yield from ((subject, position) for subject in subjects)
        if not subjects:
            untagged.append(position)
    titles = [scored[position].title for position in untagged]
    for term, holders in find_shared_terms(titles, MIN_ARTICLES_PER_SUBJECT).items():
        yield from ((term, untagged[holder]) for holder in holders)


def _rank_groups(
    named: Iterable[tuple[str, int]], scored: Sequence[_ScoredArticle], min_articles: int = 1
) -> list[GroupScore]:
    """Rank the groups of at least `min_articles` by score, keeping only the best and the worst.

    `named` pairs a group's name with an article's position in `scored`.
    """
    spellings: dict[str, str] = {}
    spelling = cache(lambda name: spellings.setdefault(fold(name), name))
    scores: dict[str, dict[int, float]] = defaultdict(dict)
    for name, position in named:
        scores[spelling(name)][position] = scored[position].score
    ranked = sorted(
        (
            (name, each.values())
            for name, each in scores.items()
            if name and len(each) >= min_articles
        ),
        key=lambda group: (-sum(group[1]) / (len(group[1]) + _PRIOR_ARTICLES), group[0]),
    )
    del ranked[_MAX_GROUPS_PER_END:-_MAX_GROUPS_PER_END]
    return [GroupScore(one_line(name), len(each), exp(fmean(each))) for name, each in ranked]


def _weekly_totals(results: Sequence[PostResult], today: date) -> list[WeekTotals]:
    """Total the articles and reads of each week, from the first with a result to the last."""
    by_monday = defaultdict(list)
    for result in results:
        # A mistyped year would otherwise add thousands of empty weeks.
        if (day := result.published) and 0 <= (today - day).days <= MAX_DAYS:
            by_monday[find_monday(day)].append(result)
    if not by_monday:
        return []
    first, last = min(by_monday), max(by_monday)
    mondays = (first + timedelta(days=days) for days in range(0, (last - first).days + 1, 7))
    return [
        WeekTotals(day, _count_articles(by_monday[day]), _total_reads(by_monday[day]))
        for day in mondays
    ]


def _summarize_approval(outcomes: Sequence[OutcomeCount]) -> ApprovalSummary:
    """Count the articles by outcome, and work out the approval rate."""

    def count(*statuses: ArticleStatus) -> int:
        return sum(each.articles for each in outcomes if each.status in statuses)

    passed = (ArticleStatus.APPROVED, ArticleStatus.WITHDRAWN)
    automatic = sum(each.articles for each in outcomes if each.automatic and each.status in passed)
    approved, rejected = count(*passed) - automatic, count(ArticleStatus.REJECTED)
    return ApprovalSummary(
        approved,
        rejected,
        automatic,
        waiting=count(ArticleStatus.WRITING, ArticleStatus.REVIEW),
        expired=count(ArticleStatus.EXPIRED),
        failed=count(ArticleStatus.FAILED),
        rate=approved / (approved + rejected) if approved + rejected else None,
    )


def _total_usd(calls: Sequence[ModelCalls]) -> float | None:
    """Sum the cost of the calls, or return None if any call's price is unknown."""
    if any(each.unpriced for each in calls):
        return None
    return sum((each.known_cost for each in calls), 0.0)


def _summarize_cost(calls: Sequence[ModelCalls], approval: ApprovalSummary) -> CostSummary:
    """Work out the calls' total cost, and the cost of each approved article."""
    usd, articles = _total_usd(calls), approval.approved + approval.automatic
    share = usd / articles if usd is not None and articles else None
    return CostSummary(usd, sum(each.unpriced for each in calls), articles, share)


def _summarize_models(calls: Sequence[ModelCalls]) -> list[ModelSummary]:
    """Total the calls, failures and cost of each model."""
    records = []
    for model in sorted({each.model for each in calls}):
        own = [each for each in calls if each.model == model]
        total = sum(each.calls for each in own)
        failures = Counter({each.failure: each.calls for each in own if each.failure})
        rate = (total - failures.total()) / total
        records.append(
            ModelSummary(model, total, rate, dict(failures.most_common()), _total_usd(own))
        )
    return records
