"""`run` and `resume`, and the helpers that wait for a run and print its outcome."""

from contextlib import nullcontext

import click

from publisher.actions.run_journal import read_outputs
from publisher.actions.runs import retry_all_now, run_overdue_maintenance, start_run
from publisher.app import Services
from publisher.cli import views
from publisher.cli.follow import wait_for_work
from publisher.cli.invocation import Invocation, pass_invocation, workflow_option
from publisher.cli.messages import send_news_afterwards
from publisher.cli.question_views import print_questions
from publisher.cli.readership_notices import print_readership_reminders
from publisher.cli.run_results import headline, show_outputs
from publisher.cli.wiring import open_home
from publisher.domain.articles import Format
from publisher.domain.errors import PublisherError
from publisher.domain.runs import Run
from publisher.domain.states import ArticleStatus, RunStatus


@click.command()
@click.argument("name", metavar="[WORKFLOW]", required=False)
@click.option(
    "--source", "sources", multiple=True, help="A feed, article or folder to use instead."
)
@click.option("--topic", help="Write about this, from what a search finds or from --source.")
@click.option(
    "--format",
    "format_",
    type=click.Choice([each.value for each in Format], case_sensitive=False),
    help="Write in this format only.",
)
@click.option("--dry-run", is_flag=True, help="Write, but stage nothing and mark nothing covered.")
@workflow_option
@pass_invocation
def run(
    invocation: Invocation,
    name: str | None,
    sources: tuple[str, ...],
    topic: str | None,
    format_: str | None,
    dry_run: bool,
    workflow: str | None,
) -> None:
    """Run a workflow now. It ends with drafts: nothing goes live without approval."""
    services = open_home(invocation, create=True)
    earlier = services.store.runs.unfinished()
    started = start_run(
        services,
        name or workflow,
        sources,
        topic=topic,
        format=Format(format_) if format_ else None,
        dry_run=dry_run,
    )
    with nullcontext() if dry_run else send_news_afterwards(invocation, services):
        if not dry_run:
            run_overdue_maintenance(services)
        ended = wait_for_run(invocation, services, started)
    unfinished = {each.id for each in services.store.runs.unfinished()}
    for left in (each for each in earlier if each.id in unfinished):
        asks = services.store.confirmations.open(left.id)
        command = f"runs confirm {left.id}" if asks else "resume"
        invocation.tell(f"Run {left.id} is unfinished too: `publisher {command}` carries it on.")
    print_readership_reminders(invocation, services, ended.workflow)
    print_next_step(invocation, services, ended)
    raise_for_runs([ended])


def print_next_step(invocation: Invocation, services: Services, ended: Run) -> None:
    """Suggest the commands to show and approve the run's first written article, if it has one."""
    articles = services.store.articles.of_run(ended.id)
    if shown := next((each for each in articles if each.revision), None):
        review = shown.status is ArticleStatus.REVIEW
        approve = f", then `publisher drafts approve {shown.id}`" if review else ""
        invocation.tell(f"Next: `publisher drafts show {shown.id}`{approve}.")


def wait_for_run(invocation: Invocation, services: Services, started: Run) -> Run:
    """Wait until the run ends or must wait, print its outcome, and return it as it then stands."""
    model = services.home.model
    how = f"with {model.model}" if model else "with no model configured, so it makes a digest"
    invocation.tell(f"Run {started.id} of {started.workflow}, {how}.")
    invocation.result = views.run_json(services, started)
    soon = services.store.deliveries.unfinished
    wait_for_work(
        invocation, services, [started.id], lambda: [each for each in soon() if not each.fault]
    )
    ended = services.store.runs.get(started.id)
    invocation.result = _print_outcome(invocation, services, ended)
    return ended


@click.command()
@pass_invocation
def resume(invocation: Invocation) -> None:
    """Carry on all unfinished work now, skipping back-off waits."""
    services = open_home(invocation)
    store = services.store
    retry_all_now(services)
    run_ids = [each.id for each in store.runs.unfinished()]
    woken = {each.article_id for each in (*store.deliveries.unfinished(), *store.deliveries.held())}
    before = {each: views.article_lines(services, store.articles.get(each)) for each in woken}
    with send_news_afterwards(invocation, services):
        wait_for_work(invocation, services, run_ids, store.deliveries.unfinished)
        # An edit found just now is checked by a run of its own.
        wait_for_work(invocation, services, [each.id for each in store.runs.ready() if each.errand])
    article_ids = [
        each
        for each, lines in sorted(before.items())
        if lines != views.article_lines(services, store.articles.get(each))
        or any(d.fault or d.due_at or d.may_be_live for d in store.deliveries.of_article(each))
    ]
    runs = [store.runs.get(each) for each in run_ids]
    articles = [store.articles.get(each) for each in article_ids]
    invocation.result = {
        "runs": [_print_outcome(invocation, services, each) for each in runs],
        "articles": [views.article_json(services, each) for each in articles],
    }
    for article in (each for each in articles if each.run_id not in run_ids):
        invocation.say(views.article_lines(services, article))
    if not runs and not articles:
        invocation.say("Nothing is unfinished.")
    raise_for_runs(runs)
    views.raise_for_deliveries([d for a in article_ids for d in store.deliveries.of_article(a)])


def _print_outcome(invocation: Invocation, services: Services, ended: Run) -> dict[str, object]:
    """Print the run's status, articles, outputs and questions, and return the same as JSON."""
    given = read_outputs(services, ended)
    invocation.say(headline(services, ended, given))
    for article in services.store.articles.of_run(ended.id):
        invocation.say(views.article_lines(services, article))
    outputs = show_outputs(invocation, ended, given)
    return (
        views.run_json(services, ended) | outputs | print_wait_reason(invocation, services, ended)
    )


def print_wait_reason(invocation: Invocation, services: Services, ended: Run) -> dict[str, object]:
    """Print the run's open questions, or else why it is paused. Return the questions as JSON."""
    asked = print_questions(invocation, services, ended)
    if not any(asked.values()) and ended.wake_at and ended.fault:
        invocation.say(ended.fault.message)
        when = views.clock_time(services, ended.wake_at)
        sooner = "" if ended.fault.kind == "wait" else "; `publisher resume` does it now"
        invocation.say(f"The daemon carries on at {when}{sooner}.")
    return asked


def raise_for_runs(runs: list[Run]) -> None:
    """Raise PublisherError if any of the runs failed, partly failed or was cancelled."""
    ended_badly = (RunStatus.PARTIAL, RunStatus.FAILED, RunStatus.CANCELLED)
    if faults := [each.fault for each in runs if each.fault and each.status in ended_badly]:
        raise PublisherError("\n".join(fault.message for fault in faults), kind=faults[0].kind)
