"""`metrics set`, `posts` and `correct`: one post's count, where it came from, and mending it."""

import click

from publisher.actions.derived_readings import refresh_readings
from publisher.actions.readership_text import describe_entry
from publisher.actions.readings import (
    PostHistory,
    describe_post,
    match_post,
    remove_count,
    strike_figure,
    unmatch_post,
)
from publisher.actions.typed_reads import correct_count, set_reads
from publisher.app import Services
from publisher.cli.formats import format_iso_day
from publisher.cli.home import get_editor_name, open_home
from publisher.cli.invocation import ID, Invocation, id_argument, pass_invocation, workflow_option
from publisher.cli.metrics_output import (
    entry_to_json,
    format_post,
    format_reads,
    limit_option,
    print_undo_hint,
    reading_to_json,
    report_decision,
)
from publisher.cli.sent_drafts import follow_drafts
from publisher.domain.errors import UsageError
from publisher.i18n import msg

_MAX_FIGURES = 5


@click.command("set")
@id_argument
@click.argument("reads")
@click.option("--destination", metavar="NAME", help="Where it was read, if it went to several.")
@pass_invocation
def set_(invocation: Invocation, article_id: int, reads: str, destination: str | None) -> None:
    """Type in one article's reads so far, such as 1234 or 1.2万."""
    services = open_home(invocation)
    with follow_drafts(invocation, services):
        typed = set_reads(services, article_id, reads, destination, get_editor_name())
    reading = typed.reading
    invocation.result = reading_to_json(services, reading)
    invocation.say(
        msg(
            "Article {article} has {reads}: {title}",
            article=article_id,
            reads=format_reads(reading),
            title=reading.title,
        )
    )
    print_undo_hint(invocation, typed.entry_id)


@click.command()
@click.argument("words", nargs=-1)
@limit_option
@workflow_option
@pass_invocation
def posts(invocation: Invocation, words: tuple[str, ...], limit: int, workflow: str | None) -> None:
    """Find posts by words of their titles, and show where their figures came from."""
    services = open_home(invocation)
    name = services.home.resolve_workflow_name(workflow)
    refresh_readings(services)
    found = services.store.post_search.find(name, " ".join(words), slice(0, limit + 1))
    histories = [describe_post(services, each.id) for each in found[:limit]]
    invocation.result = {
        "posts": [_post_to_json(services, each) for each in histories],
        "more": len(found) > limit,
    }
    for history in histories:
        invocation.say(format_post(history.reading), *("  " + each for each in _explain(history)))
    if not found:
        invocation.say(msg("No post matches."))
    elif len(found) > limit:
        invocation.say(msg("There are more. Add a word, or raise --limit."))


def _explain(history: PostHistory) -> list[str]:
    """Return lines that give a post's article, its latest figures, and the decisions about it."""
    reading = history.reading
    lines: list[str] = []
    if reading.article_id:
        lines.append(msg("It is article {article}.", article=reading.article_id))
    if reading.ignored:
        lines.append(msg("Never to be counted"))
    elif reading.contested:
        lines.append(msg("It is not counted until a question is answered."))
    for each in history.figures[:_MAX_FIGURES]:
        line = msg(
            "{reads:,} up to {day}, from import {id} ({what})",
            reads=each.reads,
            day=each.day,
            id=each.entry.id,
            what=describe_entry(each.entry),
        )
        lines.append(msg("{figure}: marked wrong", figure=line) if each.overruled else line)
    if more := len(history.figures[_MAX_FIGURES:]):
        lines.append(msg("and {count:,} more; --json lists them all.", count=more))
    return lines + [
        msg("Decision {id}: {what}", id=d.id, what=describe_entry(d)) for d in history.decisions
    ]


def _post_to_json(services: Services, history: PostHistory) -> dict[str, object]:
    """Return a post as JSON, with each of its figures and the decisions about it."""
    reading = history.reading
    return reading_to_json(services, reading) | {
        "counted": reading.counted_reads is not None,
        "question": reading.question,
        "figures": [
            {
                "reads": each.reads,
                "day": format_iso_day(services, each.day),
                "wrong": each.overruled,
                "import": entry_to_json(services, each.entry),
            }
            for each in history.figures
        ],
        "decisions": [entry_to_json(services, each) for each in history.decisions],
    }


@click.command()
@click.argument("post_id", metavar="POST", type=ID)
@click.option("--reads", metavar="COUNT", help="The right count.")
@click.option("--wrong", metavar="COUNT", type=click.IntRange(0), help="This one figure is wrong.")
@click.option("--remove", is_flag=True, help="Its figures so far are wrong. New ones will count.")
@click.option("--ignore", is_flag=True, help="Never count this post.")
@click.option("--article", type=ID, help="It is this article.")
@click.option("--unmatch", is_flag=True, help="It is not the article that it was matched to.")
@pass_invocation
def correct(
    invocation: Invocation,
    post_id: int,
    reads: str | None,
    wrong: int | None,
    remove: bool,
    ignore: bool,
    article: int | None,
    unmatch: bool,
) -> None:
    """Correct or remove the count or the match of a post that `metrics posts` lists."""
    if sum(each is not None for each in (reads, wrong, article)) + remove + ignore + unmatch != 1:
        raise UsageError(
            msg("Give one of --reads, --wrong, --remove, --ignore, --article and --unmatch.")
        )
    services, editor = open_home(invocation), get_editor_name()
    with follow_drafts(invocation, services):
        if reads is not None:
            decided = correct_count(services, post_id, reads, editor)
        elif wrong is not None:
            decided = strike_figure(services, post_id, wrong, editor)
        elif article:
            decided = match_post(services, post_id, article, editor)
        elif unmatch:
            decided = unmatch_post(services, post_id, editor)
        else:
            decided = remove_count(services, post_id, editor, for_good=ignore)
    report_decision(invocation, services, decided)
