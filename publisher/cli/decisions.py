"""The `drafts` commands that decide what goes out."""

from contextlib import suppress

import click

from publisher.actions import deliveries, drafts
from publisher.app import Services
from publisher.cli import views
from publisher.cli.article_results import (
    deliver_and_print,
    id_argument,
    pull_remote_changes,
    pull_remote_changes_unless_releasing,
)
from publisher.cli.follow import wait_for_work
from publisher.cli.invocation import ID, Invocation, pass_invocation
from publisher.cli.typed_times import parse_time_option
from publisher.cli.wiring import editor_name, open_home
from publisher.domain.deliveries import Settlement
from publisher.domain.errors import UsageError
from publisher.pipeline.learn import queue_learning

_destination_option = click.option("--destination", metavar="NAME", help="If there are several.")


@click.command()
@id_argument
@click.option("--at", metavar="TIME", help="Go out then, as in '2027-03-01 08:00'.")
@click.option("--revision", type=int, help="Refuse unless this is still the latest revision.")
@click.option("--accept-flags", is_flag=True, help="Approve it in spite of its flags.")
@pass_invocation
def approve(
    invocation: Invocation,
    article_id: int,
    at: str | None,
    revision: int | None,
    accept_flags: bool,
) -> None:
    """Approve an article: it goes live on WordPress, and is ready for you to send on WeChat."""
    services = open_home(invocation)
    moment = None if at is None else parse_time_option("--at", at, services.zone, needs_hour=True)
    seen = revision or services.store.articles.get(article_id).revision or None
    pull_remote_changes(invocation, services, article_id)
    drafts.approve(services, article_id, editor_name(), seen, accept_flags=accept_flags, at=moment)
    deliver_and_print(invocation, services, [article_id])
    _learn_lessons(invocation, services, article_id)


@click.command()
@id_argument
@click.option("--reason", default="", help="The next run's prompts are told this.")
@pass_invocation
def reject(invocation: Invocation, article_id: int, reason: str) -> None:
    """Reject an article, and remove the drafts that nobody has touched."""
    services = open_home(invocation)
    pull_remote_changes_unless_releasing(invocation, services, article_id)
    drafts.reject(services, article_id, editor_name(), reason)
    deliver_and_print(invocation, services, [article_id])
    _learn_lessons(invocation, services, article_id)


def _learn_lessons(invocation: Invocation, services: Services, article_id: int) -> None:
    """Run any due learning for the article's workflow, and print the new style lessons.

    The editor's decision stands whatever becomes of this, so it changes no exit code.
    """
    name = services.store.articles.get(article_id).workflow
    before = {each.text for each in services.store.lessons.active(name)}
    with suppress(UsageError):  # A broken or removed workflow is reported when it is run.
        if run := queue_learning(services, services.home.workflow(name)):
            wait_for_work(invocation, services, [run.id])
    for lesson in services.store.lessons.active(name):
        if lesson.text not in before:
            invocation.tell(f"Learnt {lesson.key}: {lesson.text}")


@click.command()
@id_argument
@click.option("--reason", default="", help="Kept in the article's history.")
@pass_invocation
def withdraw(invocation: Invocation, article_id: int, reason: str) -> None:
    """Take a live or scheduled article down. Approving it again puts it back."""
    services = open_home(invocation)
    pull_remote_changes_unless_releasing(invocation, services, article_id)
    drafts.withdraw(services, article_id, editor_name(), reason)
    deliver_and_print(invocation, services, [article_id])


@click.command()
@id_argument
@click.option("--live", is_flag=True, help="You have published or sent it yourself.")
@click.option("--url", help="Where it is live. Implies --live.")
@click.option("--gone", is_flag=True, help="It is not there, and is not to be.")
@click.option("--retry", is_flag=True, help="It is not there: send it again.")
@click.option("--theirs", is_flag=True, help="Both sides changed: take their text.")
@click.option("--ours", is_flag=True, help="Both sides changed: overwrite theirs.")
@_destination_option
@pass_invocation
def resolve(
    invocation: Invocation, article_id: int, url: str | None, destination: str | None, **flags: bool
) -> None:
    """Settle a delivery that is held, or left for you to send."""
    services = open_home(invocation)
    answers = [each for each in Settlement if flags[each] or (url and each is Settlement.LIVE)]
    delivery = deliveries.find_unresolved_delivery(services, article_id, destination)
    if len(answers) != 1:
        ways = views.resolve_hint(services.store.articles.get(article_id), delivery)
        raise UsageError(f"Say how to settle it at {delivery.destination}: {ways}")
    deliver_and_print(
        invocation, services, deliveries.resolve(services, delivery, answers[0], editor_name(), url)
    )


@click.command()
@click.argument("article_ids", metavar="ID ID...", type=ID, nargs=-1, required=True)
@_destination_option
@pass_invocation
def bundle(invocation: Invocation, article_ids: tuple[int, ...], destination: str | None) -> None:
    """Join up to eight articles into one WeChat draft, in this order."""
    services = open_home(invocation)
    pull_remote_changes(invocation, services, *article_ids)
    deliveries.bundle(services, article_ids, destination)
    deliver_and_print(invocation, services, article_ids)
