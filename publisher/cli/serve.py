"""`serve` and `worker`: running the daemon until it is stopped."""

import gc
import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import partial
from secrets import token_urlsafe
from threading import Event

import click
import structlog

from publisher.cli.home import find_home_path, open_home, read_home
from publisher.cli.invocation import Invocation, pass_invocation
from publisher.cli.waiting import stop_on_signals
from publisher.cli.welcome import find_desk_address, print_welcome_link
from publisher.config.permissions import require_access
from publisher.domain.errors import SettingsError
from publisher.i18n import msg
from publisher.jobs.daemon import Daemon
from publisher.jobs.logs import log_to_console
from publisher.jobs.settings_watch import SettingsWatch

_RETRY_SECONDS = 1
_TOKEN_BYTES = 24
_WAITING = msg("It starts by itself once this is corrected.")

log = structlog.get_logger()


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8080, show_default=True, type=click.IntRange(0, 65535))
@pass_invocation
def serve(invocation: Invocation, host: str, port: int) -> None:
    """Run the schedule and the desk until SIGTERM or Ctrl-C, and finish any unfinished work."""
    from publisher.assistant.answering import resume_desk_questions
    from publisher.desk.app import make_app
    from publisher.desk.context import DaemonAccess
    from publisher.desk.server import serve_in_background

    stop = stop_on_signals()
    watch = _wait_for_settings(invocation, stop, host, port)
    services, daemon = watch.services(), Daemon(watch)
    token = token_urlsafe(_TOKEN_BYTES) if services.store.editors.open_claim() else None
    app = make_app(
        DaemonAccess(
            watch.services, watch.workflows, daemon.health_problems, watch.list_errors, token
        )
    )
    gc.freeze()  # Else a full collection walks every loaded library, in the middle of some page.
    log_to_console(logging.INFO)
    with serve_in_background(app, host, port) as bound:
        address, everywhere = find_desk_address(services.home.settings.desk.public_url, host, bound)
        invocation.say(msg("The desk is at {address}", address=address))
        if token:
            print_welcome_link(invocation, address, token, listens_everywhere=everywhere)
        elif not services.store.editors.all():
            invocation.say(
                msg("Nobody can log in yet. Run `publisher editors add NAME --role admin`.")
            )
        resume_desk_questions(services)
        daemon.serve(stop)


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="Serve /healthz there, on 127.0.0.1.")
@pass_invocation
def worker(invocation: Invocation, port: int | None) -> None:
    """Do what `serve` does, without the desk. On PostgreSQL, any number share the work."""
    stop = stop_on_signals()
    daemon = Daemon(_wait_for_settings(invocation, stop, "127.0.0.1", port))
    gc.freeze()
    log_to_console(logging.INFO)
    with nullcontext() if port is None else _serve_health_check(daemon, port):
        daemon.serve(stop)


def _wait_for_settings(
    invocation: Invocation, stop: Event, host: str, port: int | None
) -> SettingsWatch:
    """Retry opening the home until its settings are valid, serving a standby page meanwhile.

    Exiting would have a service restarted for ever, with no container to correct them in.
    """
    mistakes: list[str] = []
    with ExitStack() as standby:
        while not stop.is_set():
            try:
                return _watch_home(invocation)
            except SettingsError as error:
                if mistakes[-1:] != [str(error)]:
                    mistakes.append(str(error))
                    invocation.say(msg("Error: {message}", message=error), _WAITING)
                    log_to_console(logging.INFO)
                    log.error("daemon.waiting", error=str(error), reason=_WAITING)
                    if len(mistakes) == 1 and port is not None:
                        standby.enter_context(_serve_standby_page(lambda: mistakes[-1], host, port))
            time.sleep(_RETRY_SECONDS)
    raise click.exceptions.Exit


def _watch_home(invocation: Invocation) -> SettingsWatch:
    """Open the home, and return a watcher that reloads its settings when they change."""
    require_access(find_home_path(invocation).expanduser().absolute())
    services = open_home(invocation, create=True)
    try:
        return SettingsWatch(services, partial(read_home, invocation))
    except SettingsError:
        services.store.database.engine.dispose()
        raise


def _serve_standby_page(
    mistake: Callable[[], str], host: str, port: int
) -> AbstractContextManager[int]:
    """Return a context manager that runs the standby server while the settings are invalid."""
    from publisher.desk.server import make_standby_app, serve_in_background

    return serve_in_background(make_standby_app(mistake), host, port, "standby")


def _serve_health_check(daemon: Daemon, port: int) -> AbstractContextManager[int]:
    """Return a context manager that serves the daemon's /healthz on 127.0.0.1."""
    from publisher.desk.monitoring import make_health_app
    from publisher.desk.server import serve_in_background

    return serve_in_background(make_health_app(daemon.health_problems), "127.0.0.1", port, "worker")
