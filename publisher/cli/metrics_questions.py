"""`metrics matches`, `accept` and `decline`: the questions that read counts raise."""

from collections.abc import Iterator, Sequence

import click

from publisher.actions.derived_readings import refresh_readings
from publisher.actions.read_questions import (
    Question,
    accept_question,
    decline_question,
    list_questions,
)
from publisher.actions.readership_text import describe_question
from publisher.app import Services
from publisher.cli.formats import format_iso_day
from publisher.cli.home import get_editor_name, open_home
from publisher.cli.invocation import ID, Invocation, all_workflows_option, pass_invocation
from publisher.cli.metrics_output import (
    format_id,
    format_post,
    reading_to_json,
    report_decision,
)
from publisher.cli.sent_drafts import follow_drafts
from publisher.domain.readings import QuestionKind
from publisher.domain.text import join_with_or
from publisher.i18n import msg

_MAX_POSTS = 5
_question_argument = click.argument("question_id", metavar="MATCH", type=ID)
_only_option = click.option(
    "--only", is_flag=True, help="Of a table's lower figures, answer for this post alone."
)


@click.command()
@all_workflows_option
@pass_invocation
def matches(invocation: Invocation, workflow: str | None) -> None:
    """List the questions about reads: matches, doubles, destinations and lower figures."""
    services = open_home(invocation)
    refresh_readings(services)
    found = list_questions(services, workflow and services.home.resolve_workflow_name(workflow))
    invocation.result = questions_to_json(services, found)
    for question in found:
        asked = msg("Question {id}: {text}", id=question.id, text=describe_question(question))
        invocation.say(asked, *("  " + each for each in _explain(services, question)))
    if found:
        invocation.tell(
            msg("Answer yes with `publisher metrics accept NUMBER`, or no with `metrics decline`.")
        )
    else:
        invocation.say(msg("No question is waiting."))


def _explain(services: Services, question: Question) -> Iterator[str]:
    """Yield lines that give the posts in question, and the answers that are offered."""
    shown = question.readings[:_MAX_POSTS]
    for reading in (*shown, *question.twins):
        line = format_post(reading)
        if question.kind == QuestionKind.LOWER:
            line = msg("{post}; the table gives {reads:,}", post=line, reads=reading.lower)
        yield line
    if more := question.count - len(shown):
        yield msg("and {count} more", count=more)
    for article in question.articles:
        yield msg(
            "may be article {article}: {title} (written {day})",
            article=article.id,
            title=article.title,
            day=article.created_at.astimezone(services.zone).date(),
        )
    if question.choices:
        yield msg("Accept it with --destination {names}.", names=join_with_or(question.choices))


def questions_to_json(services: Services, found: Sequence[Question]) -> dict[str, object]:
    """Return JSON with `matches`, which ask about articles, and `questions`, which are all."""
    return {
        "matches": [
            {
                "id": str(each.id),
                "workflow": each.workflow,
                "destination": each.reading.destination or None,
                "title": each.reading.title,
                "url": each.reading.url,
                "published": format_iso_day(services, each.reading.published),
                "reads": each.reading.reads,
                "articles": [{"id": str(one.id), "title": one.title} for one in each.articles],
            }
            for each in found
            if each.kind == QuestionKind.MATCH
        ],
        "questions": [
            {
                "id": str(each.id),
                "kind": each.kind,
                "workflow": each.workflow,
                "text": describe_question(each),
                "import": format_id(each.entry.id if each.entry else None),
                "count": each.count,
                "posts": [
                    reading_to_json(services, post) | {"lower": post.lower}
                    for post in each.readings
                ],
                "choices": [
                    *(str(one.id) for one in each.articles),
                    *(str(one.id) for one in each.twins),
                    *each.choices,
                ],
            }
            for each in found
        ],
    }


@click.command()
@_question_argument
@click.option("--article", type=ID, help="Which article it is, if several were offered.")
@click.option("--post", type=ID, help="Which post it repeats, if several were offered.")
@click.option("--destination", metavar="NAME", help="Whose readers these are, if not clear.")
@_only_option
@pass_invocation
def accept(
    invocation: Invocation,
    question_id: int,
    article: int | None,
    post: int | None,
    destination: str | None,
    only: bool,
) -> None:
    """Answer yes: it is that article, post or destination, or the lower figures are right."""
    services = open_home(invocation)
    with follow_drafts(invocation, services):
        decided = accept_question(
            services,
            question_id,
            get_editor_name(),
            article_id=article,
            twin_id=post,
            destination=destination,
            only_this=only,
        )
    report_decision(invocation, services, decided)


@click.command()
@_question_argument
@_only_option
@pass_invocation
def decline(invocation: Invocation, question_id: int, only: bool) -> None:
    """Answer no: it is none of those offered, or the higher figures are right."""
    services = open_home(invocation)
    with follow_drafts(invocation, services):
        decided = decline_question(services, question_id, get_editor_name(), only_this=only)
    report_decision(invocation, services, decided)
