"""Sends notifications from commands, since people run them from cron with no daemon."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from publisher.app import Services
from publisher.cli.invocation import Invocation
from publisher.config.workflow import Workflow
from publisher.domain.errors import UsageError


@contextmanager
def send_news_afterwards(invocation: Invocation, services: Services) -> Iterator[None]:
    """Run the `with` block, then send the notifications that no daemon has sent or is sending."""
    if not services.home.settings.notify:
        yield
        return
    from publisher.actions.notifications import register_channels, send_news

    workflows = list(_loadable_workflows(services))
    register_channels(services, workflows)
    yield
    for failure in send_news(services, workflows):
        invocation.tell(f"{failure} It is tried again later.")


def _loadable_workflows(services: Services) -> Iterator[Workflow]:
    """Yield the home's workflows, skipping any whose file has a mistake."""
    for name in services.home.workflow_names():
        with suppress(UsageError):  # Another workflow's mistake does not stop this command.
            yield services.home.workflow(name)
