"""Changes to an article under review. Each is one transaction, and wakes its deliveries."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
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
from publisher.storage.articles import insert_article
from publisher.storage.database import Database
from publisher.storage.deliveries import add_deliveries, wake_deliveries
from publisher.storage.tables import articles, deliveries, events, revisions

DRY_RUN_REASON = "A dry run: nothing was staged."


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
class Review:
    """Each change names the `Article` that the person saw, and is refused if it has moved on."""

    db: Database
    clock: Clock

    def submit(self, article: Article, draft: Draft, destinations: Sequence[str]) -> None:
        """A run's finished text enters review. The run itself makes the first deliveries."""
        with self.db.write() as connection:
            if article.dry_run:
                self._revise(connection, article, draft, ArticleStatus.EXPIRED, DRY_RUN_REASON)
            else:
                self._revise(connection, article, draft)
                add_deliveries(connection, article.id, destinations, due_at=None)

    def add(
        self, workflow: str, language: Language, draft: Draft, destinations: Sequence[str]
    ) -> int:
        """An editor's own article enters review."""
        with self.db.write() as connection:
            title = draft.content.title
            article = insert_article(
                connection, self.clock, workflow, Origin.EDITOR, language, title
            )
            self._revise(connection, article, draft)
            add_deliveries(connection, article.id, destinations, due_at=self.clock())
        return article.id

    def revise(self, article: Article, draft: Draft) -> None:
        with self.db.write() as connection:
            self._revise(connection, article, draft)

    def save_report(self, article_id: int, revision: int, report: Report) -> None:
        """Only while the revision awaits a decision: an approval keeps what it was given on."""
        waiting = {"id": article_id, "revision": revision, "status": ArticleStatus.REVIEW}
        with self.db.write() as connection:
            if connection.scalar(select(articles.c.id).filter_by(**waiting)):
                statement = update(revisions).filter_by(article_id=article_id, number=revision)
                connection.execute(statement.values(report=to_json(report)))

    def approve(self, article: Article, actor: str, accepting: Sequence[Flag] = ()) -> None:
        """Refused while the revision has an open flag that is not among `accepting`."""
        own = {"article_id": article.id, "number": article.revision}
        with self.db.write() as connection:
            self._change(connection, article, status=ArticleStatus.APPROVED, reason=None)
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
            detail = {"revision": str(article.revision)}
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
            self._change(connection, article, status=status, reason=reason)
            detail = {"revision": str(article.revision)} | ({"reason": reason} if reason else {})
            self._record(connection, article, actor, status, detail)

    def with_the_same_body(self, workflow: str, markdown: str) -> list[int]:
        query = select(articles.c.id).join(revisions).distinct().order_by(articles.c.id)
        same = (articles.c.workflow == workflow) & (revisions.c.body_hash == _hash(markdown))
        return self.db.values(query.where(same, ~articles.c.dry_run))

    def _revise(
        self,
        connection: Connection,
        article: Article,
        draft: Draft,
        status: ArticleStatus = ArticleStatus.REVIEW,
        reason: str | None = None,
    ) -> None:
        number, title = article.revision + 1, draft.content.title
        self._change(
            connection, article, status=status, reason=reason, revision=number, title=title
        )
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

    def _change(self, connection: Connection, seen: Article, **values: object) -> None:
        unchanged = (articles.c.revision == seen.revision) & (articles.c.status == seen.status)
        statement = update(articles).where(articles.c.id == seen.id, unchanged).values(**values)
        if not connection.execute(statement).rowcount:
            raise Refused(
                f"Someone changed article {seen.id} in the meantime. Read it again first.",
                kind="changed",
            )
        wake_deliveries(connection, deliveries.c.article_id == seen.id, self.clock())

    def _record(
        self, connection: Connection, article: Article, actor: str, action: str, detail: object
    ) -> None:
        connection.execute(
            insert(events).values(
                article_id=article.id, at=self.clock(), actor=actor, action=action, detail=detail
            )
        )


def _hash(markdown: str) -> str:
    return sha256(one_line(markdown).encode()).hexdigest()[:24]
