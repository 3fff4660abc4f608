"""Lists what is ambiguous about posts as questions, and records an editor's answers."""

from collections import Counter
from dataclasses import dataclass

from publisher.actions.derived_readings import Deriver, list_sites, open_readership
from publisher.actions.read_counts import resolve_destination_name
from publisher.actions.read_imports import anchor_lower_reads
from publisher.actions.readings import Decided, anchor, look_up_post, match_post, record_decisions
from publisher.app import Services
from publisher.domain.articles import Article
from publisher.domain.errors import NotFound, UsageError
from publisher.domain.observations import Decision, ReadsEntry, Verdict
from publisher.domain.readings import QuestionKind, Reading
from publisher.domain.text import join_with_or
from publisher.i18n import advice, join, msg
from publisher.runs.renamed_workflows import load_last_known_workflow

_MAX_SHOWN = 20


@dataclass(frozen=True)
class Question:
    """One thing for an editor to settle. An import's destination or lower figures are one."""

    id: int  # of `reading`
    kind: QuestionKind
    workflow: str
    reading: Reading
    count: int  # of the posts that it covers
    readings: tuple[Reading, ...]  # the first of them
    articles: tuple[Article, ...] = ()  # that the post may be
    twins: tuple[Reading, ...] = ()  # that the post may be
    choices: tuple[str, ...] = ()  # of destination
    entry: ReadsEntry | None = None  # the import in question


def list_questions(
    services: Services, workflow: str | None = None, limit: int | None = None
) -> list[Question]:
    """List the open questions of one workflow or all: those about imports, then the latest."""
    ids = services.store.readership.list_questions(workflow, limit)
    with open_readership(services, writing=False) as deriver:
        readings = filter(None, map(deriver.tables.readings.get, ids))
        return [_build_question(deriver, each) for each in readings if each.asks]


def count_questions(services: Services) -> Counter[str]:
    """Count each workflow's open questions."""
    return services.store.readership.count_questions()


def get_question(services: Services, reading_id: int) -> Question:
    """Return the open question about a reading, or raise NotFound."""
    with open_readership(services, writing=False) as deriver:
        return _get_question(deriver, reading_id)


def _get_question(deriver: Deriver, reading_id: int) -> Question:
    reading = deriver.tables.readings.get(reading_id)
    if reading is None or not reading.asks:
        problem = msg("No match {match} is in doubt.", match=reading_id)
        hint = advice(msg("`publisher metrics matches` lists them."))
        raise NotFound(join(" ", [problem, hint]))
    return _build_question(deriver, reading)


def _build_question(deriver: Deriver, reading: Reading) -> Question:
    services, table, asked_by = deriver.services, deriver.tables.readings, reading.asked_by
    choices: tuple[str, ...] = ()
    if reading.question == QuestionKind.DESTINATION:
        choices = tuple(list_sites(services, load_last_known_workflow(services, reading.workflow)))
    return Question(
        reading.id or 0,
        reading.question or QuestionKind.MATCH,
        reading.workflow,
        reading,
        table.count_asked_with(reading) if asked_by else 1,
        tuple(table.list_asked_with(reading, _MAX_SHOWN)) if asked_by else (reading,),
        articles=tuple(map(services.store.articles.get, reading.offered)),
        twins=tuple(table.list_twins(reading)) if reading.twins else (),
        choices=choices,
        entry=deriver.tables.log.get_entries([asked_by])[asked_by] if asked_by else None,
    )


def accept_question(
    services: Services,
    reading_id: int,
    editor: str = "",
    *,
    article_id: int | None = None,
    twin_id: int | None = None,
    destination: str | None = None,
    only_this: bool = False,
) -> Decided:
    """Answer yes: it is that article, that post, that destination's, or a correction.

    The article or twin need be named only if several are offered. With `only_this`, a file's
    other lower figures stay in question.
    """
    question = get_question(services, reading_id)
    if question.kind == QuestionKind.MATCH or article_id:
        return match_post(services, reading_id, article_id or _get_only_article(question), editor)
    with open_readership(services) as deriver:
        question = _get_question(deriver, reading_id)
        if question.kind == QuestionKind.SAME_POST:
            return _join_twin(deriver, question, twin_id, editor)
        if question.kind == QuestionKind.LOWER:
            return _answer_lower(deriver, question, editor, accept=True, only_this=only_this)
        if not destination:
            problem = msg(
                "These may be the readers of {names}.", names=join_with_or(question.choices)
            )
            raise UsageError(join(" ", [problem, advice(msg("Name one with --destination."))]))
        return _place(deriver, question, resolve_destination_name(services, destination), editor)


def decline_question(
    services: Services, reading_id: int, editor: str = "", *, only_this: bool = False
) -> Decided:
    """Answer no: it is none of those articles or posts, was read elsewhere, or is no correction."""
    with open_readership(services) as deriver:
        question = _get_question(deriver, reading_id)
        if question.kind == QuestionKind.DESTINATION:
            return _place(deriver, question, "", editor)
        if question.kind == QuestionKind.LOWER:
            return _answer_lower(deriver, question, editor, accept=False, only_this=only_this)
        post = look_up_post(deriver, reading_id)
        if question.kind == QuestionKind.MATCH:
            decisions = anchor(Verdict.NO_MATCH, post.keys, targets=question.reading.offered)
        else:
            twins = (look_up_post(deriver, twin.id or 0) for twin in question.twins)
            decisions = anchor(Verdict.TWO_POSTS, post.keys.union(*(each.keys for each in twins)))
        return record_decisions(deriver, post, decisions, editor)


def _get_only_article(question: Question) -> int:
    """Return the one article that is offered, or raise UsageError."""
    offered = question.reading.offered
    if len(offered) > 1:
        choices = join_with_or(offered)
        problem = msg("Match {match} may be article {choices}.", match=question.id, choices=choices)
        raise UsageError(join(" ", [problem, advice(msg("Name one with --article."))]))
    return offered[0]


def _join_twin(deriver: Deriver, question: Question, twin_id: int | None, editor: str) -> Decided:
    """Record that a post and its twin are one."""
    twins = [twin for twin in question.twins if twin_id in (None, twin.id)]
    if len(twins) != 1:
        choices = join_with_or(twin.id for twin in question.twins)
        raise UsageError(
            msg("Post {post} may be post {choices}. Say which.", post=question.id, choices=choices)
        )
    post, twin = (look_up_post(deriver, each or 0) for each in (question.id, twins[0].id))
    keys = [key for key in post.keys | twin.keys if not key.article_id]
    decisions = anchor(Verdict.SAME_POST, keys)
    if article_id := twin.reading.article_id:  # The joined post's date might not fit it.
        decisions += anchor(Verdict.MATCH, keys, targets=[article_id])
    return record_decisions(deriver, post, decisions, editor)


def _place(deriver: Deriver, question: Question, destination: str, editor: str) -> Decided:
    """Record whose readers an import's rows are, of those that name no destination.

    Each is anchored with its reads: next month's sheet of the same posts may be another site's.
    """
    assert question.entry
    observations, _ = deriver.tables.log.list_contents(question.entry.id)
    rows = {(each.key, each.reads) for each in observations if not each.key.destination}
    decisions = [
        Decision(0, Verdict.DESTINATION, key, reads=() if reads is None else (reads,))
        for key, reads in rows
    ]
    post, name = look_up_post(deriver, question.id), question.entry.name
    return record_decisions(
        deriver, post, decisions, editor, name=name, posts=question.count, destination=destination
    )


def _answer_lower(
    deriver: Deriver, question: Question, editor: str, *, accept: bool, only_this: bool
) -> Decided:
    """Record that a file's lower figures are corrections, or are not."""
    table = deriver.tables.readings
    asked = [question.reading] if only_this else table.list_asked_with(question.reading)
    posts, decisions = deriver.look_up(asked), []
    for reading in asked:
        if (post := posts.get(reading.id)) and reading.lower is not None:
            kept = anchor(Verdict.KEEP_READS, post.keys, reads=[reading.lower])
            decisions += anchor_lower_reads(post, reading.lower) if accept else kept
    name = question.entry.name if question.entry and len(asked) > 1 else None
    post = look_up_post(deriver, question.id)
    return record_decisions(deriver, post, decisions, editor, name=name, posts=len(asked))
