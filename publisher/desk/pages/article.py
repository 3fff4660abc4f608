"""One article: its doubts first, then its text, and where it stands at each destination."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from flask import Blueprint, request
from markupsafe import Markup, escape

from publisher.actions.drafts import list_destination_problems
from publisher.checks.sentences import Place, split_sentences
from publisher.desk.article_frame import article_page
from publisher.desk.marking import changes, marked_passage, marked_sentence
from publisher.desk.reading_view import body_html
from publisher.desk.site import is_poll, services
from publisher.desk.standings import DeliveryView, standing_of
from publisher.domain.articles import Article, Revision
from publisher.domain.citations import Citation, parse_citations
from publisher.domain.flags import Flag
from publisher.domain.journal import from_json
from publisher.domain.runs import Run
from publisher.domain.states import ArticleStatus, RunStatus
from publisher.domain.stories import Document
from publisher.runs.snapshot import Snapshot

page = Blueprint("article", __name__)

_ENDS_A_REQUEST = ("edited", "approved", "rejected", "withdrawn")


@dataclass(frozen=True)
class FlaggedSentence:
    """One sentence, with all its flags."""

    flags: list[Flag]
    sentence: Markup
    passages: list[tuple[str | None, Markup]]  # each with its citation
    places: list[Place]  # where it stands; none for a line of code, which is no sentence


@page.get("/articles/<id:article_id>")
def show(article_id: int, **_: object) -> str:
    ours = services()
    store = ours.store
    article = store.articles.get(article_id)
    if not article.revision:
        return article_page("unwritten", article)
    revision = store.articles.revision(article.id, article.revision)
    standings = [standing_of(ours, article, d) for d in store.deliveries.of_article(article.id)]
    in_review = article.status is ArticleStatus.REVIEW
    looking = in_review and request.method == "GET" and not is_poll()
    if looking:  # Someone may have edited the draft where it lies.
        store.deliveries.look_at(article.id)
    sources = store.articles.sources(article.id)
    others = store.article_queries.articles(2, status=ArticleStatus.REVIEW)
    errand = _follow_up_to_show(article)
    return article_page(
        "read",
        article,
        revision=revision,
        doubts=list(_flagged_sentences(revision)),
        body=body_html(revision),
        sources=list(_cited_passages(sources, revision)),
        standings=standings,
        looking=looking and any(each.delivery.remote for each in standings),
        changes=changes,
        limits=list_destination_problems(ours, article) if in_review else [],
        errand=errand,
        failed_request=_requested_changes(errand) if errand and errand.finished_at else "",
        spend=store.spending.of_article(article.id),
        readings=store.article_queries.readings_of(article.id),
        following=next((each for each in others if each.id != article.id), None),
        home=ours.home,
        suggested_time=_suggested_time(standings),
    )


def _suggested_time(standings: Sequence[DeliveryView]) -> str:
    """Return the release time to prefill: the one that is set, else 08:00 tomorrow."""
    ours = services()
    for each in standings:
        if each.timed and (at := each.delivery.goes_out_at):
            return f"{at.astimezone(ours.zone):%Y-%m-%dT%H:%M}"
    return f"{ours.today + timedelta(days=1)}T08:00"


def _requested_changes(run: Run) -> str:
    """Return what the editor asked for in a revision run, or ""."""
    errand = from_json(Snapshot, services().store.runs.snapshot(run.id)).errand
    return (errand and errand.view) or ""


def _flagged_sentences(revision: Revision) -> Iterator[FlaggedSentence]:
    """Yield a revision's open flags grouped by sentence, with highlighted source passages."""
    flags = revision.report.open_flags
    places_of: dict[str, list[Place]] = defaultdict(list)
    for sentence in split_sentences(revision.content) if flags else ():
        places_of[sentence.raw].append(sentence.place)
    by_sentence: dict[str, list[Flag]] = defaultdict(list)
    for flag in flags:
        by_sentence[flag.sentence or flag.key].append(flag)
    for together in by_sentence.values():
        by_passage: dict[str | None, list[Flag]] = defaultdict(list)
        for flag in together:
            if flag.passage:
                by_passage[flag.citation].append(flag)
        passages = [(citation, marked_passage(own)) for citation, own in by_passage.items()]
        places = places_of[together[0].sentence]
        shown = marked_sentence(together) if places else escape(together[0].sentence)
        yield FlaggedSentence(together, shown, passages, places)


def _cited_passages(
    sources: Sequence[Document], revision: Revision
) -> Iterator[tuple[Document, list[tuple[Citation, str]]]]:
    """Yield each source, with those of its passages that the article or a flag cites."""
    marks = "".join(f"[{flag.citation}]" for flag in revision.report.flags if flag.citation)
    wanted = set(parse_citations(f"{revision.content.markdown}\n{marks}"))
    for number, source in enumerate(sources, 1):
        passages = ((Citation(number, n), text) for n, text in enumerate(source.passages, 1))
        yield source, [each for each in passages if {each[0], Citation(number)} & wanted]


def _follow_up_to_show(article: Article) -> Run | None:
    """Return the article's follow-up run that is under way, or its last failed revision run.

    A failed one counts only if no edit or decision has come after it.
    """
    errands = services().store.runs.errands_on(article.id)
    if under_way := [each for each in errands if not each.status.ended]:
        return max(under_way, key=lambda each: each.errand == "revise")
    last = next((each for each in reversed(errands) if each.errand == "revise"), None)
    if not last or last.status is not RunStatus.FAILED:
        return None
    events = services().store.articles.history(article.id)
    moved_on = any(e.at > last.created_at and e.action in _ENDS_A_REQUEST for e in events)
    return None if moved_on else last
