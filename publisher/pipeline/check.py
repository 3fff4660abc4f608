"""The check step: code and a model look for unsupported claims, and the writer mends them."""

from collections.abc import Callable, Mapping
from contextvars import copy_context
from dataclasses import replace
from functools import cached_property, partial

from publisher.articles.metadata import refresh_digest, tightest_limits, with_digest_and_slug
from publisher.articles.reports import ReportBuilder, report_builder_for
from publisher.destinations.contract import FieldLimits
from publisher.domain.articles import Article, Manuscript, Origin
from publisher.domain.errors import PublisherError
from publisher.domain.flags import Flag, Report
from publisher.domain.journal import Journal, from_json
from publisher.domain.posts import Content
from publisher.engine.graph import Task
from publisher.pipeline.context import StepContext
from publisher.pipeline.fallbacks import shorten_until_accepted, with_fallback
from publisher.pipeline.judge import Verdicts, judge
from publisher.pipeline.mend import mend
from publisher.pipeline.shortfalls import record_shortfall
from publisher.pipeline.warm_up import background_executor, prerender_title_card


def check(context: StepContext, task: Task) -> Manuscript:
    """Run the check step: flag a model's unsupported claims, and have the writer mend them."""
    manuscript = from_json(Manuscript, task.item)
    article = context.store.articles.get(manuscript.article)
    if article.origin is not Origin.MODEL:
        return manuscript
    return Checker(context, task, article).check_and_mend(manuscript)


class Checker:
    """Runs the checks by code and by model on one article, within a task."""

    def __init__(
        self, context: StepContext, task: Task, article: Article, view: str | None = None
    ) -> None:
        self.context = context.as_step("check")
        self.task = task
        self.article = article
        uses_model = context.snapshot.uses_model
        self.report_builder: ReportBuilder = report_builder_for(
            context.services, article, context.settings, uses_model, view
        )

    def check_and_mend(self, manuscript: Manuscript, spare: Content | None = None) -> Manuscript:
        """Check the manuscript, have the writer mend flagged sentences, and check any changes.

        The writer may not mend a sentence that also stands in `spare`.
        """
        content, report = self.tidy(manuscript.content, manuscript.report)
        report = self.report("first check", content, report)
        subject = self.report_builder.subject(content)
        mended = mend(
            self.context.as_step("write"), self.task, self.article, subject, report, spare
        )
        if mended != content:
            # The writer may have reworded the digest too. One made from the body still follows it.
            followed = refresh_digest(
                replace(mended, digest=content.digest), [content], self._limits
            )
            if followed.digest != content.digest:
                mended = followed
            content, report = self.tidy(mended, report)
            report = self.report("second check", content, report)
        return Manuscript(self.article.id, content, report)

    def tidy(self, content: Content, report: Report) -> tuple[Content, Report]:
        """Ready the text for review: remove a model's stray links, and fill in digest and slug."""
        if self.article.origin is Origin.MODEL:
            content, report = self.report_builder.without_stray_links(content, report)
        content = refresh_digest(content, self.report_builder.revisions, self._limits)
        return with_digest_and_slug(content, self._limits), report

    @cached_property
    def _limits(self) -> FieldLimits:
        """Return the longest title and digest that all the workflow's destinations accept."""
        return tightest_limits(self.context.services, self.context.settings.destinations)

    def report(self, name: str, content: Content, earlier: Report) -> Report:
        """Check the content by code and by model, and record the report under `name`.

        If the model fails, the report says so. It is recorded whole, since what follows was asked
        on the strength of it.
        """
        journal = self.task.journal.within(name)

        def report_without_model(error: PublisherError) -> Report:
            """Record that the model's check failed, and report on the code checks alone."""
            what = "The check by model could not be made."
            failure = record_shortfall(journal, self.article.id, "check", what, error)
            return self.report_builder.report(content, earlier, failure)

        def work() -> Report:
            return with_fallback(
                journal, lambda: self._run_checks(journal, content, earlier), report_without_model
            )

        return self.task.journal.once(name, "report", Report, work)

    def _run_checks(self, journal: Journal, content: Content, earlier: Report) -> Report:
        """Have the model judge the new sentences while the code checks run, and merge the flags."""
        context, language = self.context, self.article.language

        def ask(
            branch: Journal,
            batch: int,
            values: Mapping[str, object],
            complete: Callable[[Verdicts], None],
        ) -> Verdicts:
            """Ask the checker agent for its verdicts on one batch of sentences."""
            instructions = context.prompt("check", language)
            agent = context.agent(
                self.task, "checker", instructions, Verdicts, article=self.article.id
            )
            request = context.prompt("check.task", language, **values)
            return agent.run(request, journal=branch.within(f"batch {batch}"), check=complete).value

        def judge_in_batches(branch: Journal, divisor: int) -> list[Flag]:
            """Judge the sentences in batches whose size is divided by `divisor`."""
            return judge(
                self.report_builder.subject(content), partial(ask, branch), sentences, divisor
            )

        sentences = self.report_builder.unjudged_sentences(content, earlier)
        with background_executor() as meanwhile:
            by_code = meanwhile.submit(copy_context().run, self.report_builder.by_code, content)
            meanwhile.submit(prerender_title_card, context, content, language)
            flags = shorten_until_accepted(journal, judge_in_batches)
        judged = (*earlier.judged, *(sentence.raw for sentence in sentences))
        known = replace(earlier, flags=(*earlier.flags, *flags), judged=judged)
        return self.report_builder.report(content, known, by_code=by_code.result())
