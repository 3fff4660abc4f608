"""Derives the readings: one for each post, in each workflow that has observed it.

Which post a row counts, and whose article that is, is worked out once for all workflows. Each
workflow then counts only the figures that were imported into it. The steps, in order:

1. `years` and `placing` fill in each row's year and destination.
2. `grouping` gathers the rows into posts.
3. `matching` finds each post's article, and `suggestions` those that it may be.
4. `doubles` finds the posts that may be another one again.
5. `figures` works out each post's reads.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from publisher.domain.observations import (
    Decision,
    Evidence,
    Observation,
    Origin,
    OurArticle,
    PostKey,
    Verdict,
)
from publisher.domain.readings import QuestionKind, Reading
from publisher.readership.derivation.doubles import mark_doubles
from publisher.readership.derivation.figures import count_figures
from publisher.readership.derivation.grouping import group_into_posts
from publisher.readership.derivation.matching import Candidate, build_candidate, match_posts
from publisher.readership.derivation.placing import place_rows
from publisher.readership.derivation.posts import Post, Row
from publisher.readership.derivation.suggestions import suggest_articles
from publisher.readership.derivation.years import settle_years
from publisher.readership.keys import make_title_key
from publisher.readership.observations import combine_other_figures


@dataclass(frozen=True)
class DerivedPost:
    """A workflow's reading of a post, with what it was derived from."""

    reading: Reading
    observations: Sequence[Observation]  # the workflow's own
    keys: frozenset[PostKey]  # which a decision about the post is anchored to
    decisions: Sequence[Decision]
    overruled: Mapping[int, int]  # the entry that last overruled each count
    elsewhere: bool  # it is another workflow's article, so the reading is not stored


def derive_readings(evidence: Evidence) -> list[DerivedPost]:
    """Derive every post that the evidence shows. The order of the evidence does not matter."""
    rows = settle_years(evidence.observations, evidence.articles)
    by_destination = defaultdict(list)
    for row in place_rows(rows, evidence):
        by_destination[row.key.destination, row.unplaced].append(row)
    posts = [
        post
        for (destination, _), there in sorted(by_destination.items())
        for post in _identify_posts(destination, there, evidence)
    ]
    articles = {article.id: article for article in evidence.articles}
    return [
        derived
        for post in _join_unplaced_typed_reads(posts)
        for derived in _derive_for_each_workflow(post, articles)
    ]


def _identify_posts(destination: str, rows: Sequence[Row], evidence: Evidence) -> list[Post]:
    """Return a destination's posts, each with its article, or else what it may be."""
    posts = group_into_posts(rows, evidence.decisions)
    if posts[0].unplaced:  # Nothing else can be told of them until an editor has said where.
        return posts
    candidates = [build_candidate(article, destination) for article in evidence.articles]
    pairing = match_posts(posts, candidates)
    suggest_articles(posts, candidates, pairing, evidence.today)
    posts = pairing.join_posts_of_each_article(posts)
    mark_doubles(posts, candidates)
    return posts


def _join_unplaced_typed_reads(posts: Sequence[Post]) -> Iterator[Post]:
    """Yield the posts, with reads typed for no destination put where the article's rows are.

    If those are at several, the editor is asked.
    """
    placed = defaultdict(list)
    for post in posts:
        if post.destination:
            placed[post.article_id].append(post)
    for post in (each for each in posts if not each.destination):
        answered = any(each.verdict == Verdict.DESTINATION for each in post.decisions)
        others = placed[post.article_id] if post.only_typed and not answered else []
        if len(others) == 1:
            others[0].absorb(post)
            continue
        if others:
            post.rows = [row._replace(unplaced=True) for row in post.rows]
        yield post
    yield from (each for each in posts if each.destination)


def _derive_for_each_workflow(
    post: Post, articles: Mapping[int, OurArticle]
) -> Iterator[DerivedPost]:
    """Yield the post as each workflow that has observed it counts it."""
    found = articles.get(post.article_id or 0)
    article = build_candidate(found, post.destination) if found else None
    for workflow in sorted(post.workflows):
        own = [row for row in post.rows if row.observation.workflow == workflow]
        seen = post if len(own) == len(post.rows) else Post(own)
        observations = [row.observation for row in own]
        reading = _describe(seen, post.subject, workflow, article)
        counts = count_figures(observations, post.decisions, reading.published)
        if post.only_typed and not counts.totals:
            continue
        reading = replace(reading, totals=counts.totals)
        if _is_ignored(post):
            reading = replace(reading, contested=True)
        elif asking := _find_unplaced_entry(own):
            reading = replace(
                reading, contested=True, question=QuestionKind.DESTINATION, asked_by=asking
            )
        elif held := _hold_for_question(reading, post, articles):
            reading = held
        elif counts.lower:
            offer = counts.lower
            reading = replace(
                reading, question=QuestionKind.LOWER, lower=offer.reads, asked_by=offer.entry_id
            )
        elsewhere = article is not None and article.workflow != workflow
        yield DerivedPost(
            reading, observations, post.keys, post.decisions, counts.overruled, elsewhere
        )


def _describe(post: Post, subject: str, workflow: str, article: Candidate | None) -> Reading:
    """Return a post's reading, without its reads. Its article fills in what its rows lack."""
    titled, linked, published = post.titled, post.linked, post.published
    title = (titled or post.rows[0]).observation.title
    day: date | None = published
    if article:
        day = published or article.out_by or article.made
        if not titled or titled.key.title_key == make_title_key(article.titles[-1]):
            title = article.titles[-1]
    return Reading(
        subject,
        workflow,
        post.destination,
        title,
        day,
        post_id=post.post_id,
        url_key=linked.key.url_key if linked else None,
        title_key=titled.key.title_key if titled else None,
        dated=published is not None,
        url=linked.observation.url if linked else None,
        article_id=article.id if article else None,
        **combine_other_figures([row.observation for row in post.rows]),
    )


def _find_unplaced_entry(rows: Sequence[Row]) -> int | None:
    """Return the entry whose destination is asked for first, if any row has none.

    It is the import with the highest figure, since that is the figure that the question shows.
    """
    unplaced = [row.observation for row in rows if row.unplaced]
    imported = [each for each in unplaced if each.origin != Origin.TYPED]
    ranked = sorted(imported or unplaced, key=lambda each: (each.reads or 0, each.entry_id))
    return ranked[-1].entry_id if ranked else None


def _is_ignored(post: Post) -> bool:
    """Return whether an editor has said not to count the post, and has typed no reads since."""
    said = [each.entry_id for each in post.decisions if each.verdict == Verdict.IGNORE]
    return bool(said) and not any(
        row.observation.origin == Origin.TYPED and row.observation.entry_id > max(said)
        for row in post.rows
    )


def _hold_for_question(
    reading: Reading, post: Post, articles: Mapping[int, OurArticle]
) -> Reading | None:
    """Return the reading held back if it may be an article or another post, or else None."""
    workflow = reading.workflow
    alike = post.twins.get(workflow, [])
    twins = [
        twin
        for twin in alike
        if workflow in twin.workflows
        if not twin.article_id or articles[twin.article_id].workflow == workflow
    ]
    # A twin with no reading in this workflow cannot be shown, but its article can.
    unseen = [twin.article_id for twin in alike if twin.article_id and twin not in twins]
    if possible := sorted({*post.offered, *unseen}):
        own = [each for each in possible if articles[each].workflow == workflow]
        # An article's own workflow is asked about it, if that has the post.
        offered = own or [
            each for each in possible if articles[each].workflow not in post.workflows
        ]
        return replace(reading, contested=True, question=QuestionKind.MATCH, offered=tuple(offered))
    if twins:
        subjects = tuple(twin.subject for twin in twins)
        return replace(reading, contested=True, question=QuestionKind.SAME_POST, twins=subjects)
    return None
