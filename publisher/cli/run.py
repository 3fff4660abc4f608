"""`run`, `resume` and `schedule`: doing a workflow's work now, and listing its coming runs."""

from contextlib import nullcontext
from heapq import merge
from itertools import islice, repeat

import click

from publisher.actions.runs import (
    check_request,
    iter_coming_runs,
    retry_all_now,
    run_overdue_maintenance,
    start_run,
)
from publisher.app import Services, open_services
from publisher.cli.article_views import article_to_json, format_article, raise_for_deliveries
from publisher.cli.formats import format_iso_time, parse_time_option
from publisher.cli.home import open_home, read_home
from publisher.cli.invocation import (
    Invocation,
    all_workflows_option,
    input_option,
    pass_invocation,
    workflow_option,
)
from publisher.cli.reminders import print_readership_reminders
from publisher.cli.run_views import print_next_step, print_run_outcome, raise_for_runs
from publisher.cli.schedule_views import print_pauses
from publisher.cli.waiting import send_news_afterwards, wait_for_run, wait_for_work
from publisher.config.inputs import split_assignment
from publisher.domain.articles import NEWS_FORMATS, Format
from publisher.domain.labels import format_label
from publisher.i18n import msg
from publisher.pipeline.learn import queue_learning


@click.command()
@click.argument("name", metavar="[WORKFLOW]", required=False)
@click.option(
    "--source", "sources", multiple=True, help="A feed, article or folder to use instead."
)
@click.option("--topic", help="Write about this, from what a search finds or from --source.")
@click.option(
    "--format",
    "format_",
    type=click.Choice([each.value for each in NEWS_FORMATS], case_sensitive=False),
    help="Write in this format only.",
)
@input_option
@click.option("--dry-run", is_flag=True, help="Write, but stage nothing and mark nothing covered.")
@workflow_option
@pass_invocation
def run(
    invocation: Invocation,
    name: str | None,
    sources: tuple[str, ...],
    topic: str | None,
    format_: str | None,
    inputs: tuple[str, ...],
    dry_run: bool,
    workflow: str | None,
) -> None:
    """Run a workflow now. It ends with drafts: nothing goes live without approval."""
    services = open_home(invocation, create=True)
    typed = list(map(split_assignment, inputs))
    if not dry_run:
        # Learning may call a model, which a mistaken request must not pay for.
        check_request(services, services.home.workflow(name or workflow), topic, typed)
        _learn_lessons(invocation, services, name or workflow)
    earlier = services.store.runs.unfinished()
    started = start_run(
        services,
        name or workflow,
        sources,
        topic=topic,
        format=Format(format_) if format_ else None,
        dry_run=dry_run,
        inputs=typed,
    )
    if started.workflow in services.store.pauses.list_current():
        invocation.tell(
            msg("{workflow} is paused. It runs this once, as you asked.", workflow=started.workflow)
        )
    with nullcontext() if dry_run else send_news_afterwards(invocation, services):
        if not dry_run:
            run_overdue_maintenance(services)
        ended = wait_for_run(invocation, services, started)
    unfinished = {each.id for each in services.store.runs.unfinished()}
    for left in (each for each in earlier if each.id in unfinished):
        has_question = services.store.confirmations.open(left.id)
        command = f"publisher runs confirm {left.id}" if has_question else "publisher resume"
        invocation.tell(
            msg(
                "Run {run} is unfinished too: `{command}` carries it on.",
                run=left.id,
                command=command,
            )
        )
    print_readership_reminders(invocation, services, ended.workflow)
    print_next_step(invocation, services, ended)
    raise_for_runs([ended])


def _learn_lessons(invocation: Invocation, services: Services, name: str | None) -> None:
    """Learn from the decisions that no daemon has studied, in time for the run's prompts.

    The run goes ahead whatever becomes of this.
    """
    workflow, lessons = services.home.workflow(name), services.store.lessons
    before = {each.text for each in lessons.active(workflow.name)}
    if learning := queue_learning(services, workflow):
        wait_for_work(invocation, services, [learning.id])
    for lesson in lessons.active(workflow.name):
        if lesson.text not in before:
            invocation.tell(msg("Learnt {key}: {text}", key=lesson.key, text=lesson.text))


@click.command()
@pass_invocation
def resume(invocation: Invocation) -> None:
    """Carry on all unfinished work now, skipping back-off waits."""
    services = open_home(invocation)
    store = services.store
    retry_all_now(services)
    run_ids = [each.id for each in store.runs.unfinished()]
    woken = {each.article_id for each in (*store.deliveries.unfinished(), *store.deliveries.held())}
    before = {each: format_article(services, store.articles.get(each)) for each in woken}
    with send_news_afterwards(invocation, services):
        wait_for_work(invocation, services, run_ids, store.deliveries.unfinished)
        # An edit found just now is checked by a run of its own.
        wait_for_work(
            invocation, services, [each.id for each in store.runs.ready() if each.follow_up]
        )
    article_ids = [
        each
        for each, lines in sorted(before.items())
        if lines != format_article(services, store.articles.get(each))
        or any(d.fault or d.due_at or d.may_be_live for d in store.deliveries.of_article(each))
    ]
    runs = [store.runs.get(each) for each in run_ids]
    articles = [store.articles.get(each) for each in article_ids]
    invocation.result = {
        "runs": [print_run_outcome(invocation, services, each) for each in runs],
        "articles": [article_to_json(services, each) for each in articles],
    }
    for article in (each for each in articles if each.run_id not in run_ids):
        invocation.say(format_article(services, article))
    if not runs and not articles:
        invocation.say(msg("Nothing is unfinished."))
    raise_for_runs(runs)
    raise_for_deliveries([d for a in article_ids for d in store.deliveries.of_article(a)])


@click.command()
@click.option("--from", "start", metavar="TIME", help="Such as 2027-03-01T08:00. Default: now.")
@click.option("--count", default=5, show_default=True, type=click.IntRange(1, 10_000))
@all_workflows_option
@pass_invocation
def schedule(invocation: Invocation, start: str | None, count: int, workflow: str | None) -> None:
    """Show the coming runs, in the home's time zone."""
    services = open_services(read_home(invocation), create=False)
    home = services.home
    after = parse_time_option("--from", start, services.zone) if start else services.clock()
    names = [home.resolve_workflow_name(workflow)] if workflow else home.workflow_names()
    coming = (
        zip(iter_coming_runs(services, home.workflow(name), after), repeat(name)) for name in names
    )
    times = list(islice(merge(*coming), count))
    paused = print_pauses(invocation, services, names)
    invocation.result = {
        "times": [{"workflow": n, "at": format_iso_time(services, t)} for t, n in times],
        "paused": paused,
    }
    for at, name in times:
        local = at.astimezone(services.zone)
        invocation.say(format_label(f"{local:%a}") + f" {local:%Y-%m-%d %H:%M %z}  {name}")
    if not (times or paused):
        invocation.say(msg('Nothing is scheduled. Add schedule: "0 8 * * *" to a workflow.yaml.'))
