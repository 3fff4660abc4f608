"""The assistant's tools. None reads a file, a secret or the web, and all results are masked."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import wraps
from typing import Annotated, Any

from pydantic import Field

from publisher.actions import attention
from publisher.actions.report import MAX_DAYS, build_report, times_usual
from publisher.actions.run_journal import build_timeline, format_value
from publisher.actions.runs import next_run_at
from publisher.agent.tools import Tool, tool
from publisher.app import Services
from publisher.assistant.privacy import mask_logins, mask_private_data
from publisher.assistant.proposals import Id, Proposer
from publisher.config.templates import escape_prompt_tags
from publisher.domain.deliveries import display_status
from publisher.domain.errors import Fault, Refused, UsageError
from publisher.domain.journal import to_json
from publisher.domain.readings import PostResult
from publisher.domain.runs import Run
from publisher.domain.states import ArticleStatus, RunStatus
from publisher.pipeline.recall import build_embedding_meter, build_recall
from publisher.runs.daily_cap import reached_daily_cap

Facts = dict[str, Any]

_MAX_LISTED = 15
_MAX_RESULT_LENGTH = 8000
_PATH = re.compile(r"(https?://[^/\s]+)\S*")  # A private feed's path is its password.


@dataclass(frozen=True)
class Lookups:
    """The assistant's read-only tools. A public method's docstring is what the model is told."""

    services: Services

    def overview(self) -> Facts:
        """What needs a person; each workflow's schedule, sources and notes; today's spending."""
        services = self.services
        spend = services.store.spending.of_day(services.today, services.zone)
        workflows, mistakes = attention.read_workflows(services)
        entries = attention.list_entries(services, workflows, mistakes=mistakes)
        return {
            "needs a person": {
                "count": len(entries),
                # Not their details, which may quote a settings file or a private address.
                "most urgent": [
                    {"kind": e.kind, "article": e.article and e.article.id, "run": e.run_id}
                    for e in entries[:_MAX_LISTED]
                ],
            },
            "paused until": {
                name: self._format_time(each.until) or "someone ends it"
                for name, each in services.store.pauses.list_current().items()
            },
            "spent today": {"tokens": spend.tokens, "usd": spend.cost},
            "daily cap": services.home.settings.daily_cap.model_dump(),
            "cap reached": reached_daily_cap(services) is not None,
            "workflows": {
                name: self._workflow_facts(name) for name in services.home.workflow_names()
            },
        }

    def performance(
        self, days: Annotated[int, Field(ge=1, le=MAX_DAYS)] = 30, workflow: str | None = None
    ) -> Facts:
        """The best, worst and most read articles and subjects, approvals and costs.

        Args:
            days: How many days back, today included. For this month, give today's day of the month.
        """
        return {
            name: self._performance_facts(name, days) for name in self._workflow_names(workflow)
        }

    def search_coverage(self, query: str, workflow: str | None = None, page: int = 1) -> Facts:
        """Find what we have written on a subject, with each article's state and reads.

        Args:
            query: Two or three keywords, in the language of the articles.
            page: Ask for the next if there are more.
        """
        found, spent = {}, build_embedding_meter(self.services, None, "assistant/recall")
        for name in self._workflow_names(workflow):
            recalled = build_recall(self.services, name, spent).search(query, page)
            found[name] = {
                "articles": recalled.articles,
                "notes": recalled.notes,
                "there are more": recalled.more,
            }
        return found

    def list_articles(self, status: ArticleStatus | None = None, title: str = "") -> Facts:
        """The latest articles. Drafts that wait for an editor have the status review.

        Args:
            title: Words that the title must hold.
        """
        found = self.services.store.articles.search(
            _MAX_LISTED + 1, status=status, words=title[:200]
        )
        listed = [
            {"id": each.id, "title": each.title, "status": each.status, "workflow": each.workflow}
            | {"begun": self._format_time(each.created_at)}
            | {"open flags": each.report and len(each.report.open_flags)}
            for each in found[:_MAX_LISTED]
        ]
        return {"articles": listed, "there are more": len(found) > _MAX_LISTED}

    def read_article(self, article_id: Id) -> Facts:
        """One article: its state, open flags, deliveries, reads and text."""
        store = self.services.store
        article = store.articles.get(article_id)
        deliveries = store.deliveries.of_article(article.id)
        facts: Facts = {
            "title": article.title,
            "status": display_status(article.status, deliveries),
            "rejected or failed because": article.reason,
            "picked because": article.topic and article.topic.reason,
            "run": article.run_id,
            "deliveries": [
                {"to": each.destination, "status": each.status, "public": each.public}
                | {
                    "url": each.remote and each.remote.url,
                    "error": self._describe_fault(each.fault),
                }
                | {"may be live": each.may_be_live}
                for each in deliveries
            ],
            "reads": {e.destination: e.reads for e in store.readership.of_article(article.id)},
        }
        if article.revision:
            latest = store.articles.revision(article.id, article.revision)
            flags = [{"in": e.sentence, "doubt": e.reason} for e in latest.report.open_flags]
            facts |= {"open flags": flags, "text": latest.content.markdown}
        return facts

    def list_runs(self, status: RunStatus | None = None, workflow: str | None = None) -> Facts:
        """The latest runs, newest first, each with its error if it had one."""
        name = workflow and self.services.home.resolve_workflow_name(workflow)
        found = self.services.store.runs.latest(name, _MAX_LISTED + 1, status=status)
        listed = [self._run_facts(each, 3) for each in found[:_MAX_LISTED]]
        return {"runs": listed, "there are more": len(found) > _MAX_LISTED}

    def read_run(self, run_id: Id) -> Facts:
        """One run: how each step went, why any failed, also before a retry, its notes and cost."""
        store = self.services.store
        run = store.runs.get(run_id)
        entries, spend = store.runs.entries(run.id), store.spending.of_run(run.id)
        home = self.services.home
        notes = (mask_logins(home, str(each.data)) for each in entries if each.kind == "note")
        setbacks = (
            {"step": each.key.partition("/try ")[0], "error": mask_logins(home, str(each.data))}
            for each in entries
            if each.kind == "setback"
        )
        tasks = sorted(build_timeline(entries), key=lambda task: task.fault is None)
        return self._run_facts(run, 10) | {
            "tokens": spend.tokens,
            "usd": spend.cost,
            "articles": [
                {"id": each.id, "title": each.title, "status": each.status}
                for each in store.articles.of_run(run.id)
            ],
            "earlier failures, since tried again": list(setbacks)[-_MAX_LISTED:],
            "notes": list(dict.fromkeys(notes))[:_MAX_LISTED],
            "steps, the failed first": [
                {
                    "step": each.entry.key,
                    "state": each.entry.kind,
                    "error": self._describe_fault(each.fault),
                }
                for each in tasks
            ],
        }

    def list_functions(self) -> tuple[Callable[..., object], ...]:
        """List the methods that are tools."""
        return (
            *(self.overview, self.performance, self.search_coverage),
            *(self.list_articles, self.read_article, self.list_runs, self.read_run),
        )

    def _workflow_names(self, workflow: str | None) -> list[str]:
        """Return a list of the one named workflow, or of all workflows if none is named."""
        home = self.services.home
        return [home.resolve_workflow_name(workflow)] if workflow else home.workflow_names()

    def _workflow_facts(self, name: str) -> Facts:
        """Return a workflow's next run, destinations, failing sources and notes."""
        store = self.services.store
        try:
            workflow = self.services.home.workflow(name)
        except UsageError:  # The message may quote the file, which may hold a secret.
            return {"problem": "Its file has a mistake, which `publisher doctor` names."}
        health, sources = store.sources.health(name), workflow.settings.sources
        return {
            "next run": self._format_time(next_run_at(self.services, workflow)),
            "destinations": workflow.settings.destinations,
            "sources": len(sources),
            "failing sources": [
                {"name": known.name, "error": _PATH.sub(r"\1", known.fault.message)}
                for known in (health.get(source.key) for source in sources)
                if known and known.fault
            ][:_MAX_LISTED],
            "notes": {note.key: note.value for note in store.memories.notes(name)[:_MAX_LISTED]},
        }

    def _performance_facts(self, name: str, days: int) -> Facts:
        """Return a workflow's readership, approval and cost figures for the last `days`."""
        found = build_report(self.services, name, days)
        readers = found.readers
        return {
            "published from": found.since,
            "until": found.until,
            "articles with known reads": readers.articles,
            "live articles whose reads are unknown": readers.without_reads,
            "reads": readers.reads,
            "most read": list(map(_readership_facts, readers.most_read)),
            "best against the usual": list(map(_readership_facts, readers.best)),
            "worst against the usual": list(map(_readership_facts, readers.worst)),
            "subjects": {
                each.name: f"{each.times_usual:.2f} times the usual, over {each.articles} articles"
                for each in readers.subjects
            },
            "approval": found.approval,
            "cost": found.cost,
        }

    def _run_facts(self, run: Run, error_lines: int) -> Facts:
        """Return a run's status and times, and the first `error_lines` lines of its error."""
        return {
            "id": run.id,
            "workflow": run.workflow,
            "kind": run.follow_up or ("dry run" if run.dry_run else "run"),
            "status": self.services.store.runs.find_shown_status(run),
            "started": self._format_time(run.created_at),
            "carries on": self._format_time(run.wake_at),
            "error": "\n".join((self._describe_fault(run.fault) or "").splitlines()[:error_lines])
            or None,
        }

    def _describe_fault(self, fault: Fault | None) -> str | None:
        """Return the fault's message with any login masked, or None."""
        return mask_logins(self.services.home, fault.message) if fault else None

    def _format_time(self, moment: datetime | None) -> str | None:
        return f"{moment.astimezone(self.services.zone):%Y-%m-%d %H:%M}" if moment else None


def _readership_facts(result: PostResult) -> Facts:
    """Return one post's reads, and how they compare with the usual, for the model to read."""
    ratio = times_usual(result)
    return {
        "article": result.article_id,
        "title": result.title,
        "at": result.destination,
        "published": result.published,
        "reads": result.reads,
        "times the usual": ratio and round(ratio, 2),
    }


def build_assistant_tools(lookups: Lookups, proposer: Proposer) -> list[Tool[..., Any]]:
    """Build the assistant's tools, each wrapped so that its results are masked."""
    functions = (*lookups.list_functions(), proposer.propose_run, proposer.propose_rejection)
    return [tool(max_chars=_MAX_RESULT_LENGTH)(mask_output(each)) for each in functions]


def mask_output(function: Callable[..., object]) -> Callable[..., str]:
    """Wrap a tool's function to mask its errors and result, and return that in <source> tags."""

    @wraps(function)
    def call(**arguments: object) -> str:
        try:
            text = format_value(to_json(function(**arguments)))
        except Exception as error:  # noqa: BLE001  (a tool's boundary; errors are masked too)
            raise Refused(mask_private_data(Fault.from_error(error).message)) from None
        return f"<source>\n{escape_prompt_tags(mask_private_data(text))}\n</source>"

    return call
