"""`drafts`: reviewing articles at the terminal, and deciding what goes out."""

from pathlib import Path

import click

from publisher.actions import deliveries, undoing
from publisher.actions import drafts as actions
from publisher.actions.article_files import (
    format_article_file,
    list_ignored_keys,
    parse_article_file,
)
from publisher.actions.corrections import append_note, validate_note
from publisher.actions.doubts import undo_mending
from publisher.app import Services
from publisher.articles.editions.lags import list_lags
from publisher.articles.omissions import describe_omissions
from publisher.articles.sourcing import credit_sources, describe_sourcing
from publisher.cli.article_views import (
    article_to_json,
    format_article,
    format_delivery_status,
    format_related_lines,
    format_resolve_hint,
    full_article_to_json,
    print_conflicts,
)
from publisher.cli.correction_views import iter_correction_lines
from publisher.cli.edition_views import format_lag
from publisher.cli.editions import follow, translate
from publisher.cli.flag_views import format_report_lines
from publisher.cli.formats import format_local_time, parse_time_option
from publisher.cli.handovers import hand_back, hand_over
from publisher.cli.headline_views import format_headline_lines
from publisher.cli.headlines import headline
from publisher.cli.home import get_editor_name, open_home
from publisher.cli.invocation import (
    Invocation,
    all_workflows_option,
    id_argument,
    pass_invocation,
    workflow_option,
)
from publisher.cli.pictures import pictures
from publisher.cli.proof_views import format_mend_lines, format_proof_lines, format_source
from publisher.cli.related_reading import related
from publisher.cli.reminders import print_readership_reminders
from publisher.cli.sending import bundle, destination_option, paste, sent, unbundle
from publisher.cli.text_editor import edit_in_text_editor, has_text_editor, keep_unsaved_text
from publisher.cli.waiting import (
    deliver_and_print,
    pull_remote_changes,
    pull_remote_changes_unless_releasing,
    wait_for_follow_up_run,
    wait_for_work,
)
from publisher.config.files import read_text
from publisher.domain.articles import Article
from publisher.domain.deliveries import Settlement, display_status
from publisher.domain.errors import UsageError
from publisher.domain.labels import format_author, format_label
from publisher.domain.states import ArticleStatus
from publisher.i18n import join, msg

_MAX_LISTED = 10**6


@click.group()
def drafts() -> None:
    """Review articles."""


drafts.add_command(pictures)


drafts.add_command(headline)
drafts.add_command(paste)
drafts.add_command(sent)
drafts.add_command(bundle)
drafts.add_command(unbundle)
drafts.add_command(translate)
drafts.add_command(follow)
drafts.add_command(related)
drafts.add_command(hand_over)
drafts.add_command(hand_back)


@drafts.command("list")
@click.option(
    "--status",
    type=click.Choice([*(s.value for s in ArticleStatus), "withdrawing"], case_sensitive=False),
)
@click.option("--limit", default=50, show_default=True, type=click.IntRange(1, _MAX_LISTED))
@all_workflows_option
@pass_invocation
def list_(invocation: Invocation, status: str | None, limit: int, workflow: str | None) -> None:
    """List articles, the latest first."""
    services = open_home(invocation)
    name = workflow and services.home.resolve_workflow_name(workflow)
    articles = find_articles(services, name, status, limit)
    invocation.result = {"articles": [article_to_json(services, each) for each in articles]}
    if not articles:
        invocation.say(msg("No articles. `publisher run` makes some."))
        return
    rows = [_make_article_row(services, each) for each in articles]
    invocation.table(("ID", msg("Made"), msg("Status"), msg("Deliveries"), msg("Title")), rows)
    for lag in list_lags(services):
        if name in (None, lag.article.workflow):
            invocation.tell(format_lag(lag))
    print_readership_reminders(invocation, services, name)


def find_articles(
    services: Services, workflow: str | None, status: str | None, limit: int
) -> list[Article]:
    """Return the latest articles, of one workflow and status if those are given."""
    store = services.store
    if status != "withdrawing":
        return store.articles.latest(workflow, [ArticleStatus(status)] if status else [], limit)
    # It is not stored: it is how a withdrawn article shows while a post of it may still be up.
    return [
        each
        for each in store.articles.latest(workflow, [ArticleStatus.WITHDRAWN], _MAX_LISTED)
        if display_status(each.status, store.deliveries.of_article(each.id)) == status
    ][:limit]


def _make_article_row(services: Services, article: Article) -> tuple[object, ...]:
    """Return the article's row for the `drafts list` table."""
    deliveries = services.store.deliveries.of_article(article.id)
    return (
        article.id,
        format_local_time(services, article.created_at),
        format_label(display_status(article.status, deliveries)),
        join(", ", map(format_delivery_status, deliveries)),
        article.title,
    )


@drafts.command()
@id_argument
@click.option("--markdown", is_flag=True, help="Print only the article, as a file to edit.")
@click.option("--proof", is_flag=True, help="Print each sentence with the words that bear it out.")
@pass_invocation
def show(invocation: Invocation, article_id: int, markdown: bool, proof: bool) -> None:
    """Show an article: its flags first, then its text and sources."""
    if markdown and proof:
        raise UsageError(msg("Give --markdown or --proof, not both."))
    services = open_home(invocation)
    pull_remote_changes(invocation, services, article_id)
    article = services.store.articles.get(article_id)
    invocation.result = full_article_to_json(services, article)
    if markdown:
        revision = services.store.articles.revision(article.id, article.revision)
        invocation.say(format_article_file(revision.content).rstrip("\n"))
        return
    invocation.say(format_article(services, article))
    if proof and article.revision:
        invocation.say(*format_proof_lines(services, article))
        return
    print_conflicts(invocation, services, article)
    for line in iter_correction_lines(services, article):
        invocation.say(line)
    if article.topic and article.topic.angle:
        invocation.say("    " + msg("Angle: {angle}", angle=article.topic.angle))
        invocation.say("    " + msg("Picked because: {reason}", reason=article.topic.reason))
    if article.topic and article.topic.forecast:
        invocation.say("    " + msg("Readers: {forecast}", forecast=article.topic.forecast))
    sources = credit_sources(article, services.store.articles.sources(article.id))
    if article.revision:
        revision = services.store.articles.revision(article.id, article.revision)
        if note := describe_sourcing(services, article, revision, sources):
            invocation.say("    " + note)
        author = format_author(revision.author)
        byline = msg("Revision {number}, by {author}", number=revision.number, author=author)
        flags = format_report_lines(revision.report)
        invocation.say("    " + byline, "", *flags, *format_mend_lines(article, revision))
        for line in format_headline_lines(services, article, revision):
            invocation.say(line)
        invocation.say(f"\n{format_article_file(revision.content).rstrip()}\n")
        if lines := format_related_lines(services, revision.content):
            invocation.say(*lines, "")
        if revision.notice:
            invocation.say(revision.notice, "")
    for number, source in enumerate(sources, 1):
        role = msg("The original") + " · " if number in article.original_numbers else ""
        invocation.say(f"[S{number}] " + role + format_source(services, source))
        for line in describe_omissions(source.omissions):
            invocation.say("    " + line)


@drafts.command()
@click.argument("file", type=click.Path(path_type=Path))
@workflow_option
@pass_invocation
def add(invocation: Invocation, file: Path, workflow: str | None) -> None:
    """Bring your own Markdown or DOCX article into review, and stage its drafts."""
    from publisher.actions.finished_articles import read_finished_article  # Slow to import.

    content = read_finished_article(file)
    services = open_home(invocation, create=True)
    added = actions.add(services, workflow, content, get_editor_name(), file.parent.resolve())
    for problem in added.image_problems:
        invocation.tell(msg("Warning: {problem}", problem=problem))
    for duplicate in added.same_body_as:
        invocation.tell(
            msg(
                "Warning: article {article} already has the same text; this may be a duplicate.",
                article=duplicate,
            )
        )
    deliver_and_print(invocation, services, [added.article_id], with_flags=True)


@drafts.command()
@id_argument
@click.option("--file", type=click.Path(path_type=Path), help="Take the new text from this file.")
@click.option("--correction", metavar="TEXT", help="Add a dated note of what was wrong.")
@pass_invocation
def edit(
    invocation: Invocation, article_id: int, file: Path | None, correction: str | None
) -> None:
    """Edit an article in $EDITOR, or from a file. It then needs approving again."""
    services = open_home(invocation)
    if not file:  # A file was written without sight of any edit there, so that must not be adopted.
        pull_remote_changes_unless_releasing(invocation, services, article_id)
    article = actions.get_editable_article(services, article_id)
    current = services.store.articles.revision(article.id, article.revision).content
    if correction is not None:
        validate_note(services, article, correction)  # before any typing that would be lost
    text = read_text(file) if file else format_article_file(current)
    if not file and (correction is None or has_text_editor()):
        text = edit_in_text_editor(text)
    with keep_unsaved_text(services, str(article.id), None if file else text):
        content = parse_article_file(text, str(file or msg("The edited text")), current)
        if correction is not None:
            content = append_note(services, article, content, correction)
        edited = actions.edit(
            services,
            article,
            content,
            get_editor_name(),
            file.parent.resolve() if file else Path.cwd(),
        )
    if ignored := list_ignored_keys(text):
        invocation.tell(
            msg(
                "Warning: ignored in the front matter: {keys}. "
                "It sets title, digest, tags, category, slug, cover, short_title and short_digest.",
                keys=join(", ", ignored),
            )
        )
    if not edited.changed:
        invocation.tell(msg("Nothing changed."))
    for problem in edited.image_problems:
        invocation.tell(msg("Warning: {problem}", problem=problem))
    if edited.check_run:
        wait_for_work(invocation, services, [edited.check_run.id])
    deliver_and_print(invocation, services, [article.id], with_flags=True)


@drafts.command()
@id_argument
@click.argument("key")
@pass_invocation
def undo(invocation: Invocation, article_id: int, key: str) -> None:
    """Put back a sentence that mending changed, with its flag. `drafts show` gives the key."""
    services = open_home(invocation)
    pull_remote_changes_unless_releasing(invocation, services, article_id)
    edited = undo_mending(services, article_id, key, get_editor_name())
    if edited.check_run:
        wait_for_work(invocation, services, [edited.check_run.id])
    deliver_and_print(invocation, services, [article_id], with_flags=True)


@drafts.command()
@id_argument
@click.argument("request")
@pass_invocation
def revise(invocation: Invocation, article_id: int, request: str) -> None:
    """Have the writer rework an article: give your own view, or ask for changes in words."""
    services = open_home(invocation)
    pull_remote_changes(invocation, services, article_id)
    started = actions.revise(services, article_id, request, get_editor_name())
    wait_for_follow_up_run(invocation, services, article_id, started)


@drafts.command()
@id_argument
@pass_invocation
def check(invocation: Invocation, article_id: int) -> None:
    """Check an article again, as when the model could not be reached."""
    services = open_home(invocation)
    started = actions.check_again(services, article_id, get_editor_name())
    wait_for_follow_up_run(invocation, services, article_id, started)


@drafts.command()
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
    actions.approve(
        services, article_id, get_editor_name(), seen, accept_flags=accept_flags, at=moment
    )
    deliver_and_print(invocation, services, [article_id])


@drafts.command()
@id_argument
@click.option("--reason", default="", help="The next run's prompts are told this.")
@pass_invocation
def reject(invocation: Invocation, article_id: int, reason: str) -> None:
    """Reject an article, and remove the drafts that nobody has touched."""
    services = open_home(invocation)
    pull_remote_changes_unless_releasing(invocation, services, article_id)
    actions.reject(services, article_id, get_editor_name(), reason)
    deliver_and_print(invocation, services, [article_id])


@drafts.command()
@id_argument
@pass_invocation
def reopen(invocation: Invocation, article_id: int) -> None:
    """Bring a rejected article back into review."""
    services = open_home(invocation)
    undoing.reopen(services, article_id, get_editor_name())
    deliver_and_print(invocation, services, [article_id])


@drafts.command()
@id_argument
@click.option("--reason", default="", help="Kept in the article's history.")
@pass_invocation
def withdraw(invocation: Invocation, article_id: int, reason: str) -> None:
    """Take a live or scheduled article down. Approving it again puts it back."""
    services = open_home(invocation)
    pull_remote_changes_unless_releasing(invocation, services, article_id)
    actions.withdraw(services, article_id, get_editor_name(), reason)
    deliver_and_print(invocation, services, [article_id])


@drafts.command()
@id_argument
@click.option("--live", is_flag=True, help="You have published or sent it yourself.")
@click.option("--url", help="Where it is live. Implies --live.")
@click.option("--gone", is_flag=True, help="It is not there, and is not to be.")
@click.option("--retry", is_flag=True, help="It is not there: send it again.")
@click.option("--theirs", is_flag=True, help="Both sides changed: take their text.")
@click.option("--ours", is_flag=True, help="Both sides changed: overwrite theirs.")
@destination_option
@pass_invocation
def resolve(
    invocation: Invocation, article_id: int, url: str | None, destination: str | None, **flags: bool
) -> None:
    """Settle a delivery that is held, or left for you to send."""
    services = open_home(invocation)
    answers = [each for each in Settlement if flags.get(each) or (url and each is Settlement.LIVE)]
    delivery = deliveries.find_unresolved_delivery(services, article_id, destination)
    if len(answers) != 1:
        hint = format_resolve_hint(services.store.articles.get(article_id), delivery)
        raise UsageError(
            msg(
                "Say how to settle it at {destination}: {hint}",
                destination=delivery.destination,
                hint=hint,
            )
        )
    deliver_and_print(
        invocation,
        services,
        deliveries.resolve(services, delivery, answers[0], get_editor_name(), url),
    )
