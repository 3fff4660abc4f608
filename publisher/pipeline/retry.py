"""What a retry of a run does: discard the replies that failed, and make up for skipped work."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from publisher.agent.errors import AGENT_FAILURES
from publisher.app import Services
from publisher.articles.metadata import is_digest_from_opening
from publisher.articles.notices import AUTHORS
from publisher.config.step_settings import StepSettings
from publisher.domain.articles import Article, Manuscript, Origin, Revision
from publisher.domain.editions import EDITION_RUNS
from publisher.domain.errors import Fault
from publisher.domain.flags import UNCHECKED, Headline
from publisher.domain.journal import Entry, JsonValue, from_json, to_json
from publisher.domain.posts import SHORT_FORMS, Content
from publisher.domain.runs import Run
from publisher.domain.states import ArticleStatus
from publisher.engine.graph import Step, Task
from publisher.pipeline.check import ArticleChecker
from publisher.pipeline.context import StepContext
from publisher.pipeline.custom.long_documents import PART_FAILED, list_unanswered_entries
from publisher.pipeline.custom.research import UNANSWERED
from publisher.pipeline.deliver import deliver
from publisher.pipeline.evidence import Evidence
from publisher.pipeline.fallbacks import TOO_LONG, Shortfall, list_shortfalls_by_retry
from publisher.pipeline.prepare import choose_metadata
from publisher.runs.snapshot import Snapshot
from publisher.storage.review import DeliveryRoute, NewRevision

_CONVERSATION_KINDS = ("prompt", "turn", "tool", "repair")
_RESTART = re.compile(r"/restart \d+$")


def entries_to_discard(fault: Fault, recorded: Sequence[Entry]) -> Sequence[Entry]:
    """Return a failed task's journal entries that would make it fail again if replayed.

    After an outage or a wrong key there are none: every reply so far was good.
    """
    if fault.kind == UNANSWERED:
        return recorded
    if fault.kind == PART_FAILED:
        return list_unanswered_entries(recorded)
    if fault.kind == "context":  # The model may be another by now, so start from the whole task.
        return [each for each in recorded if each.kind == TOO_LONG]
    if fault.kind == "no_evidence":
        readings = (each for each in recorded if each.kind == "evidence")
        return [each for each in readings if not from_json(Evidence, each.data).documents]
    if fault.kind not in (*AGENT_FAILURES, UNCHECKED):
        return ()
    return recorded[_first_bad_index(fault, recorded) :]


def _first_bad_index(fault: Fault, recorded: Sequence[Entry]) -> int:
    """Return the index of the first entry to discard from a failed agent's conversation.

    The agent that spoke last is the one that failed: parallel agents have a task each.
    """
    keys = [each.key for each in recorded]
    spoken = [each.key for each in recorded if each.kind in _CONVERSATION_KINDS]
    if not spoken:
        return 0
    agent = _RESTART.sub("", spoken[-1].rpartition("/")[0])
    if fault.kind == "bad_answer":  # The turns in which it only used tools were sound.
        for each in recorded:
            if each.kind == "repair" and each.key.rpartition("/")[0] == agent:
                return keys.index(each.key.removesuffix(" repair"))
    return keys.index(f"{agent}/prompt")


_METADATA_FIELDS = ("title", "digest", "tags", "category", "slug")


def build_finishing_steps(services: Services, run: Run, snapshot: Snapshot) -> list[Step]:
    """Build the steps that do the preparing, checking and mending that a run skipped.

    There is one for each retry that found shortfalls. They run in turn, after the workflow's steps.
    """
    context = StepContext(services, run, snapshot, StepSettings(name="finish"))
    return [
        Step(
            f"finish {number}",
            partial(_finish_article, context, each),
            entries=partial(_article_ids, each),
        )
        for number, each in enumerate(list_shortfalls_by_retry(services.store, run), 1)
    ]


def _article_ids(shortfalls: Sequence[Shortfall], _inputs: object) -> JsonValue:
    """List the distinct ids of the articles that have these shortfalls."""
    return to_json(list(dict.fromkeys(each.article for each in shortfalls)))


def _finish_article(context: StepContext, shortfalls: Sequence[Shortfall], task: Task) -> int:
    """Do the work that one draft went without, then save and deliver it. Return its id."""
    article = context.store.articles.get(from_json(int, task.item))
    if not article.revision or not (article.status is ArticleStatus.REVIEW or article.dry_run):
        return article.id  # An approval or a rejection stands.
    context = context.for_article(article)
    revisions = context.store.articles.revisions(article.id)[: article.revision]
    latest = revisions[-1]
    content, report = latest.content, latest.report
    if any((each.article, each.work) == (article.id, "prepare") for each in shortfalls):
        content, headlines = _prepare_again(context, task, article, revisions)
        report = replace(report, headlines=headlines or report.headlines)
    # If an editor saves meanwhile, the next attempt must not replay the check of the old text.
    revision_task = replace(task, journal=task.journal.within(f"revision {latest.number}"))
    # By author, not origin: a sentence whose mend an editor undid is not to be mended again.
    writer = AUTHORS[Origin.MODEL]
    edited = (each.content for each in revisions[::-1] if not each.author.startswith(writer))
    # A translation's body stays as its other edition has it.
    protected = content if context.run.follow_up in EDITION_RUNS else next(edited, None)
    checked = ArticleChecker(context, revision_task, article).check_and_mend(
        Manuscript(article.id, content, report), protected
    )
    _save_checked(context, article, latest, checked)
    return deliver(context, replace(task, item=to_json(checked)))


def _prepare_again(
    context: StepContext, task: Task, article: Article, revisions: Sequence[Revision]
) -> tuple[Content, tuple[Headline, ...]]:
    """Have the publisher agent give a draft its metadata after all. Return it and its headlines.

    A field that has been changed since this run wrote it is left alone.
    """
    request, current = context.snapshot.request, revisions[-1].content
    written = revisions[request.article.revision if request else 0].content
    subtask = replace(task, journal=task.journal.within("prepare"))
    ask = partial(choose_metadata, context.as_step("prepare"), subtask, article, current)
    if recorded := subtask.journal.read("result"):  # An earlier release recorded only the content.
        prepared = Manuscript(article.id, from_json(Content, recorded.data))
    else:
        prepared = subtask.journal.once("prepared", "result", Manuscript, ask)
    names = ("digest",) if context.run.follow_up == "revise" else _METADATA_FIELDS
    untouched = [name for name in names if getattr(current, name) == getattr(written, name)]
    if is_digest_from_opening(current.digest, current.markdown):  # It followed an edit of the body.
        untouched.append("digest")
    untouched += [short for name, short in SHORT_FORMS.items() if name in untouched]
    changes = {name: getattr(prepared.content, name) for name in untouched}
    return replace(current, **changes), prepared.report.headlines


def _save_checked(
    context: StepContext, article: Article, latest: Revision, checked: Manuscript
) -> None:
    """Save the checked text as a new revision, or only its report if the text is unchanged."""
    review = context.store.review
    draft = NewRevision(
        checked.content, AUTHORS[Origin.MODEL], Origin.MODEL, checked.report, latest.notice
    )
    if checked.content == latest.content:
        review.save_report(article.id, latest.number, checked.report)
    elif article.dry_run:
        review.submit(article, draft, DeliveryRoute((), ()))
    else:
        review.revise(article, draft)
