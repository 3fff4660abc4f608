"""`drafts`: review at the terminal."""

import os
import sys
from pathlib import Path

import click

from publisher.actions import drafts as actions
from publisher.actions.article_files import (
    format_article_file,
    list_ignored_keys,
    parse_article_file,
)
from publisher.app import Services
from publisher.cli import views
from publisher.cli.article_results import (
    deliver_and_print,
    full_article_json,
    id_argument,
    print_conflicts,
    pull_remote_changes,
    pull_remote_changes_unless_releasing,
)
from publisher.cli.decisions import approve, bundle, reject, resolve, withdraw
from publisher.cli.flag_views import report_lines
from publisher.cli.follow import wait_for_work
from publisher.cli.invocation import Invocation, pass_invocation, workflow_option
from publisher.cli.readership_notices import print_readership_reminders
from publisher.cli.run import print_wait_reason, raise_for_runs
from publisher.cli.wiring import editor_name, open_home
from publisher.config.files import read_text
from publisher.domain.articles import Article
from publisher.domain.deliveries import display_status
from publisher.domain.errors import PublisherError, UsageError
from publisher.domain.posts import Content
from publisher.domain.runs import Run
from publisher.domain.states import ArticleStatus


@click.group()
def drafts() -> None:
    """Review articles."""


for command in (approve, reject, withdraw, resolve, bundle):
    drafts.add_command(command)


@drafts.command("list")
@click.option("--status", type=click.Choice([s.value for s in ArticleStatus], case_sensitive=False))
@click.option("--limit", default=50, show_default=True, type=click.IntRange(1, 10**6))
@workflow_option
@pass_invocation
def list_(invocation: Invocation, status: str | None, limit: int, workflow: str | None) -> None:
    """List articles, the latest first."""
    services = open_home(invocation)
    name = workflow and services.home.workflow_name(workflow)
    articles = services.store.articles.latest(
        name, [ArticleStatus(status)] if status else [], limit
    )
    invocation.result = {"articles": [views.article_json(services, each) for each in articles]}
    if not articles:
        invocation.say("No articles. `publisher run` makes some.")
        return
    rows = [_article_row(services, each) for each in articles]
    invocation.table(("ID", "Made", "Status", "Deliveries", "Title"), rows)
    print_readership_reminders(invocation, services, name)


def _article_row(services: Services, article: Article) -> tuple[object, ...]:
    """Return the article's row for the `drafts list` table."""
    deliveries = services.store.deliveries.of_article(article.id)
    where = ", ".join(
        f"{each.destination}: {views.status_override(each) or each.status}" for each in deliveries
    )
    made = views.clock_time(services, article.created_at)
    return article.id, made, display_status(article.status, deliveries), where, article.title


@drafts.command()
@id_argument
@click.option("--markdown", is_flag=True, help="Print only the article, as a file to edit.")
@pass_invocation
def show(invocation: Invocation, article_id: int, markdown: bool) -> None:
    """Show an article: its flags first, then its text and sources."""
    services = open_home(invocation)
    pull_remote_changes(invocation, services, article_id)
    article = services.store.articles.get(article_id)
    invocation.result = full_article_json(services, article)
    if markdown:
        revision = services.store.articles.revision(article.id, article.revision)
        invocation.say(format_article_file(revision.content).rstrip("\n"))
        return
    invocation.say(views.article_lines(services, article))
    print_conflicts(invocation, services, article)
    if article.topic and article.topic.angle:
        invocation.say(
            f"    Angle: {article.topic.angle}\n    Picked because: {article.topic.reason}"
        )
    if article.topic and article.topic.forecast:
        invocation.say(f"    Readers: {article.topic.forecast}")
    if article.revision:
        revision = services.store.articles.revision(article.id, article.revision)
        invocation.say(f"    Revision {revision.number}, by {revision.author}\n")
        invocation.say("\n".join(report_lines(revision.report)))
        invocation.say(f"\n{format_article_file(revision.content).rstrip()}\n")
        if revision.notice:
            invocation.say(f"{revision.notice}\n")
    for number, source in enumerate(services.store.articles.sources(article.id), 1):
        origin = f"{source.site}, {source.day(services.zone) or 'date unknown'}"
        invocation.say(f"[S{number}] {source.title} · {origin}  {source.url or ''}".rstrip())


@drafts.command()
@click.argument("file", type=click.Path(path_type=Path))
@workflow_option
@pass_invocation
def add(invocation: Invocation, file: Path, workflow: str | None) -> None:
    """Bring your own Markdown article into review, and stage its drafts."""
    content = parse_article_file(read_text(file), str(file), Content(file.stem, ""))
    services = open_home(invocation, create=True)
    added = actions.add(services, workflow, content, editor_name(), file.parent.resolve())
    for problem in added.image_problems:
        invocation.tell(f"Warning: {problem}")
    for twin in added.same_body_as:
        invocation.tell(
            f"Warning: article {twin} already has the same text; this may be a duplicate."
        )
    deliver_and_print(invocation, services, [added.article_id], with_flags=True)


@drafts.command()
@id_argument
@click.option("--file", type=click.Path(path_type=Path), help="Take the new text from this file.")
@pass_invocation
def edit(invocation: Invocation, article_id: int, file: Path | None) -> None:
    """Edit an article in $EDITOR, or from a file. It then needs approving again."""
    services = open_home(invocation)
    if not file:  # A file was written without sight of any edit there, so that must not be adopted.
        pull_remote_changes_unless_releasing(invocation, services, article_id)
    article = actions.get_editable_article(services, article_id)
    current = services.store.articles.revision(article.id, article.revision).content
    text = read_text(file) if file else _edit_in_text_editor(format_article_file(current))
    try:
        content = parse_article_file(text, str(file or "The edited text"), current)
        edited = actions.edit(
            services, article, content, editor_name(), file.parent.resolve() if file else Path.cwd()
        )
    except PublisherError as error:
        if file:
            raise
        kept = services.home.data / f"unsaved-{article.id}-{services.clock():%Y%m%d%H%M%S}.md"
        kept.write_text(text, encoding="utf-8")
        raise type(error)(f"{error} Your text is kept in {kept}.", kind=error.kind) from None
    if ignored := list_ignored_keys(text):
        invocation.tell(
            f"Warning: ignored in the front matter: {', '.join(ignored)}. "
            "It sets title, digest, tags, category, slug and cover."
        )
    if not edited.changed:
        invocation.tell("Nothing changed.")
    for problem in edited.image_problems:
        invocation.tell(f"Warning: {problem}")
    if edited.checking:
        wait_for_work(invocation, services, [edited.checking.id])
    deliver_and_print(invocation, services, [article.id], with_flags=True)


@drafts.command()
@id_argument
@click.argument("request")
@pass_invocation
def revise(invocation: Invocation, article_id: int, request: str) -> None:
    """Have the writer rework an article: give your own view, or ask for changes in words."""
    services = open_home(invocation)
    pull_remote_changes(invocation, services, article_id)
    started = actions.revise(services, article_id, request, editor_name())
    _wait_for_follow_up_run(invocation, services, article_id, started)


@drafts.command()
@id_argument
@pass_invocation
def check(invocation: Invocation, article_id: int) -> None:
    """Check an article again, as when the model could not be reached."""
    services = open_home(invocation)
    started = actions.check_again(services, article_id, editor_name())
    _wait_for_follow_up_run(invocation, services, article_id, started)


def _wait_for_follow_up_run(
    invocation: Invocation, services: Services, article_id: int, started: Run
) -> None:
    """Wait for a revise or check run, print its article, and raise if the run failed."""
    wait_for_work(invocation, services, [started.id])
    ended = services.store.runs.get(started.id)
    deliver_and_print(invocation, services, [article_id], with_flags=True)
    invocation.result |= {"run": str(ended.id), "run_status": ended.status}
    print_wait_reason(invocation, services, ended)
    raise_for_runs([ended])


def _edit_in_text_editor(text: str) -> str:
    """Open the text in the user's text editor, and return it as edited."""
    if not (sys.stdin.isatty() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise UsageError("There is no terminal to edit in. Pass --file, or set EDITOR.")
    edited = click.edit(text, extension=".md", require_save=False)
    return text if edited is None else edited
