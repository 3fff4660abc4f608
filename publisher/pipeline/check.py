"""The check step: code and a model look for unsupported claims, and the writer mends them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

from pydantic import BaseModel

from publisher.articles.headlines import keep_standing_headlines, replace_doubted_headline
from publisher.articles.mends import keep_standing_mends, record_mends
from publisher.articles.metadata import (
    clean_field,
    fill_digest_and_slug,
    loosest_limits,
    refresh_digest,
    tightest_limits,
)
from publisher.articles.reports import (
    ReportBuilder,
    load_report_builder,
    unjudged_reason,
)
from publisher.checks.charts import require_sound_chart
from publisher.checks.contract import CheckInput
from publisher.checks.glossary import find_safe_respellings
from publisher.checks.rewriting import replace_sentences, tidy_replacement
from publisher.checks.sentences import Sentence, split_sentences
from publisher.destinations.contract import FieldLimits
from publisher.domain.articles import Article, Manuscript, Origin
from publisher.domain.errors import PublisherError
from publisher.domain.flags import Report
from publisher.domain.journal import Journal, from_json
from publisher.domain.posts import Content
from publisher.domain.text import count_words
from publisher.engine.graph import Task
from publisher.i18n import msg, translate
from publisher.pipeline.agents import AgentFactory
from publisher.pipeline.context import StepContext
from publisher.pipeline.fallbacks import record_shortfall, with_fallback
from publisher.pipeline.judge import check_by_model, select_passages
from publisher.pipeline.voice import flag_borrowed_sentences

# Past these, a patched article would only look sound, so the editor sees it as it is.
MAX_MENDED = 20
_MAX_FLAGGED_SHARE = 0.5
_MAX_EXTRA_WORDS = 60  # words, beyond twice the sentence


def check(context: StepContext, task: Task) -> Manuscript:
    """Run the check step: flag a model's unsupported claims, and have the writer mend them."""
    manuscript = from_json(Manuscript, task.item)
    article = context.store.articles.get(manuscript.article)
    if article.origin is not Origin.MODEL:
        return manuscript
    return ArticleChecker(context, task, article).check_and_mend(manuscript)


class ArticleChecker:
    """Runs the checks by code and by model on one article, within a task."""

    def __init__(
        self, context: StepContext, task: Task, article: Article, view: str | None = None
    ) -> None:
        self.context = context.as_step("check").for_article(article)
        self.task = task
        self.article = article
        uses_model = context.snapshot.uses_model
        self.report_builder: ReportBuilder = load_report_builder(
            context.services, article, context.settings, uses_model, view
        )

    def check_and_mend(
        self, manuscript: Manuscript, protected: Content | None = None
    ) -> Manuscript:
        """Check the manuscript, have the writer mend flagged sentences, and check any changes.

        The writer may not mend a sentence that also stands in `protected`.
        """
        content, report = self._tidy(self.respell(manuscript.content, protected), manuscript.report)
        report = self._add_borrowed(content, report, protected)
        content, report = self._check_and_retitle("first check", content, report, protected)
        content, report = self.report_builder.repoint_citations(content, report, protected)
        check_input = self.report_builder.build_input(content)
        mended, changes = mend_flagged_sentences(
            self.context.as_step("write"), self.task, self.article, check_input, report, protected
        )
        if mended != content:
            report = record_mends(report, content, self._tidy_changes(check_input, changes))
            standing = keep_standing_headlines(report.headlines, content.markdown, mended.markdown)
            report = replace(report, headlines=standing)
            # The writer may have reworded the digest too. One made from the body still follows it.
            followed = refresh_digest(
                replace(mended, digest=content.digest), [content], self._limits
            )
            if followed.digest != content.digest:
                mended = followed
            content, report = self._tidy(mended, report)
            report = self.check("second check", content, report)
            content, report = self.report_builder.repoint_citations(content, report, protected)
        return Manuscript(self.article.id, content, keep_standing_mends(report, content))

    def check_final_text(self, manuscript: Manuscript) -> Manuscript:
        """Bring the report up to date with the text that is about to enter review.

        The model is asked only about sentences that it has not judged, and not if it has failed on
        this article already. Nothing is mended.
        """
        content, report = self._tidy(manuscript.content, manuscript.report)
        if failure := unjudged_reason(report):
            report = self.report_builder.build_report(content, report, failure)
        else:
            content, report = self._check_and_retitle("last check", content, report)
        return Manuscript(self.article.id, content, keep_standing_mends(report, content))

    def _check_and_retitle(
        self, name: str, content: Content, earlier: Report, protected: Content | None = None
    ) -> tuple[Content, Report]:
        """Check the content. If it has an agent's new headline and that is doubted, use another."""
        report = self.check(name, content, earlier)
        is_new = any(h.title == content.title and not h.checked for h in earlier.headlines)
        if not is_new or (protected and protected.title == content.title):
            return content, report
        return replace_doubted_headline(self.report_builder, content, report)

    def respell(self, content: Content, protected: Content | None) -> Content:
        """Make the glossary's safe changes to the body, except to sentences in `protected`."""
        changes = find_safe_respellings(self.report_builder.build_input(content))
        kept = _list_raw_sentences(protected)
        new = {old: text for old, text in changes.items() if old not in kept}
        return (
            replace(content, markdown=replace_sentences(content, new).markdown) if new else content
        )

    def _add_borrowed(self, content: Content, report: Report, protected: Content | None) -> Report:
        """Add flags on the new sentences that the writer took from its samples of the voice."""
        written, kept = self.report_builder.build_input(content), _list_raw_sentences(protected)
        found = flag_borrowed_sentences(self.context, self.article, written)
        known = {flag.key for flag in report.flags}
        new = (flag for flag in found if flag.sentence not in kept and flag.key not in known)
        return replace(report, flags=(*report.flags, *new))

    def _tidy(self, content: Content, report: Report) -> tuple[Content, Report]:
        """Ready the text for review: remove a model's stray links, and fill in digest and slug."""
        if self.article.origin is Origin.MODEL:
            content, report = self.report_builder.remove_stray_links(content, report)
        content = refresh_digest(content, self.report_builder.revisions, self._limits)
        return fill_digest_and_slug(content, self._limits), report

    def _tidy_changes(self, article: CheckInput, changes: Mapping[str, str]) -> dict[str, str]:
        """Put the writer's fixes in the article's order, each as `_tidy` will leave it."""
        tidied = {each.raw: changes[each.raw] for each in article.sentences if each.raw in changes}
        if self.article.origin is Origin.MODEL:
            for raw, text in tidied.items():
                fix, _ = self.report_builder.remove_stray_links(Content("", text), Report())
                tidied[raw] = fix.markdown
        return tidied

    @cached_property
    def _limits(self) -> FieldLimits:
        """Return the longest title and digest that any of the workflow's destinations accepts."""
        return loosest_limits(self.context.services, self.context.settings.destinations)

    def check(self, name: str, content: Content, earlier: Report) -> Report:
        """Check the content by code and by model, and record the report under `name`.

        If the model fails, the report says so. It is recorded whole, since what follows was asked
        on the strength of it.
        """
        journal = self.task.journal.within(name)

        def report_without_model(error: PublisherError) -> Report:
            """Record that the model's check failed, and report on the code checks alone."""
            what = msg("The check by model could not be made.")
            failure = record_shortfall(journal, self.article.id, "check", what, error)
            return self.report_builder.build_report(content, earlier, failure)

        def work() -> Report:
            return with_fallback(
                journal, lambda: self._run_checks(journal, content, earlier), report_without_model
            )

        return self.task.journal.once(name, "report", Report, work)

    def _run_checks(self, journal: Journal, content: Content, earlier: Report) -> Report:
        """Check the content by code, and its new sentences by the step's model."""
        context, article = self.context, self.article
        agents = AgentFactory(
            context.services, context.step, self.task.journal, context.run.id, article.id
        )

        def render(name: str, **values: object) -> str:
            return context.prompt(name, article.language, **values)

        return check_by_model(self.report_builder, content, earlier, agents, render, journal)


def _list_raw_sentences(content: Content | None) -> set[str]:
    return {each.raw for each in split_sentences(content)} if content else set()


class Fix(BaseModel):
    """The writer's new text for the flagged sentence numbered `n`. Empty text drops it."""

    n: int
    text: str


class Fixes(BaseModel):
    """The writer agent's answer when it is asked to mend flagged sentences."""

    fixes: list[Fix]


def mend_flagged_sentences(
    context: StepContext,
    task: Task,
    article: Article,
    check_input: CheckInput,
    report: Report,
    protected: Content | None = None,
) -> tuple[Content, dict[str, str]]:
    """Have the writer agent rewrite the flagged sentences. Return the content and its changes.

    Sentences that also stand in `protected` are left alone. Nothing changes if too many are
    flagged, or if the model fails.
    """
    doubted = {flag.sentence for flag in report.open_flags}
    # With its last sentence tidied, an article that was cut off would pass for a whole one.
    doubted -= {flag.sentence for flag in report.open_flags if flag.kind == "cut_off"}
    doubted -= _list_raw_sentences(protected)
    flagged = list(
        {each.raw: each for each in check_input.sentences if each.raw in doubted}.values()
    )
    if not 0 < len(flagged) <= min(MAX_MENDED, _MAX_FLAGGED_SHARE * len(check_input.sentences)):
        return check_input.content, {}
    journal = task.journal.within("mend")

    def keep_unmended(error: PublisherError) -> Content:
        """Record that mending failed, and return the content unchanged."""
        what = msg("The flags of “{title}” were not mended.", title=check_input.content.title)
        journal.note("failed", record_shortfall(journal, article.id, "mend", what, error))
        return check_input.content

    def apply_fixes() -> Content:
        """Ask the writer for its fixes, and return the content with them applied."""
        ask = partial(_ask_for_fixes, context, task, article, check_input, report, flagged)
        changes = journal.once("changes", "mended", dict[str, str], ask)
        return replace_sentences(check_input.content, changes)

    mended = journal.once(
        "text", "mended", Content, lambda: with_fallback(journal, apply_fixes, keep_unmended)
    )
    recorded = journal.read("changes")  # An earlier release recorded only the text.
    return mended, from_json(dict[str, str], recorded.data) if recorded else {}


def _list_field_limits(context: StepContext, content: Content) -> dict[str, int]:
    """Map each form of the title and digest to the longest that a fix of it may be."""
    full = loosest_limits(context.services, context.settings.destinations)
    short = tightest_limits(context.services, context.settings.destinations)
    return {
        content.digest: full.digest,
        content.short_digest: short.digest,
        content.title: full.title if content.short_title else short.title,
        content.short_title: short.title,
    }


def _write_fix_request(
    context: StepContext,
    article: Article,
    check_input: CheckInput,
    report: Report,
    numbered: Mapping[int, Sentence],
) -> str:
    """Write the prompt that lists the flagged sentences, with their reasons and passages."""
    nearest = {flag.citation for flag in report.open_flags}
    needed = set(select_passages(check_input, list(numbered.values())))
    return context.prompt(
        "mend.task",
        article.language,
        passages=[p for p in check_input.passages if p in needed or str(p.citation) in nearest],
        views=check_input.views,
        sources=check_input.sources,
        sentences=[
            {
                "n": n,
                "text": each.raw,
                "place": each.place,
                "reasons": [
                    translate(flag.reason, article.language)
                    for flag in report.open_flags
                    if flag.sentence == each.raw
                ],
            }
            for n, each in numbered.items()
        ],
    )


def _ask_for_fixes(
    context: StepContext,
    task: Task,
    article: Article,
    check_input: CheckInput,
    report: Report,
    flagged: Sequence[Sentence],
) -> dict[str, str]:
    """Ask the writer agent to fix the flagged sentences, and return the new texts by the old."""
    numbered = dict(enumerate(flagged, 1))
    limits = _list_field_limits(context, check_input.content)
    fields = {each.raw for each in flagged if each.place in ("title", "digest")}

    def tidy(fix: Fix) -> str:
        """Put a fix on one line, and strip citation marks if it is for the title or digest."""
        old = numbered[fix.n]
        return clean_field(fix.text) if old.raw in fields else tidy_replacement(old.raw, fix.text)

    def check(answer: Fixes) -> None:
        """Reject a fix that is too long, or that names no listed sentence."""
        for fix in answer.fixes:
            if not (old := numbered.get(fix.n)):
                raise ValueError(
                    msg("The sentences are numbered 1 to {count}.", count=len(numbered))
                )
            if count_words(fix.text) > 2 * count_words(old.raw) + _MAX_EXTRA_WORDS:
                raise ValueError(
                    msg("Fix {number} is too long. Give only that sentence.", number=fix.n)
                )
            if old.raw in fields and len(tidy(fix)) > limits[old.raw]:
                raise ValueError(
                    msg(
                        "Fix {number} may have {limit} characters at most.",
                        number=fix.n,
                        limit=limits[old.raw],
                    )
                )
            require_sound_chart(check_input.content, old, tidy(fix))

    request = _write_fix_request(context, article, check_input, report, numbered)
    instructions = context.prompt("mend", article.language)
    agent = context.agent(task, "writer", instructions, Fixes, article=article.id)
    answer = agent.run(request, journal=task.journal.within("mend"), check=check).value
    return {numbered[fix.n].raw: tidy(fix) for fix in answer.fixes}
