"""Builds an article's report of flags as its text changes. Nothing here calls a model."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from publisher.app import Services
from publisher.articles.metadata import body_behind_digest
from publisher.checks.contract import Check, CheckInput
from publisher.checks.links import unsupported_links
from publisher.checks.outdated_digest import check_digest
from publisher.checks.rewriting import with_sentences, without_definitions, without_links
from publisher.checks.sentences import Sentence
from publisher.config.workflow import WorkflowSettings
from publisher.domain.articles import Article, Origin
from publisher.domain.flags import UNCHECKED, Flag, Report
from publisher.domain.posts import Content
from publisher.domain.text import count_words

_MIN_WORDS = 3
NOT_YET_JUDGED = "No model has judged {count} sentence(s) against their sources yet."


@dataclass(frozen=True)
class ReportBuilder:
    """Checks any version of one article's text against its sources and rules, by code."""

    blank: CheckInput  # the article's sources and rules, with no text
    not_judged: str | None  # why no model judges this article, if none does
    added: Mapping[str, Check] = field(default_factory=dict)  # by plugins
    revisions: Sequence[Content] = ()  # the article's stored texts, the first one first

    def subject(self, content: Content) -> CheckInput:
        """Return the input for checking this content: the text with the article's sources."""
        return replace(self.blank, content=content)

    def unjudged_sentences(self, content: Content, report: Report) -> list[Sentence]:
        """List the sentences that a model should judge and has not yet."""
        claims = [] if self.not_judged else claims_in(self.subject(content))
        return [sentence for sentence in claims if sentence.raw not in report.judged]

    def by_code(self, content: Content) -> Report:
        """Run the checks that need no model on this content. The result may be cached."""
        if self.added:  # A plugin's check may answer differently next time.
            return _run_code_checks(self.blank, content, self.added)
        return _run_code_checks_cached(self.blank, content)

    def report(
        self,
        content: Content,
        earlier: Report,
        failure: str | None = None,
        by_code: Report | None = None,
    ) -> Report:
        """Build the report for this content, from fresh code checks and the `earlier` report.

        A model's verdicts and an editor's acceptances stay with unchanged sentences. `failure` says
        why the check by model could not be made.
        """
        subject = self.subject(content)
        by_code = by_code or self.by_code(content)
        order = {sentence.raw: place for place, sentence in enumerate(subject.sentences)}
        staying = (f for f in earlier.flags if f.sticky and (f.sentence in order or not f.sentence))
        digest = check_digest(content, body_behind_digest(content, self.revisions))
        flags = [*by_code.flags, *digest.flags, *staying]
        accepted = {flag.key: flag.accepted_by for flag in earlier.flags}
        flags = [replace(flag, accepted_by=accepted.get(flag.key)) for flag in flags]
        flags.sort(key=lambda flag: order.get(flag.sentence, -1))
        if unjudged := self.unjudged_sentences(content, earlier):
            reason = failure or NOT_YET_JUDGED.format(count=len(unjudged))
            flags.insert(0, Flag(UNCHECKED, "", reason))
        skipped = [f"The check by model was not made: {self.not_judged}"] if self.not_judged else []
        judged = tuple(raw for raw in earlier.judged if raw in order)
        return Report(tuple(flags), (*digest.skipped, *by_code.skipped, *skipped), judged)

    def without_stray_links(self, content: Content, report: Report) -> tuple[Content, Report]:
        """Remove the links that no source supports from a model's text, and flag each removal.

        So a link that a page talked the model into never reaches even a draft.
        """
        accepted = {flag.doubted for flag in report.flags if flag.accepted_by}
        stray = [flag for flag in self._link_flags(content) if flag.doubted not in accepted]
        if not stray:
            return content, report
        urls = [flag.doubted for flag in stray]
        within = defaultdict(list)
        for flag in stray:
            within[flag.sentence].append(flag.doubted)
        changes = {raw: without_links(raw, found).strip() for raw, found in within.items()}
        content = with_sentences(content, changes)
        content = replace(content, markdown=without_definitions(content.markdown, urls))
        left = {flag.doubted for flag in self._link_flags(content)}
        removed = tuple(
            Flag(
                "link",
                changes[flag.sentence],  # Of a lone image nothing is left, so it flags the article.
                f"The writer linked to {flag.doubted}, which is no source's address. The link was "
                "removed; a page may have asked for it.",
                sticky=True,
            )
            for flag in stray
            if flag.doubted not in left
        )
        return content, replace(report, flags=report.flags + removed)

    def _link_flags(self, content: Content) -> list[Flag]:
        """Flag each link in the content that no source supports."""
        return list(unsupported_links(self.subject(content)))


def _run_code_checks(
    blank: CheckInput, content: Content, added: Mapping[str, Check] | None = None
) -> Report:
    """Run the built-in checks, and any that plugins `added`, on this content."""
    from publisher.checks.report import check_by_code  # Its patterns are slow to compile.

    return check_by_code(replace(blank, content=content), added)


# A run checks each article's last text again as it enters review.
_run_code_checks_cached = lru_cache(maxsize=16)(_run_code_checks)


def why_unjudged(report: Report) -> str | None:
    """Return the report's reason why a model has not judged every sentence, or None.

    A code check that broke is flagged in the same way, but names itself in `doubted`.
    """
    flags = (flag for flag in report.flags if flag.kind == UNCHECKED and not flag.doubted)
    return next((flag.reason for flag in flags), None)


def report_builder_for(
    services: Services,
    article: Article,
    settings: WorkflowSettings,
    has_model: bool,
    view: str | None = None,
) -> ReportBuilder:
    """Make the `ReportBuilder` for a stored article, from its sources and revisions.

    `view` is one that the editor has given, but that no revision holds yet.
    """
    store = services.store
    sources = store.articles.sources(article.id)
    revisions = store.articles.revisions(article.id)
    views = [article.view, *(each.view for each in revisions), view]
    if article.origin is Origin.DIGEST and article.topic:
        views.append(article.topic.title)  # The date in its title is the run's, not a source's.
    blank = CheckInput(
        Content("", ""),
        tuple(each.in_zone(services.zone) for each in sources),  # the days that the writer saw
        article.language if article.origin is Origin.MODEL else None,  # Others may mix languages.
        settings.banned_words,
        tuple(dict.fromkeys(filter(None, views))),
        by_model=article.origin is Origin.MODEL,
    )
    not_judged = _reason_to_skip_model_check(article.origin, sources, settings, has_model)
    texts = [each.content for each in revisions]
    return ReportBuilder(blank, not_judged, services.home.extensions.checks, texts)


def report_builder_for_own_work(services: Services, settings: WorkflowSettings) -> ReportBuilder:
    """Make the `ReportBuilder` for an article, with no sources, that an editor is about to add."""
    blank = CheckInput(Content("", ""), banned_words=settings.banned_words)
    not_judged = _reason_to_skip_model_check(Origin.EDITOR, (), settings, has_model=True)
    return ReportBuilder(blank, not_judged, services.home.extensions.checks)


def _reason_to_skip_model_check(
    origin: Origin, sources: Sequence[object], settings: WorkflowSettings, has_model: bool
) -> str | None:
    """Return why no model is to check this article, or None if one is."""
    if not sources:
        return "the article has no sources."
    if not has_model:
        return "no model is configured."
    if origin is Origin.DIGEST:
        return "a digest only quotes."
    return None if settings.step_of("check") else "the workflow has no check step."


def claims_in(subject: CheckInput) -> list[Sentence]:
    """List the distinct sentences that are long enough to assert something.

    Telling fact from opinion is left to the model.
    """
    distinct = {sentence.raw: sentence for sentence in subject.sentences}
    return [each for each in distinct.values() if count_words(each.text) >= _MIN_WORDS]
