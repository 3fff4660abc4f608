"""Changes to an article under review. Each is one transaction, and wakes its deliveries."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from hashlib import sha256

from sqlalchemy import Connection, insert, select, update

from publisher.domain.articles import Article, Origin
from publisher.domain.clock import Clock
from publisher.domain.errors import Refused
from publisher.domain.flags import Flag, Report
from publisher.domain.journal import from_json, to_json
from publisher.domain.posts import Content
from publisher.domain.states import ArticleStatus
from publisher.domain.text import Language, one_line, title_key
from publisher.storage.articles import IS_LATEST, insert_article
from publisher.storage.change_log import announce_on_article
from publisher.storage.database import Database
from publisher.storage.deliveries import add_deliveries, wake_deliveries
from publisher.storage.tables import articles, deliveries, events, revisions

DRY_RUN_REASON = "A dry run: nothing was staged."
AUTOMATIC = "release: auto"


@dataclass(frozen=True)
class Draft:
    """The makings of a revision."""

    content: Content
    author: str
    origin: Origin
    report: Report
    notice: str = ""
    view: str | None = None


@dataclass(frozen=True)
class Route:
    destinations: Sequence[str]
    automatic: Sequence[str]  # those that release an unflagged article by themselves


@dataclass(frozen=True)
class Review:
    """Each change names the `Article` that the person saw, and is refused if it has moved on."""

    db: Database
    clock: Clock

    def submit(self, article: Article, draft: Draft, route: Route) -> None:
        """A run's finished text enters review. The run itself makes the first deliveries."""
        with self.db.write() as connection:
            if article.dry_run:
                self._revise(connection, article, draft, ArticleStatus.EXPIRED, DRY_RUN_REASON)
            else:
                self._enter(connection, article, draft, route, due_at=None)

    def add(self, workflow: str, language: Language, draft: Draft, route: Route) -> int:
        """An editor's own article enters review."""
        with self.db.write() as connection:
            title = draft.content.title
            article = insert_article(
                connection, self.clock, workflow, Origin.EDITOR, language, title
            )
            self._enter(connection, article, draft, route, due_at=self.clock())
        return article.id

    def revise(self, article: Article, draft: Draft, *, already_out: bool = False) -> None:
        """Voids every approval, unless the text is one that a person has already let out."""
        status = article.status if already_out else ArticleStatus.REVIEW
        with self.db.write() as connection:
            self._revise(
                connection, article, draft, status, article.reason if already_out else None
            )

    def record_publication(
        self, article: Article, actor: str, destination: str, *, approves: bool
    ) -> None:
        """A person put it out at one destination. That releases it at no other."""
        with self.db.write() as connection:
            if approves and article.status is not ArticleStatus.APPROVED:
                self._change(connection, article, ArticleStatus.APPROVED, reason=None)
            self._record(connection, article, actor, "published", {"destination": destination})

    def record(self, article: Article, actor: str, action: str, **detail: str) -> None:
        with self.db.write() as connection:
            self._record(connection, article, actor, action, detail)

    def unreviewed_since(self, workflow: str, moment: datetime) -> list[Article]:
        """In review, unchanged since then, and never let out anywhere."""
        out = select(deliveries.c.id).where(
            deliveries.c.article_id == articles.c.id,
            deliveries.c.released_revision.is_not(None) | deliveries.c.live_at.is_not(None),
        )
        query = select(articles).filter_by(workflow=workflow, status=ArticleStatus.REVIEW)
        old = query.join(revisions, IS_LATEST).where(
            revisions.c.created_at <= moment, ~out.exists()
        )
        return self.db.all(Article, old)

    def save_report(self, article_id: int, revision: int, report: Report) -> None:
        """Not once the revision is approved: an approval keeps what it was given on."""
        approved = select(deliveries.c.id).filter_by(
            article_id=article_id, approved_revision=revision
        )
        with self.db.write() as connection:
            if not connection.scalar(approved):
                own = {"article_id": article_id, "number": revision}
                stored = connection.scalar(select(revisions.c.report).filter_by(**own))
                # A person may have accepted a flag while the model was at work.
                by = {each.key: each.accepted_by for each in from_json(Report, stored).flags}
                flags = (replace(f, accepted_by=by.get(f.key, f.accepted_by)) for f in report.flags)
                merged = to_json(replace(report, flags=tuple(flags)))
                connection.execute(update(revisions).filter_by(**own).values(report=merged))

    def accept_flags(self, article: Article, actor: str, keys: Collection[str]) -> None:
        """Those of the latest revision's open flags that have these keys."""
        own = {"article_id": article.id, "number": article.revision}
        with self.db.write() as connection:
            self._write_if_unchanged(connection, article, status=article.status)
            stored = connection.scalar(select(revisions.c.report).filter_by(**own))
            report = from_json(Report, stored)
            if named := [flag for flag in report.open_flags if flag.key in keys]:
                flags = (replace(f, accepted_by=actor) if f in named else f for f in report.flags)
                accepted = to_json(replace(report, flags=tuple(flags)))
                connection.execute(update(revisions).filter_by(**own).values(report=accepted))
                detail = {"revision": str(article.revision), "accepted_flags": str(len(named))}
                self._record(connection, article, actor, "accepted", detail)

    def approve(
        self,
        article: Article,
        actor: str,
        destinations: Sequence[str],
        accepting: Sequence[Flag] = (),
        at: datetime | None = None,
    ) -> None:
        """Refused while the revision has an open flag that is not among `accepting`."""
        own = {"article_id": article.id, "number": article.revision}
        with self.db.write() as connection:
            add_deliveries(connection, article.id, destinations, due_at=None)
            self._change(connection, article, ArticleStatus.APPROVED, reason=None)
            approved = update(deliveries).filter_by(article_id=article.id)
            connection.execute(approved.values(approved_revision=article.revision, release_at=at))
            report = from_json(
                Report, connection.scalar(select(revisions.c.report).filter_by(**own))
            )
            if unseen := [flag for flag in report.open_flags if flag not in accepting]:
                raise Refused(
                    f"Article {article.id} has {len(unseen)} open flag(s). Read them with "
                    f"`publisher drafts show {article.id}`, then fix them with `drafts edit`, "
                    "or approve with --accept-flags.",
                    kind="flags",
                )
            detail = {"revision": str(article.revision)} | ({"for": at.isoformat()} if at else {})
            if report.open_flags:
                detail["accepted_flags"] = str(len(report.open_flags))
                flags = [replace(f, accepted_by=f.accepted_by or actor) for f in report.flags]
                accepted = to_json(replace(report, flags=tuple(flags)))
                connection.execute(update(revisions).filter_by(**own).values(report=accepted))
            self._record(connection, article, actor, ArticleStatus.APPROVED, detail)

    def decide(
        self, article: Article, status: ArticleStatus, actor: str, reason: str | None = None
    ) -> None:
        with self.db.write() as connection:
            self._change(connection, article, status, reason=reason)
            detail = {"revision": str(article.revision)} | ({"reason": reason} if reason else {})
            self._record(connection, article, actor, status, detail)

    def with_the_same_body(self, workflow: str, markdown: str) -> list[int]:
        query = select(articles.c.id).join(revisions).distinct().order_by(articles.c.id)
        same = (articles.c.workflow == workflow) & (revisions.c.body_hash == _hash(markdown))
        return self.db.values(query.where(same, ~articles.c.dry_run))

    def _enter(
        self,
        connection: Connection,
        article: Article,
        draft: Draft,
        route: Route,
        due_at: datetime | None,
    ) -> None:
        reason = _why_not_automatic(draft) if route.automatic else None
        automatic = () if draft.report.flags or reason else route.automatic
        status = ArticleStatus.APPROVED if automatic else ArticleStatus.REVIEW
        self._revise(connection, article, draft, status, reason)
        add_deliveries(connection, article.id, route.destinations, due_at)
        for name in automatic:
            approved = update(deliveries).filter_by(article_id=article.id, destination=name)
            connection.execute(approved.values(approved_revision=1))
            detail = {"revision": "1", "destination": name}
            self._record(connection, article, AUTOMATIC, ArticleStatus.APPROVED, detail)

    def _revise(
        self,
        connection: Connection,
        article: Article,
        draft: Draft,
        status: ArticleStatus = ArticleStatus.REVIEW,
        reason: str | None = None,
    ) -> None:
        number, title = article.revision + 1, draft.content.title
        self._change(connection, article, status, reason=reason, revision=number, title=title)
        connection.execute(
            insert(revisions).values(
                article_id=article.id,
                number=number,
                title_key=title_key(title),
                body_hash=_hash(draft.content.markdown),
                author=draft.author,
                created_at=self.clock(),
                origin=draft.origin,
                notice=draft.notice,
                view=draft.view,
                report=to_json(draft.report),
                content=to_json(draft.content),
            )
        )
        action = "edited" if article.revision else "written"
        detail = {"revision": str(number)} | ({"view": draft.view} if draft.view else {})
        self._record(connection, article, draft.author, action, detail)

    def _change(
        self, connection: Connection, seen: Article, status: ArticleStatus, **values: object
    ) -> None:
        self._write_if_unchanged(connection, seen, status=status, **values)
        own = deliveries.c.article_id == seen.id
        if status is not ArticleStatus.APPROVED:
            void = update(deliveries).where(own).values(approved_revision=None, release_at=None)
            connection.execute(void)
        wake_deliveries(connection, own, self.clock())

    def _write_if_unchanged(self, connection: Connection, seen: Article, **values: object) -> None:
        unchanged = (articles.c.revision == seen.revision) & (articles.c.status == seen.status)
        statement = update(articles).where(articles.c.id == seen.id, unchanged)
        if not connection.execute(statement.values(**values)).rowcount:
            raise Refused(
                f"Someone changed article {seen.id} in the meantime. Read it again first.",
                kind="changed",
            )

    def _record(
        self, connection: Connection, article: Article, actor: str, action: str, detail: object
    ) -> None:
        connection.execute(
            insert(events).values(
                article_id=article.id, at=self.clock(), actor=actor, action=action, detail=detail
            )
        )
        announce_on_article(connection, f"article.{action}", article.id, by=actor)


def _why_not_automatic(draft: Draft) -> str | None:
    """An editor's own text and a digest of quotations make no claim of a model's to check."""
    if draft.origin is Origin.MODEL and draft.report.skipped:
        return " ".join(["It was not released automatically.", *draft.report.skipped])
    return None


def _hash(markdown: str) -> str:
    return sha256(one_line(markdown).encode()).hexdigest()[:24]
