"""The words of each message, in a workflow's language."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from urllib.parse import urlencode

from publisher.actions.metrics import without_reads
from publisher.actions.questions import yes_or_no
from publisher.actions.report import WorkflowReport, report
from publisher.app import Services
from publisher.config.workflow import Workflow
from publisher.domain.articles import Article
from publisher.domain.deliveries import Delivery
from publisher.domain.errors import Fault
from publisher.domain.runs import Run
from publisher.domain.states import RunStatus
from publisher.domain.text import Language, shorten
from publisher.notify.message import Message, MessageLine
from publisher.phrases import reworded
from publisher.pipeline.confirm import offering_topics, topics_asked_about
from publisher.storage.confirmations import Confirmation

_TITLE_CHARACTERS = 80
_UNREAD_SHOWN = 3
_WEEK = timedelta(days=7)


@dataclass(frozen=True)
class MessageWriter:
    services: Services
    workflow: Workflow

    def drafts_ready(self, articles: Sequence[Article]) -> Message:
        count = len(articles)
        title = self._say(f"{_some(count, 'draft')} to review", f"{count} 篇稿件待审")
        return self._message(title, [self._draft(each) for each in articles])

    def to_confirm(self, waiting: Sequence[Confirmation]) -> Message:
        """What a question is about stays on the desk: it may be long, or a customer's details."""
        asked, offer, questions = waiting[0], offering_topics(waiting), yes_or_no(waiting)
        topics = enumerate(topics_asked_about(offer) if offer else (), 1)
        lines = [MessageLine(f"{number}. {_short(topic.title)}") for number, topic in topics]
        for heading, count in Counter(each.heading for each in questions).items():
            lines.append(
                MessageLine(reworded(heading, self._language) + f" ({count})" * (count > 1))
            )
        until = f"{asked.expires_at.astimezone(self.services.zone):%m-%d %H:%M}"
        return self._message(
            self._say("A run waits for your choice", "有一次运行等你确认"),
            lines,
            self._to(f"/runs/{asked.run_id}/confirm", f"Choose by {until}", f"请在 {until} 前确认"),
        )

    def run_failed(self, run: Run, fault: Fault) -> Message:
        title = self._say(f"Run {run.id} failed", f"第 {run.id} 次运行失败")
        if run.status is RunStatus.PARTIAL:
            title = self._say(f"Run {run.id} partly failed", f"第 {run.id} 次运行部分失败")
        closing = self._to(
            f"/runs/{run.id}",
            "This fault is not reported again until a run has gone well.",
            "恢复正常之前，同样的故障不再提醒。",
        )
        return self._message(title, [self._why(fault)], closing)

    def stopped(self, why: str) -> Message:
        title = self._say("It cannot run", "无法运行")
        return self._message(title, [self._why(Fault("settings", why))])

    def held(self, stuck: Sequence[tuple[Article, Delivery]]) -> Message:
        first = stuck[0][1]
        where = first.destination
        title = self._say(f"A delivery to {where} needs you", f"发往 {where} 的投递待你处理")
        lines = [self._article(article.id, _short(article.title)) for article, _ in stuck]
        return self._message(title, [self._why(first.fault), *lines] if first.fault else lines)

    def cap_reached(self, cap: str) -> Message:
        advice = self._say(
            "Work waits until midnight. To go on sooner, raise daily_cap in publisher.yaml.",
            "零点之后继续。想早点继续，请调高 publisher.yaml 里的 daily_cap。",
        )
        title = self._say(f"The daily cap of {cap} is reached", f"已达每日上限 {cap}")
        return Message(f"publisher: {title}", (MessageLine(advice),), self._to_the_desk())

    def week(self) -> Message:
        figures = report(self.services, self.workflow.name, _WEEK.days)
        lines = [*map(MessageLine, self._figures(figures)), *self._missing_reads()]
        return self._message(self._say("The last 7 days", "最近 7 天小结"), lines)

    def trial(self) -> Message:
        title = self._say("A test message", "测试消息")
        line = MessageLine(self._say("Messages will arrive here.", "以后的消息会发到这里。"))
        return Message(f"publisher: {title}", (line,), self._to_the_desk())

    def _figures(self, figures: WorkflowReport) -> Iterator[str]:
        made, readers, usd = figures.approval, figures.readers, figures.cost.usd
        passed = made.approved + made.automatic
        yield self._say(
            f"Articles: {passed} approved, {made.rejected} rejected, {made.waiting} waiting.",
            f"稿件：通过 {passed} 篇，退稿 {made.rejected} 篇，待审 {made.waiting} 篇。",
        )
        if readers.reads is None:
            yield self._say("No reads are known for these days.", "这几天还没有阅读数据。")
        for top in readers.most_read[:1]:
            title = _short(top.title)
            yield self._say(
                f"Reads: {readers.reads:,} on {_some(readers.articles, 'article')}. "
                f"Most read: “{title}” ({top.reads:,}).",
                f"阅读：{readers.articles} 篇共 {readers.reads:,}。"
                f"最高的是《{title}》（{top.reads:,}）。",
            )
        if usd:
            yield self._say(f"Models cost ${usd:.2f}.", f"模型花费 ${usd:.2f}。")
        since = self.services.clock() - _WEEK
        if failed := self.services.store.messages.failures_since(self.workflow.name, since):
            yield self._say(f"{_some(failed, 'run')} had a fault.", f"{failed} 次运行出过故障。")

    def _missing_reads(self) -> Iterator[MessageLine]:
        if unread := without_reads(self.services, self.workflow.name):
            yield self._to(
                f"/readership/missing?{urlencode({'workflow': self.workflow.name})}",
                f"Out for over a week with no reads: {_some(len(unread), 'post')}. "
                "Type them in or upload an export, so that the agents can learn from them.",
                f"{len(unread)} 篇文章发出已超过一周，还没有阅读数。"
                "请填写或上传导出的表格，智能体才能从中学习。",
            )
        yield from (MessageLine(f"· {_short(each.title)}") for each in unread[:_UNREAD_SHOWN])

    def _draft(self, article: Article) -> MessageLine:
        latest = self.services.store.articles.revision(article.id, article.revision)
        count = len(latest.report.open_flags)
        doubts = self._say(f" ({_some(count, 'doubt')})", f"（{count} 处疑点）")
        clean = self._say(" (no doubts)", "（无疑点）")
        return self._article(article.id, _short(article.title) + (doubts if count else clean))

    def _article(self, article_id: int, text: str) -> MessageLine:
        link = self._link(f"/articles/{article_id}")
        return MessageLine(text if link else f"{article_id}: {text}", link)

    def _why(self, fault: Fault) -> MessageLine:
        return MessageLine(reworded(fault.message, self._language).replace("`", ""))

    def _message(
        self, title: str, lines: Sequence[MessageLine], closing: MessageLine | None = None
    ) -> Message:
        title = f"publisher · {self.workflow.name}: {title}"
        return Message(title, tuple(lines), closing or self._to_the_desk())

    def _to_the_desk(self) -> MessageLine | None:
        line = self._to("/", "The desk", "审稿台")
        return line if line.link else None

    def _to(self, path: str, english: str, chinese: str) -> MessageLine:
        return MessageLine(self._say(english, chinese), self._link(path))

    def _link(self, path: str) -> str | None:
        desk = self.services.home.settings.desk.public_url
        return desk and desk + path

    def _say(self, english: str, chinese: str) -> str:
        return chinese if self._language == "zh" else english

    @cached_property
    def _language(self) -> Language:
        if chosen := self.workflow.settings.language:
            return chosen
        latest = self.services.store.articles.latest(self.workflow.name, (), 1)
        return latest[0].language if latest else "en"


def _some(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _short(title: str) -> str:
    return shorten(title, _TITLE_CHARACTERS)
