"""`runs confirm`: answers what a waiting run asks."""

import re
from collections.abc import Sequence
from typing import NoReturn

import click

from publisher.actions.runs import answer_questions, confirm_topics, list_yes_no_questions
from publisher.app import Services
from publisher.cli import views
from publisher.cli.invocation import ID, Invocation, pass_invocation
from publisher.cli.question_views import print_questions
from publisher.cli.run import print_next_step, raise_for_runs, wait_for_run
from publisher.cli.wiring import editor_name, open_home
from publisher.domain.errors import Refused, UsageError
from publisher.domain.runs import Run
from publisher.pipeline.confirm import find_topic_confirmation


@click.command()
@click.argument("run_id", metavar="ID", type=ID)
@click.option("--only", metavar="N,N", help="Answer only these questions, or keep these topics.")
@click.option(
    "--view",
    "given",
    type=(int, str),
    multiple=True,
    metavar="N TEXT",
    help="Your view on topic N. It becomes the article's argument.",
)
@click.option("--skip", is_flag=True, help="Say no; of topics, write none.")
@pass_invocation
def confirm(
    invocation: Invocation,
    run_id: int,
    only: str | None,
    given: tuple[tuple[int, str], ...],
    skip: bool,
) -> None:
    """Say yes to what a run asks: its topics, a step, a result or a tool's call."""
    if only is not None and not re.fullmatch(r"\s*(?:\d{1,6}\b[\s,，、]*)+", only):
        raise UsageError("--only takes the numbers of questions or topics, as in --only 1,3.")
    numbers = [int(number) for number in re.findall(r"\d+", only or "")]
    services, editor = open_home(invocation), editor_name()
    run = services.store.runs.get(run_id)
    waiting = services.store.confirmations.open(run.id)
    offer = find_topic_confirmation(waiting)
    if waiting and not offer:
        if given:
            raise UsageError(f"--view is for topics, and run {run.id} asks for a yes or a no.")
        _answer_yes_no(invocation, services, run, numbers, yes=not skip)
    else:
        if skip and (only or given):
            raise UsageError("--skip writes nothing, so it goes with neither --only nor --view.")
        # A run's only question cannot be mistaken for another, and its message lists the topics.
        if offer and editor not in offer.printed_for and (offer.number > 1 or waiting[1:]):
            _show_questions_and_refuse(invocation, services, run)
        joined = {n: "\n".join(text for other, text in given if other == n) for n, _ in given}
        confirm_topics(services, run.id, editor, numbers if only or skip else None, joined)
    ended = wait_for_run(invocation, services, services.store.runs.get(run.id))
    print_next_step(invocation, services, ended)
    raise_for_runs([ended])


def _answer_yes_no(
    invocation: Invocation, services: Services, run: Run, numbers: Sequence[int], *, yes: bool
) -> None:
    """Answer the run's yes-or-no questions with these numbers, or with none given, all of them.

    Only questions that this editor has been shown are answered.
    """
    editor = editor_name()
    waiting = {
        each.record.number: each
        for each in list_yes_no_questions(services.store.confirmations.open(run.id))
    }
    if unknown := [number for number in numbers if number not in waiting]:
        raise UsageError(
            f"Run {run.id} has no open question {unknown[0]}. "
            f"`publisher runs show {run.id}` lists those that it has."
        )
    meant = [waiting[number] for number in dict.fromkeys(numbers or waiting)]
    seen = [each for each in meant if editor in each.record.printed_for]
    if not seen or (numbers and len(seen) < len(meant)):
        _show_questions_and_refuse(invocation, services, run)
    answer_questions(services, run.id, editor, [each.record.id for each in seen], yes=yes)
    for each in seen:
        invocation.tell(f"{each.record.number}. {each.heading} {'Yes' if yes else 'No'}.")


def _show_questions_and_refuse(invocation: Invocation, services: Services, run: Run) -> NoReturn:
    """Print the run's questions, then raise Refused because the editor had not yet seen them."""
    invocation.result = views.run_json(services, run) | print_questions(invocation, services, run)
    raise Refused(
        "Nothing was answered, as you had not been shown this yet. "
        "Read it, then give the command again.",
        kind="not_shown",
    )
