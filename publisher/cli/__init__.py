"""The command line. A command's module is imported only when that command is used."""

import io
import sys
from importlib import import_module

import click

from publisher.cli.invocation import Invocation, common_options
from publisher.domain.errors import Fault, PublisherError, UsageError
from publisher.jobs.tuning import tune_the_process

# Name: its module, and its line in the help.
_COMMANDS = {
    "init": ("init", "Make a home with commented settings."),
    "doctor": ("doctor", "Test every connection and permission."),
    "demo": ("demo", "Try the whole job offline, on sample feeds."),
    "run": ("run", "Run a workflow now."),
    "resume": ("run", "Carry on all unfinished work now."),
    "serve": ("serve", "Run the schedule and the review desk until stopped."),
    "worker": ("serve", "Share the work with other machines, on PostgreSQL."),
    "schedule": ("serve", "Show the coming runs."),
    "drafts": ("drafts", "Review articles: show, edit, approve, reject, withdraw and more."),
    "check": ("check", "Check any article against its sources."),
    "render": ("render", "Print a Markdown file as HTML for WeChat or WordPress."),
    "runs": ("runs", "See what each run did, and what it cost."),
    "workflows": ("workflows", "Rename a workflow with its memory, or retire a deleted one."),
    "sources": ("sources", "Add, remove, test, poll, import and export feeds and hot lists."),
    "metrics": ("metrics", "Bring in how many people read each article, and see what worked."),
    "memory": ("memory", "See and change what the prompts are told."),
    "ask": ("ask", "Ask the assistant about your articles, readers and runs."),
    "editors": ("editors", "Say who may log in to the desk."),
    "db": ("db", "Upgrade, back up, restore or move the database."),
}


class _LazyCommandGroup(click.Group):
    """A click group that imports a command's module only when that command is used."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = import_module(f"publisher.cli.{_COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, line) for name, (_, line) in _COMMANDS.items()])


@click.group(cls=_LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="publisher-daemon", message="publisher %(version)s")
@common_options
def publisher() -> None:
    """From feeds to reviewed drafts in WordPress and WeChat."""


def main() -> None:
    """Run the command line, and turn its outcome into a message and an exit code."""
    tune_the_process()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    invocation = Invocation(as_json="--json" in sys.argv)
    try:
        status = publisher.main(prog_name="publisher", obj=invocation, standalone_mode=False)
    except click.ClickException as error:
        error.show()
        invocation.finish(Fault("usage", error.format_message()), told=True)
        sys.exit(2)
    except click.Abort:
        invocation.finish(Fault("interrupted", "Stopped. `publisher resume` carries on."))
        sys.exit(130)
    except PublisherError as error:
        invocation.finish(Fault.of(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    invocation.finish(None)
    sys.exit(status or 0)
