"""Today: what waits for a person, what went out, and what comes next."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta

from flask import Blueprint, render_template, request, url_for

from publisher.actions.read_counts import list_posts_without_reads, list_yesterdays_reads
from publisher.actions.runs import next_run_at, retry_all_now, start_run, start_run_from_link
from publisher.config.workflow import LoadedWorkflow
from publisher.desk.forms import Done, acts
from publisher.desk.progress import Progress, progress_of
from publisher.desk.site import PAGE_SIZE, number_asked, services, site
from publisher.desk.standings import DeliveryView, standing_of
from publisher.desk.words import _
from publisher.domain.articles import Article
from publisher.domain.errors import Refused
from publisher.domain.runs import Run
from publisher.domain.sources import SourceHealth
from publisher.domain.states import ArticleStatus, DeliveryStatus
from publisher.runs.daily_cap import reached_daily_cap

page = Blueprint("today", __name__)

_WORKFLOWS_SHOWN = 10


@dataclass(frozen=True)
class WorkflowCard:
    """One workflow's part of the page."""

    workflow: LoadedWorkflow
    next_run: datetime | None
    latest: Progress | None
    broken: list[SourceHealth]

    @property
    def lacks_sources(self) -> bool:
        """Whether the workflow collects stories but has no source to collect from."""
        settings = self.workflow.settings
        return bool(settings.find_step("collect")) and not settings.sources


@page.get("/")
def show() -> str:
    ours, workflows = services(), site().workflows()
    store, now = ours.store, ours.clock()
    yesterday = datetime.combine(ours.today - timedelta(days=1), time(), ours.zone)
    stuck = _unsettled_deliveries()
    return render_template(
        "today.html",
        today=ours.today,
        home=ours.home,
        health_problems=site().health_problems(),
        mistakes=site().mistakes(),
        questions=[(q, store.runs.get(q.run_id)) for q in store.confirmations.open()],
        waiting=store.article_queries.articles(PAGE_SIZE + 1, status=ArticleStatus.REVIEW),
        held=[pair for pair in stuck if pair[1].delivery.status is not DeliveryStatus.MANUAL],
        to_send=[pair for pair in stuck if pair[1].delivery.status is DeliveryStatus.MANUAL],
        out=store.article_queries.out_since(yesterday, PAGE_SIZE),
        timed=store.article_queries.timed_after(now, PAGE_SIZE),
        reads=list_yesterdays_reads(ours, [each.name for each in workflows]),
        unread=len(list_posts_without_reads(ours)),
        spend=store.spending.of_day(ours.today, ours.zone),
        known_cost=store.spending.known_cost_of_day(ours.today, ours.zone),
        capped=reached_daily_cap(ours),
        cards=[_build_card(each) for each in _workflows_to_show(workflows)],
        workflows=workflows,
        most=PAGE_SIZE,
    )


def _unsettled_deliveries() -> list[tuple[Article, DeliveryView]]:
    """List the deliveries that may be live, need a person, or are stuck, with their articles."""
    ours = services()
    store = ours.store
    doubted = [each for each in store.deliveries.unfinished() if each.may_be_live]
    stuck = [
        delivery
        for each in (
            *store.article_queries.needing_a_person(PAGE_SIZE),
            *store.article_queries.set_back(PAGE_SIZE),
        )
        for delivery in store.deliveries.of_article(each.article_id)
        if delivery.destination == each.destination
    ]
    once = {each.id: each for each in (*doubted, *stuck)}.values()
    articles = [store.articles.get(each.article_id) for each in once]
    return [(a, standing_of(ours, a, each)) for a, each in zip(articles, once, strict=True)]


def _workflows_to_show(workflows: list[LoadedWorkflow]) -> list[LoadedWorkflow]:
    """Return the first few workflows. If there are more, the one requested comes first."""
    asked = request.values.get("workflow") if len(workflows) > _WORKFLOWS_SHOWN else None
    return sorted(workflows, key=lambda each: each.name != asked)[:_WORKFLOWS_SHOWN]


def _build_card(workflow: LoadedWorkflow) -> WorkflowCard:
    """Gather a workflow's next run, latest progress and broken sources."""
    ours = services()
    health = ours.store.sources.health(workflow.name)
    known = (health.get(source.key) for source in workflow.settings.sources)
    latest = _latest_run(workflow.name)
    broken = [each for each in known if each and each.fault]
    progress = progress_of(ours, latest) if latest else None
    return WorkflowCard(workflow, next_run_at(ours, workflow), progress, broken)


def _latest_run(workflow: str) -> Run | None:
    """Return a workflow's latest run, follow-up runs aside."""
    return services().store.runs.last(workflow)


@page.post("/run")
@acts(show)
def run() -> Done:
    name = services().home.resolve_workflow_name(request.form.get("workflow"))
    link, topic = (request.form.get(field, "").strip() for field in ("link", "topic"))
    latest = _latest_run(name)
    if not (link or topic) and latest and not (latest.finished_at or latest.wake_at):
        raise Refused(_("A run is already under way."))
    if link:
        start_run_from_link(services(), name, link, topic or None)
    else:
        start_run(services(), name, topic=topic or None)
    return Done(url_for("today.show", workflow=name, _anchor="runs"), _("The run has started."))


@page.post("/resume")
@acts(show)
def resume() -> Done:
    retry_all_now(services())
    article = number_asked("article")
    back = url_for("article.show", article_id=article) if article else url_for("today.show")
    return Done(back, _("Trying again now."))
