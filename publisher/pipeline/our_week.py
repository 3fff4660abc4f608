"""Builds a roundup's topic from the publication's own articles of the week."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from publisher.domain.archive import ArchivedPost
from publisher.domain.articles import Format, Topic
from publisher.domain.own_links import format_target
from publisher.domain.text import Language, title_key
from publisher.i18n import msg
from publisher.pipeline.context import StepContext

WEEK = timedelta(days=7)
MAX_OURS = 6
_MIN_MISSED = 2  # stories that may be added even to a full week
_MAX_POSTS, _MAX_RESULTS = 300, 1000


@dataclass(frozen=True)
class OwnStory:
    """One of the articles that we published in the week."""

    post_id: int
    title: str
    day: date
    reads: int | None  # at all destinations together; None is unknown, not zero


def find_week_start(context: StepContext) -> datetime:
    """Return when the period that the roundup covers began."""
    return context.services.clock() - (context.settings.max_age or WEEK)


def list_own_stories(context: StepContext) -> tuple[OwnStory, ...]:
    """List the week's articles that no roundup has had: the most read first, then the latest."""
    store, workflow = context.store, context.run.workflow
    posts = store.archive.list_recent(
        _MAX_POSTS, since=find_week_start(context), language=context.settings.language
    )
    listed = {post.article_id for post in posts if post.article_id}
    doubled = {each for each in listed if store.articles.get(each).original_id in listed}
    posts = [post for post in posts if post.article_id not in doubled]
    covered, reads = store.articles.covered(workflow), _count_reads(context, posts)
    stories = (
        OwnStory(
            post.id,
            post.title,
            post.published.astimezone(context.services.zone).date(),
            reads.get(post.id),
        )
        for post in posts
        if post.published and format_target(post.id) not in covered
        if not (post.article_id and store.articles.get(post.article_id).workflow == workflow)
    )
    return tuple(sorted(stories, key=lambda each: -(each.reads or 0)))


def _count_reads(context: StepContext, posts: Sequence[ArchivedPost]) -> Counter[int]:
    """Add up each post's reads at its destinations, by post id. An imported one goes by title."""
    by_article = {post.article_id: post.id for post in posts if post.article_id}
    by_title = {title_key(post.title): post.id for post in posts}
    first_day = find_week_start(context).date() - timedelta(days=1)
    best: dict[tuple[int, str], int] = {}  # Two workflows may each have the same figure.
    for workflow in context.services.home.workflow_names():
        results = context.store.readership.latest_results(
            workflow, _MAX_RESULTS, with_editions=True
        )
        for result in results:
            if result.published and result.published < first_day:
                break
            post_id = by_article.get(result.article_id or 0, by_title.get(title_key(result.title)))
            if post_id:
                key = post_id, result.destination
                best[key] = max(best.get(key, 0), result.reads)
    totals: Counter[int] = Counter()
    for (post_id, _), reads in best.items():
        totals[post_id] += reads
    return totals


def count_missed_allowed(ours: Sequence[OwnStory]) -> int:
    """Return how many stories from elsewhere a roundup of these articles has room for."""
    return max(_MIN_MISSED, MAX_OURS - len(ours))


def build_week_topic(ours: Sequence[OwnStory], missed: Topic | None, language: Language) -> Topic:
    """Build the one topic of our week: its leading articles, and then the stories they missed."""
    leading = ours[:MAX_OURS]
    reason = msg("It rounds up our own articles of the week.")
    topic = missed or Topic("week", "", "", reason, language, (), ())
    return replace(
        topic,
        title=" / ".join(filter(None, [*(each.title for each in leading), topic.title])),
        covers=(*topic.covers, *(format_target(each.post_id) for each in leading)),
        format=Format.ROUNDUP,
        follows=None,
        forecast=None,
        predicted=None,
        ours=tuple(each.post_id for each in leading),
    )
