"""Composes the text of each notification, in a workflow's language."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from urllib.parse import urlencode

from publisher.actions.read_counts import list_posts_without_reads
from publisher.actions.report import WorkflowReport, build_report
from publisher.actions.runs import list_yes_no_questions
from publisher.app import Services
from publisher.config.workflow import LoadedWorkflow
from publisher.domain.articles import Article
from publisher.domain.deliveries import Delivery
from publisher.domain.errors import Fault
from publisher.domain.runs import Run
from publisher.domain.states import RunStatus
from publisher.domain.text import Language, shorten
from publisher.notify.channel import Notification, NotificationLine
from publisher.phrases import reworded
from publisher.pipeline.confirmations import find_topic_confirmation, parse_offered_topics
from publisher.storage.confirmations import Confirmation

_MAX_TITLE_LENGTH = 80
_UNREAD_SHOWN = 3
_WEEK = timedelta(days=7)


@dataclass(frozen=True)
class NotificationBuilder:
    """Builds the notifications about one workflow, in its language."""

    services: Services
    workflow: LoadedWorkflow

    def drafts_ready(self, articles: Sequence[Article]) -> Notification:
        """Build the message that lists drafts waiting for review."""
        count = len(articles)
        title = self._localize(f"{_pluralize(count, 'draft')} to review", f"{count} 篇稿件待审")
        return self._build_message(title, [self._draft_line(each) for each in articles])

    def to_confirm(self, waiting: Sequence[Confirmation]) -> Notification:
        """Build the message that a run waits for an editor to choose topics or answer questions.

        What a question is about stays on the desk: it may be long, or a customer's details.
        """
        asked, offer, questions = (
            waiting[0],
            find_topic_confirmation(waiting),
            list_yes_no_questions(waiting),
        )
        topics = enumerate(parse_offered_topics(offer) if offer else (), 1)
        lines = [
            NotificationLine(f"{number}. {_shorten_title(topic.title)}") for number, topic in topics
        ]
        for heading, count in Counter(each.heading for each in questions).items():
            lines.append(
                NotificationLine(reworded(heading, self._language) + f" ({count})" * (count > 1))
            )
        until = f"{asked.expires_at.astimezone(self.services.zone):%m-%d %H:%M}"
        return self._build_message(
            self._localize("A run waits for your choice", "有一次运行等你确认"),
            lines,
            self._linked_line(
                f"/runs/{asked.run_id}/confirm", f"Choose by {until}", f"请在 {until} 前确认"
            ),
        )

    def run_failed(self, run: Run, fault: Fault) -> Notification:
        """Build the message that a run failed, wholly or partly, and why."""
        title = self._localize(f"Run {run.id} failed", f"第 {run.id} 次运行失败")
        if run.status is RunStatus.PARTIAL:
            title = self._localize(f"Run {run.id} partly failed", f"第 {run.id} 次运行部分失败")
        closing = self._linked_line(
            f"/runs/{run.id}",
            "This fault is not reported again until a run has gone well.",
            "恢复正常之前，同样的故障不再提醒。",
        )
        return self._build_message(title, [self._fault_line(fault)], closing)

    def stopped(self, why: str) -> Notification:
        """Build the message that the workflow cannot run, and why."""
        title = self._localize("It cannot run", "无法运行")
        return self._build_message(title, [self._fault_line(Fault("settings", why))])

    def held(self, stuck: Sequence[tuple[Article, Delivery]]) -> Notification:
        """Build the message that deliveries to one destination are stuck and need a person."""
        first = stuck[0][1]
        where = first.destination
        title = self._localize(f"A delivery to {where} needs you", f"发往 {where} 的投递待你处理")
        lines = [
            self._article_line(article.id, _shorten_title(article.title)) for article, _ in stuck
        ]
        return self._build_message(
            title, [self._fault_line(first.fault), *lines] if first.fault else lines
        )

    def cap_reached(self, cap: str) -> Notification:
        """Build the message that the daily spending cap is reached."""
        advice = self._localize(
            "Work waits until midnight. To go on sooner, raise daily_cap in publisher.yaml.",
            "零点之后继续。想早点继续，请调高 publisher.yaml 里的 daily_cap。",
        )
        title = self._localize(f"The daily cap of {cap} is reached", f"已达每日上限 {cap}")
        return Notification(
            f"publisher: {title}", (NotificationLine(advice),), self._desk_home_line()
        )

    def week(self) -> Notification:
        """Build the summary message for the last 7 days."""
        figures = build_report(self.services, self.workflow.name, _WEEK.days)
        lines = [*map(NotificationLine, self._summary_lines(figures)), *self._missing_reads_lines()]
        return self._build_message(self._localize("The last 7 days", "最近 7 天小结"), lines)

    def trial(self) -> Notification:
        """Build the test message that `doctor --notify` sends."""
        title = self._localize("A test message", "测试消息")
        line = NotificationLine(
            self._localize("Messages will arrive here.", "以后的消息会发到这里。")
        )
        return Notification(f"publisher: {title}", (line,), self._desk_home_line())

    def _summary_lines(self, figures: WorkflowReport) -> Iterator[str]:
        """Yield the weekly summary's sentences on articles, reads, cost and failed runs."""
        made, readers, usd = figures.approval, figures.readers, figures.cost.usd
        passed = made.approved + made.automatic
        yield self._localize(
            f"Articles: {passed} approved, {made.rejected} rejected, {made.waiting} waiting.",
            f"稿件：通过 {passed} 篇，退稿 {made.rejected} 篇，待审 {made.waiting} 篇。",
        )
        if readers.reads is None:
            yield self._localize("No reads are known for these days.", "这几天还没有阅读数据。")
        for top in readers.most_read[:1]:
            title = _shorten_title(top.title)
            yield self._localize(
                f"Reads: {readers.reads:,} on {_pluralize(readers.articles, 'article')}. "
                f"Most read: “{title}” ({top.reads:,}).",
                f"阅读：{readers.articles} 篇共 {readers.reads:,}。"
                f"最高的是《{title}》（{top.reads:,}）。",
            )
        if usd:
            yield self._localize(f"Models cost ${usd:.2f}.", f"模型花费 ${usd:.2f}。")
        since = self.services.clock() - _WEEK
        if failed := self.services.store.messages.failures_since(self.workflow.name, since):
            yield self._localize(
                f"{_pluralize(failed, 'run')} had a fault.", f"{failed} 次运行出过故障。"
            )

    def _missing_reads_lines(self) -> Iterator[NotificationLine]:
        """Yield lines that ask for the read counts of week-old posts that have none."""
        if unread := list_posts_without_reads(self.services, self.workflow.name):
            yield self._linked_line(
                f"/readership/missing?{urlencode({'workflow': self.workflow.name})}",
                f"Out for over a week with no reads: {_pluralize(len(unread), 'post')}. "
                "Type them in or upload an export, so that the agents can learn from them.",
                f"{len(unread)} 篇文章发出已超过一周，还没有阅读数。"
                "请填写或上传导出的表格，智能体才能从中学习。",
            )
        yield from (
            NotificationLine(f"· {_shorten_title(each.title)}") for each in unread[:_UNREAD_SHOWN]
        )

    def _draft_line(self, article: Article) -> NotificationLine:
        """Return a line with the draft's title and its number of open flags."""
        latest = self.services.store.articles.revision(article.id, article.revision)
        count = len(latest.report.open_flags)
        doubts = self._localize(f" ({_pluralize(count, 'doubt')})", f"（{count} 处疑点）")
        clean = self._localize(" (no doubts)", "（无疑点）")
        return self._article_line(
            article.id, _shorten_title(article.title) + (doubts if count else clean)
        )

    def _article_line(self, article_id: int, text: str) -> NotificationLine:
        """Return a line that links to the article, or starts with its id if there is no link."""
        link = self._desk_url(f"/articles/{article_id}")
        return NotificationLine(text if link else f"{article_id}: {text}", link)

    def _fault_line(self, fault: Fault) -> NotificationLine:
        """Return the fault's message as a line, translated and without backticks."""
        return NotificationLine(reworded(fault.message, self._language).replace("`", ""))

    def _build_message(
        self, title: str, lines: Sequence[NotificationLine], closing: NotificationLine | None = None
    ) -> Notification:
        """Build a message titled with the workflow's name; by default it ends with a desk link."""
        title = f"publisher · {self.workflow.name}: {title}"
        return Notification(title, tuple(lines), closing or self._desk_home_line())

    def _desk_home_line(self) -> NotificationLine | None:
        """Return a line that links to the desk, or None if the desk has no public URL."""
        line = self._linked_line("/", "The desk", "审稿台")
        return line if line.link else None

    def _linked_line(self, path: str, english: str, chinese: str) -> NotificationLine:
        """Return a line in the workflow's language that links to a path on the desk."""
        return NotificationLine(self._localize(english, chinese), self._desk_url(path))

    def _desk_url(self, path: str) -> str | None:
        """Return the full URL of a path on the desk, or None if the desk has no public URL."""
        desk = self.services.home.settings.desk.public_url
        return desk and desk + path

    def _localize(self, english: str, chinese: str) -> str:
        """Return whichever of the two texts is in the workflow's language."""
        return chinese if self._language == "zh" else english

    @cached_property
    def _language(self) -> Language:
        """The workflow's language, or else its latest article's, or else English."""
        if chosen := self.workflow.settings.language:
            return chosen
        latest = self.services.store.articles.latest(self.workflow.name, (), 1)
        return latest[0].language if latest else "en"


def _pluralize(count: int, noun: str) -> str:
    """Return the count with its noun, such as "1 draft" or "2 drafts"."""
    return f"{count} {noun}{'s' * (count != 1)}"


def _shorten_title(title: str) -> str:
    return shorten(title, _MAX_TITLE_LENGTH)
