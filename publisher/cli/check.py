"""`check`: any article against text, Markdown or HTML files."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import get_args

import click

from publisher.actions.article_files import parse_article_file
from publisher.actions.source_files import read_source_file
from publisher.checks.contract import Check, CheckInput
from publisher.checks.report import run_code_checks
from publisher.cli.flag_views import flag_to_json, format_report_lines
from publisher.cli.home import read_plugins, read_settings
from publisher.cli.invocation import Invocation, pass_invocation
from publisher.config.files import read_text
from publisher.domain.posts import Content
from publisher.domain.text import Language

_FILE = click.Path(path_type=Path)


class _MultiSourceCommand(click.Command):
    """A click command whose `--source` option takes several files in a row."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Reads `--source A B` as `--source A --source B`, which keeps the sources in order."""
        spread: list[str] = []
        for position, word in enumerate(args):
            after_source = spread[-2:-1] == ["--source"] or args[position - 1][:9] == "--source="
            if spread and after_source and not word.startswith("-"):
                spread.append("--source")
            spread.append(word)
        try:
            return super().parse_args(ctx, spread)
        except click.MissingParameter:  # The article came last, and was taken for a source.
            return super().parse_args(ctx, args)


def _load_plugin_checks(invocation: Invocation) -> Mapping[str, Check]:
    """Return the checks that plugins add, by name.

    The home's settings are read only if a plugin may need them.
    """
    extensions = read_plugins(invocation)
    if not (extensions.names("check") or extensions.broken):
        return {}
    return read_settings(invocation).extensions.checks


@click.command(cls=_MultiSourceCommand)
@click.argument("file", type=_FILE)
@click.option(
    "--source",
    "sources",
    type=_FILE,
    multiple=True,
    metavar="FILE...",
    help="Text, Markdown or HTML files. The first is S1 in citations.",
)
@click.option(
    "--language",
    type=click.Choice(get_args(Language), case_sensitive=False),
    help="Flag text in any other language.",
)
@click.option("--banned", multiple=True, metavar="WORD", help="Flag this word. Repeatable.")
@pass_invocation
def check(
    invocation: Invocation,
    file: Path,
    sources: tuple[Path, ...],
    language: Language | None,
    banned: tuple[str, ...],
) -> None:
    """Check an article against its sources, with no model. Exits with 1 if anything is flagged."""
    content = parse_article_file(read_text(file), str(file), Content("", ""))
    read = [read_source_file(path) for path in sources]
    subject = CheckInput(
        content,
        [each.document for each in read],
        language,
        [word for words in banned for word in re.split("[,，、]", words)],
        source_links=[link for each in read for link in each.links],
    )
    report = run_code_checks(subject, _load_plugin_checks(invocation))
    invocation.result = {"flags": list(map(flag_to_json, report.flags)), "skipped": report.skipped}
    invocation.say(*format_report_lines(report))
    if report.flags:
        raise click.exceptions.Exit(1)
