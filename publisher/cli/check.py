"""`check`: any article against text, Markdown, HTML, PDF or DOCX files."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import get_args

import click

from publisher.actions.article_files import parse_article_file
from publisher.actions.home_files import save_text
from publisher.actions.source_files import read_source_file
from publisher.articles.omissions import describe_omissions
from publisher.checks.contract import Check, CheckInput
from publisher.checks.glossary import find_safe_respellings
from publisher.checks.report import run_code_checks
from publisher.checks.rewriting import replace_sentences
from publisher.cli.flag_views import flag_to_json, format_report_lines
from publisher.cli.home import find_home_path, open_home_if_any, read_plugins, read_settings
from publisher.cli.invocation import Invocation, pass_invocation
from publisher.config.files import read_text
from publisher.domain.errors import OutsideError, Refused, UsageError
from publisher.domain.flags import Report
from publisher.domain.glossary import Term
from publisher.domain.posts import Content
from publisher.domain.text import Language
from publisher.i18n import join, msg

_FILE = click.Path(path_type=Path)
_SETS_GLOSSARY = re.compile(r"^glossary", re.MULTILINE | re.IGNORECASE)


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


def _check_with_model(invocation: Invocation, subject: CheckInput) -> Report:
    """Check by code and by model, and give the proofs and the cost. A failure becomes a flag."""
    # The check by code alone starts far sooner without these.
    from publisher.actions.model_check import ModelCheck, choose_check_step, require_model
    from publisher.agent.errors import AgentFailed
    from publisher.articles.proofs import list_report_verdicts
    from publisher.articles.reports import ReportBuilder
    from publisher.cli.formats import format_spending
    from publisher.cli.proof_views import proof_to_json

    services = open_home_if_any(invocation)
    require_model(services.home)
    builder = ReportBuilder(subject, None, services.home.extensions.checks)
    model_check = ModelCheck(services, choose_check_step(services.home), "check")
    try:
        report = model_check.run(builder, subject.content)
    except (AgentFailed, OutsideError, Refused) as error:
        failure = msg("The check by model failed. {error}", error=error)
        report = builder.build_report(subject.content, Report(), failure)
    for note in model_check.notes:
        invocation.tell(note)
    invocation.tell(
        msg(
            "Sentences with confirmed proof: {count}. Spent: {spending}.",
            count=len(report.proofs),
            spending=format_spending(model_check.spend),
        )
    )
    verdicts = list_report_verdicts(subject.content, report)
    invocation.result = {"proofs": list(map(proof_to_json, verdicts))}
    invocation.result |= vars(model_check.spend)
    return report


def _add_workflow_rules(
    invocation: Invocation, subject: CheckInput, name: str | None
) -> CheckInput:
    """Return the input with the rules of the named workflow, or else the home's glossary."""
    if name is None:
        return replace(subject, glossary=_read_home_glossary(invocation))
    home = read_settings(invocation)
    settings = home.workflow(name).settings
    return replace(
        subject,
        exchange_rates=settings.rates,
        own_sites=home.list_own_sites(settings),
        standing_text=settings.standing_text,
        glossary=settings.glossary,
    )


def _read_home_glossary(invocation: Invocation) -> tuple[Term, ...]:
    """Return the home's glossary. Its settings are read only if it seems to have one."""
    home = find_home_path(invocation).expanduser()
    settings = (read_text(each) for each in home.glob("publisher.y*ml"))
    if any(home.glob("glossary.y*ml")) or any(map(_SETS_GLOSSARY.search, settings)):
        return read_settings(invocation).read_glossary()
    return ()


def _fix_file(file: Path, text: str, subject: CheckInput) -> tuple[CheckInput, int]:
    """Make the glossary's safe changes in the article's file. Return it, and how many sentences."""
    old = subject.content
    if not (changes := find_safe_respellings(subject)):
        return subject, 0
    new = replace_sentences(old, changes)
    head, found, _ = text.rpartition(old.markdown.strip())
    if not found:
        raise UsageError(msg("{name} has invisible control characters. Remove them.", name=file))
    for field in filter(changes.get, (old.title, old.short_title, old.digest, old.short_digest)):
        head = head.replace(field, changes[field])
    save_text(file, text := head + new.markdown)
    content = parse_article_file(text, str(file), Content("", ""))
    return replace(subject, content=content), len(changes)


@click.command(cls=_MultiSourceCommand)
@click.argument("file", type=_FILE)
@click.option(
    "--source",
    "sources",
    type=_FILE,
    multiple=True,
    metavar="FILE...",
    help="Text, Markdown, HTML, PDF, DOCX, CSV or Excel files. The first is S1 in citations.",
)
@click.option(
    "--language",
    type=click.Choice(get_args(Language), case_sensitive=False),
    help="Flag text in any other language.",
)
@click.option("--banned", multiple=True, metavar="WORD", help="Flag this word. Repeatable.")
@click.option("--model", "by_model", is_flag=True, help="Add the check by model.")
@click.option(
    "--workflow",
    metavar="NAME",
    help="Use its exchange rates, own sites, standing text and glossary.",
)
@click.option("--fix", is_flag=True, help="Make the glossary's safe changes in the file.")
@pass_invocation
def check(
    invocation: Invocation,
    file: Path,
    sources: tuple[Path, ...],
    language: Language | None,
    banned: tuple[str, ...],
    by_model: bool,
    workflow: str | None,
    fix: bool,
) -> None:
    """Check an article against its sources. Exits with 1 if anything is flagged."""
    if by_model and not sources:
        raise UsageError(msg("--model needs something to check against. Add --source FILE."))
    content = parse_article_file(text := read_text(file), str(file), Content("", ""))
    read = [read_source_file(path) for path in sources]
    for path, each in zip(sources, read, strict=True):
        for line in describe_omissions(each.document.omissions):
            invocation.tell(join(": ", [str(path), line]))
    subject = CheckInput(
        content,
        tuple(each.document for each in read),
        language,
        tuple(word for words in banned for word in re.split("[,，、]", words)),
        source_links=tuple(link for each in read for link in each.links),
    )
    subject = _add_workflow_rules(invocation, subject, workflow)
    if fix:
        subject, count = _fix_file(file, text, subject)
        invocation.tell(msg("Sentences changed to follow the glossary: {count}.", count=count))
    if by_model:
        report = _check_with_model(invocation, subject)
    else:
        report = run_code_checks(subject, _load_plugin_checks(invocation))
    invocation.result |= {"flags": list(map(flag_to_json, report.flags)), "skipped": report.skipped}
    invocation.say(*format_report_lines(report))
    if report.flags:
        raise click.exceptions.Exit(1)
