"""Shows where a post's figures came from, and records what editors decide about the post."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date

from publisher.actions.derived_readings import Deriver, list_links, open_readership
from publisher.app import Services
from publisher.domain.articles import Article
from publisher.domain.errors import NotFound, Refused, UsageError
from publisher.domain.observations import Decision, Link, Origin, PostKey, ReadsEntry, Verdict
from publisher.domain.readings import QuestionKind, Reading
from publisher.i18n import msg
from publisher.readership.derivation.derive import DerivedPost
from publisher.readership.derivation.figures import is_overruled
from publisher.readership.keys import sort_key


@dataclass(frozen=True)
class Decided:
    """The entry that a decision was logged as, and its post's reading."""

    entry_id: int
    reading: Reading  # as it is now; or as it was, if it is gone


@dataclass(frozen=True)
class LoggedFigure:
    """One figure of a post, and the import that gave it."""

    entry: ReadsEntry
    day: date
    reads: int
    title: str
    overruled: bool


@dataclass(frozen=True)
class PostHistory:
    """Where a post's reading came from. The newest entries come first."""

    reading: Reading
    figures: list[LoggedFigure]
    decisions: list[ReadsEntry]


def get_reading(services: Services, reading_id: int) -> Reading:
    """Return a post's reading, or raise NotFound."""
    with open_readership(services, writing=False) as deriver:
        if reading := deriver.tables.readings.get(reading_id):
            return reading
    raise _make_not_found(reading_id)


def look_up_post(deriver: Deriver, reading_id: int) -> DerivedPost:
    """Return a stored reading with what it is derived from, or raise NotFound."""
    reading = deriver.tables.readings.get(reading_id)
    if reading and (post := deriver.look_up([reading]).get(reading_id)):
        return replace(post, reading=reading)
    raise _make_not_found(reading_id)


def _make_not_found(reading_id: int) -> NotFound:
    return NotFound(
        msg(
            "No post has the number {number}. If it was merged with another, find it by its title.",
            number=reading_id,
        )
    )


def describe_post(services: Services, reading_id: int) -> PostHistory:
    """Return every figure of a post, overruled or not, and the decisions about it."""
    with open_readership(services, writing=False) as deriver:
        post = look_up_post(deriver, reading_id)
        given = [(figure, row) for row in post.observations for figure in row.figures]
        decided = {each.entry_id for each in post.decisions}
        entries = deriver.tables.log.get_entries(decided | {each.entry_id for each, _ in given})
    figures: dict[object, LoggedFigure] = {}
    for figure, row in sorted(given, key=lambda pair: pair[0].entry_id):
        # Each sync repeats the earlier days, which are shown once.
        name = (figure.day, figure.reads) if row.origin == Origin.SYNC else figure
        overruled = is_overruled(figure, row.origin, post.overruled)
        traced = LoggedFigure(entries[figure.entry_id], *figure[:2], row.title, overruled)
        figures.setdefault(name, traced)
    newest_first = sorted(figures.values(), key=lambda f: (f.entry.id, f.day), reverse=True)
    decisions = [entries[each] for each in sorted(decided, reverse=True)]
    return PostHistory(
        post.reading, newest_first, [e for e in decisions if e.origin == Origin.DECISION]
    )


def remove_count(
    services: Services, reading_id: int, editor: str = "", *, for_good: bool = False
) -> Decided:
    """Overrule all of a post's figures so far. With `for_good`, later ones do not count either."""
    with open_readership(services) as deriver:
        post = look_up_post(deriver, reading_id)
        if for_good:
            decisions = anchor(Verdict.IGNORE, post.keys)
        elif post.reading.reads is None:
            raise Refused(msg("“{title}” has no count to remove.", title=post.reading.title))
        else:
            decisions = anchor(Verdict.WRONG_READS, post.keys, reads=list_counts(post))
        return record_decisions(deriver, post, decisions, editor)


def strike_figure(services: Services, reading_id: int, reads: int, editor: str = "") -> Decided:
    """Overrule one figure of a post, so that the highest of the others counts."""
    with open_readership(services) as deriver:
        post = look_up_post(deriver, reading_id)
        if reads not in list_counts(post):
            title = post.reading.title
            raise NotFound(msg("“{title}” has no figure of {reads:,}.", title=title, reads=reads))
        decisions = anchor(Verdict.WRONG_READS, post.keys, reads=[reads])
        return record_decisions(deriver, post, decisions, editor)


def match_post(services: Services, reading_id: int, article_id: int, editor: str = "") -> Decided:
    """Record that a post is this article, whatever it was matched with before."""
    article = services.store.articles.get(article_id)
    with open_readership(services) as deriver:
        post = look_up_post(deriver, reading_id)
        _require_matchable(deriver, post.reading, article)
        decisions = anchor(Verdict.MATCH, _list_imported_keys(post), targets=[article.id])
        decided = record_decisions(deriver, post, decisions, editor)
    services.store.review.record(article, editor, "matched", title=post.reading.title)
    return decided


def _require_matchable(deriver: Deriver, reading: Reading, article: Article) -> None:
    """Raise UsageError unless a post can be this article."""
    allowed = article.workflow == reading.workflow or article.id in reading.offered
    if not allowed or article.dry_run or not article.revision:
        raise UsageError(
            msg(
                "Article {article} is not a finished article of {workflow}.",
                article=article.id,
                workflow=reading.workflow,
            )
        )
    if reading.question == QuestionKind.DESTINATION:
        raise UsageError(msg("First say whose readers “{title}” counts.", title=reading.title))
    for held in deriver.tables.readings.find([Link("article_id", article.id)]):
        there = held.destination == reading.destination and held.id != reading.id
        if there and held.post_id and reading.post_id:
            raise UsageError(
                msg(
                    "Article {article} is already matched, with {title}.",
                    article=article.id,
                    title=repr(held.title),
                )
            )


def unmatch_post(services: Services, reading_id: int, editor: str = "") -> Decided:
    """Record that a post is not the article that it is matched with. Typed reads stay with that."""
    with open_readership(services) as deriver:
        post = look_up_post(deriver, reading_id)
        if not (article_id := post.reading.article_id):
            raise Refused(msg("“{title}” is matched with no article.", title=post.reading.title))
        decisions = anchor(Verdict.NO_MATCH, _list_imported_keys(post), targets=[article_id])
        return record_decisions(deriver, post, decisions, editor)


def _list_imported_keys(post: DerivedPost) -> list[PostKey]:
    """List a post's keys but those of typed reads, or raise Refused if it has no others."""
    if post.reading.only_typed:
        raise Refused(msg("These reads were typed in for their article. Remove the count instead."))
    return [key for key in post.keys if not key.article_id]


def list_counts(post: DerivedPost) -> list[int]:
    """List the different counts among a post's figures, overruled or not, the lowest first."""
    return sorted({figure.reads for row in post.observations for figure in row.figures})


def anchor(
    verdict: Verdict,
    keys: Iterable[PostKey],
    *,
    targets: Sequence[int | None] = (None,),
    reads: Sequence[int] = (),
) -> list[Decision]:
    """Return a verdict as a decision for each key and article, with no entry yet."""
    return [
        Decision(0, verdict, key, target, tuple(reads))
        for key in sorted(keys, key=sort_key)
        for target in targets
    ]


def record_decisions(
    deriver: Deriver,
    post: DerivedPost,
    decisions: Sequence[Decision],
    editor: str,
    *,
    name: str | None = None,
    posts: int = 1,
    destination: str | None = None,
) -> Decided:
    """Log decisions as one entry, and derive the readings again.

    The entry has the post's title and destination, unless others are given.
    """
    reading, log = post.reading, deriver.tables.log
    where = reading.destination if destination is None else destination
    about = reading.workflow, where, name or reading.title, editor, deriver.services.clock()
    entry_id = log.add_entry(ReadsEntry(0, Origin.DECISION, *about, posts, decisions[0].verdict))
    decisions = [replace(each, entry_id=entry_id) for each in decisions]
    log.add_decisions(decisions)
    saved = deriver.save(deriver.derive(list_links((), decisions)))
    # Typed reads stay with their article, so an imported row shows where the post has gone.
    row = min(post.observations, key=lambda each: bool(each.key.article_id))
    now = (each for each in saved if row in each.observations and not each.elsewhere)
    return Decided(entry_id, next(now, post).reading)
