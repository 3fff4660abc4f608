"""Composes the text of each notification, in a workflow's language."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode

from publisher.actions.missing_reads import list_articles_without_reads
from publisher.actions.runs import list_yes_no_questions
from publisher.actions.weekly.summary import summarize_week
from publisher.actions.weekly.wording import describe_period, describe_week
from publisher.app import Services
from publisher.articles.editions.lags import describe_lag
from publisher.config.workflow import LoadedWorkflow
from publisher.domain.articles import Article
from publisher.domain.deliveries import Delivery
from publisher.domain.editions import Lag
from publisher.domain.errors import Fault
from publisher.domain.handovers import Handover
from publisher.domain.runs import Run
from publisher.domain.source_alerts import SourceAlert
from publisher.domain.states import RunStatus
from publisher.domain.text import Language, one_line, shorten
from publisher.i18n import msg, plural, translate
from publisher.notify.channel import Notification, NotificationLine
from publisher.pipeline.confirmations import find_topic_confirmation, parse_offered_topics
from publisher.storage.journals import Confirmation

_MAX_TITLE_LENGTH = 80
_MAX_UNREAD_SHOWN = 3
_MAX_CHANGES_SHOWN, _MAX_QUOTED_LENGTH = 2, 200


@dataclass(frozen=True)
class NotificationBuilder:
    """Builds the notifications about one workflow, in its language."""

    services: Services
    workflow: LoadedWorkflow

    def drafts_ready(self, articles: Sequence[Article]) -> Notification:
        """Build the message that lists drafts waiting for review."""
        title = plural("{count} draft to review", "{count} drafts to review", len(articles))
        return self._build(title, [self._draft_line(each) for each in articles])

    def changed_hands(self, handover: Handover) -> Notification:
        """Build the message that a draft was handed over to the editors, or back to its writer."""
        title = msg("{name} has handed over a draft", name=handover.by)
        if handover.to:
            title = msg(
                "{name} has handed a draft back to {writer}", name=handover.by, writer=handover.to
            )
        lines = [self._draft_line(self.services.store.articles.get(handover.article_id))]
        if note := shorten(one_line(handover.note), _MAX_QUOTED_LENGTH):
            lines.append(NotificationLine(note))
        return self._build(title, lines)

    def confirmation_needed(self, waiting: Sequence[Confirmation]) -> Notification:
        """Build the message that a run waits for an editor to choose topics or answer questions.

        What a question is about stays on the desk: it may be long, or a customer's details.
        """
        first, offer = waiting[0], find_topic_confirmation(waiting)
        topics = enumerate(parse_offered_topics(offer) if offer else (), 1)
        lines = [self._line(f"{n}. {_shorten_title(topic.title)}") for n, topic in topics]
        for heading, count in Counter(q.heading for q in list_yes_no_questions(waiting)).items():
            lines.append(self._line(heading + f" ({count})" if count > 1 else heading))
        until = f"{first.expires_at.astimezone(self.services.zone):%m-%d %H:%M}"
        closing = self._line(msg("Choose by {time}", time=until), f"/runs/{first.run_id}/confirm")
        return self._build(msg("A run waits for your choice"), lines, closing)

    def run_failed(self, run: Run, fault: Fault) -> Notification:
        """Build the message that a run failed, wholly or partly, and why."""
        title = msg("Run {run} failed", run=run.id)
        if run.status is RunStatus.PARTIAL:
            title = msg("Run {run} partly failed", run=run.id)
        closing = msg("This fault is not reported again until a run has gone well.")
        lines = [self._error_line(fault.message)]
        return self._build(title, lines, self._line(closing, f"/runs/{run.id}"))

    def cannot_run(self, why: str) -> Notification:
        """Build the message that the workflow cannot run, and why."""
        return self._build(msg("It cannot run"), [self._error_line(why)])

    def deliveries_stuck(self, stuck: Sequence[tuple[Article, Delivery]]) -> Notification:
        """Build the message that deliveries to one destination are stuck and need a person."""
        _, first = stuck[0]
        title = msg("A delivery to {destination} needs you", destination=first.destination)
        lines = [self._error_line(first.fault.message)] if first.fault else []
        lines += [self._article_line(each.id, _shorten_title(each.title)) for each, _ in stuck]
        return self._build(title, lines)

    def edition_failed(self, edition: Article) -> Notification:
        """Build the message that an article could not be translated, and why."""
        lines = [self._article_line(edition.id, _shorten_title(edition.title))]
        lines += [self._error_line(edition.reason)] if edition.reason else []
        return self._build(msg("An edition could not be made"), lines)

    def edition_behind(self, lag: Lag) -> Notification:
        """Build the message that an article has not followed its other edition."""
        article = self._article_line(lag.article.id, _shorten_title(lag.article.title))
        return self._build(msg("Editions out of step"), [article, self._line(describe_lag(lag))])

    def source_changed(self, alert: SourceAlert) -> Notification:
        """Build the message that a page which a released article cites has changed."""
        lines = [self._article_line(alert.article_id, _shorten_title(alert.title))]
        for change in alert.changes[:_MAX_CHANGES_SHOWN]:
            before, after = (shorten(w, _MAX_QUOTED_LENGTH) for w in (change.before, change.after))
            texts = [msg("{name}: {problem}", name=alert.site, problem=change.description)]
            texts += [msg("It said: {words}", words=before)] if before else []
            texts += [msg("It now says: {words}", words=after)] if after else []
            lines += map(self._line, texts)
        return self._build(msg("A source has changed"), lines)

    def cap_reached(self, cap: str) -> Notification:
        """Build the message that the daily spending cap is reached."""
        return self._build_for_home(
            msg("The daily cap of {cap} is reached", cap=cap),
            msg("Work waits until midnight. To go on sooner, raise daily_cap in publisher.yaml."),
        )

    def weekly_summary(self) -> Notification | None:
        """Build the summary of the last whole week, or return None if nothing happened in it."""
        week = summarize_week(self.services, self.workflow.name)
        if week.is_empty:
            return None
        lines = []
        for section in describe_week(week):
            lines.append(self._line(section.heading))
            lines += [self._item_line(each.text, optional=each.optional) for each in section.lines]
        page = "/readership/week?" + urlencode({"workflow": self.workflow.name})
        closing = self._line(msg("Weekly summary"), page)
        lines += self._missing_reads_lines()
        return self._build(describe_period(week), lines, closing if closing.link else None)

    def test_message(self) -> Notification:
        """Build the test message that `doctor --notify` sends."""
        return self._build_for_home(msg("A test message"), msg("Messages will arrive here."))

    def _missing_reads_lines(self) -> Iterator[NotificationLine]:
        """Yield lines that ask for the read counts of week-old posts that have none."""
        if unread := list_articles_without_reads(self.services, self.workflow.name):
            request = plural(
                "Out for over a week with no reads: {count} article. Type them in or upload an "
                "export, so that the agents can learn from them.",
                "Out for over a week with no reads: {count} articles. Type them in or upload an "
                "export, so that the agents can learn from them.",
                len(unread),
            )
            query = urlencode({"workflow": self.workflow.name})
            yield self._line(request, f"/readership/missing?{query}")
        for each in unread[:_MAX_UNREAD_SHOWN]:
            yield self._item_line(_shorten_title(each.title), optional=True)

    def _draft_line(self, article: Article) -> NotificationLine:
        """Return a line with the draft's title and its number of open flags."""
        latest = self.services.store.articles.revision(article.id, article.revision)
        title, count = _shorten_title(article.title), len(latest.report.open_flags)
        if count:
            text = plural("{title} ({count} doubt)", "{title} ({count} doubts)", count, title=title)
        else:
            text = msg("{title} (no doubts)", title=title)
        return self._article_line(article.id, text)

    def _article_line(self, article_id: int, text: str) -> NotificationLine:
        """Return a line that links to the article, or starts with its id if there is no link."""
        line = self._line(text, f"/articles/{article_id}")
        return line if line.link else NotificationLine(f"{article_id}: {line.text}")

    def _item_line(self, text: str, *, optional: bool) -> NotificationLine:
        """Return a line that is one item of a list, under the line before."""
        return NotificationLine(f"· {self._translate(text)}", continues=True, optional=optional)

    def _error_line(self, error: str) -> NotificationLine:
        """Return an error as a line, without the backticks that a chat would show as they are."""
        return NotificationLine(self._translate(error).replace("`", ""))

    def _line(self, text: str, desk_path: str | None = None) -> NotificationLine:
        """Return a translated line, linked to a path on the desk if the desk has a public URL."""
        desk = self.services.home.settings.desk.public_url
        link = desk + desk_path if desk and desk_path else None
        return NotificationLine(self._translate(text), link)

    def _build(
        self, title: str, lines: Sequence[NotificationLine], closing: NotificationLine | None = None
    ) -> Notification:
        """Build a message titled with the workflow's name; by default it ends with a desk link."""
        title = f"publisher · {self.workflow.name}: {self._translate(title)}"
        return Notification(title, tuple(lines), closing or self._desk_link())

    def _build_for_home(self, title: str, text: str) -> Notification:
        """Build a one-line message that concerns no one workflow."""
        title = f"publisher: {self._translate(title)}"
        return Notification(title, (self._line(text),), self._desk_link())

    def _desk_link(self) -> NotificationLine | None:
        """Return a line that links to the desk, or None if the desk has no public URL."""
        line = self._line(msg("The desk"), "/")
        return line if line.link else None

    def _translate(self, text: str) -> str:
        """Word a message in the workflow's language, with the desk's advice for a command's."""
        return translate(text, self._language, on_desk=True)

    @cached_property
    def _language(self) -> Language:
        """The workflow's language, or else its latest article's, or else English."""
        if chosen := self.workflow.settings.language:
            return chosen
        latest = self.services.store.articles.latest(self.workflow.name, (), 1)
        return latest[0].language if latest else "en"


def _shorten_title(title: str) -> str:
    return shorten(title, _MAX_TITLE_LENGTH)
