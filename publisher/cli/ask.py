"""`ask`: one question to the assistant, or a conversation."""

import io
import signal
import sys
from collections.abc import Iterator
from functools import partial

import click

from publisher.app import Services, open_services
from publisher.assistant.answering import (
    Asker,
    answer_question,
    read_reasoning,
    record_question,
    require_model,
)
from publisher.assistant.proposals import decide_proposal, describe_proposal
from publisher.cli.article_views import article_to_json, format_article, raise_for_deliveries
from publisher.cli.home import get_editor_name, open_home, read_home
from publisher.cli.invocation import ID, Invocation, confirm, pass_invocation
from publisher.cli.run_views import print_next_step, raise_for_runs
from publisher.cli.task_views import event_to_json, print_events
from publisher.cli.waiting import send_news_afterwards, wait_for_run, wait_for_work
from publisher.domain.errors import PublisherError, UsageError
from publisher.domain.exchanges import Exchange, RejectProposal
from publisher.i18n import msg


@click.command()
@click.argument("words", metavar="[QUESTION]", nargs=-1)
@click.option("--new", is_flag=True, help="Start a new conversation. Default: carry on your last.")
@click.option("--reasoning", is_flag=True, help="Also print each model turn and tool call.")
@click.option("--confirm", "confirmed", type=ID, help="Do what that answer proposed.")
@pass_invocation
def ask(
    invocation: Invocation,
    words: tuple[str, ...],
    new: bool,
    reasoning: bool,
    confirmed: int | None,
) -> None:
    """Ask about your articles, readers and runs. With no question, each line of input is one."""
    asker = Asker("command", get_editor_name())
    if confirmed:
        if words or new:
            raise UsageError(msg("--confirm goes with neither a question nor --new."))
        services = open_home(invocation)
        exchange = services.store.conversations.get(asker.key, confirmed)
        _confirm_proposal(invocation, services, asker, exchange)
        return
    require_model(open_services(read_home(invocation), create=False))
    services = open_home(invocation, create=True)
    if words:
        exchange = record_question(services, asker, " ".join(words), new_conversation=new)
        _answer_and_print(invocation, services, asker, exchange, reasoning)
        return
    if new:
        services.store.conversations.start_new(asker.key)
    _converse(invocation, services, asker, reasoning)


def _converse(invocation: Invocation, services: Services, asker: Asker, reasoning: bool) -> None:
    """Answer each line of input as a question. At a terminal, an error does not end the talk."""
    answers = []
    try:
        for line in filter(str.strip, _read_questions(invocation)):
            invocation.result = {}
            try:
                _answer_and_print(
                    invocation, services, asker, record_question(services, asker, line), reasoning
                )
            except PublisherError as error:
                if not _is_interactive(invocation):
                    raise
                invocation.tell(msg("Error: {message}", message=error))
            answers.append(invocation.result)
    finally:
        invocation.result = {"answers": answers}


def _read_questions(invocation: Invocation) -> Iterator[str]:
    """Yield lines of input, from a prompt at a terminal or else from standard input."""
    if not _is_interactive(invocation):
        yield from io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", errors="replace")
        return
    invocation.tell(msg("Ask about your articles, readers and runs. Ctrl-D leaves."))
    try:
        while True:
            yield click.prompt("\n>", prompt_suffix=" ")
    except click.Abort:
        invocation.tell("")


def _is_interactive(invocation: Invocation) -> bool:
    """Tell whether a person is at the terminal, and so can be prompted."""
    return sys.stdin.isatty() and sys.stdout.isatty() and not invocation.as_json


def _answer_and_print(
    invocation: Invocation, services: Services, asker: Asker, question: Exchange, reasoning: bool
) -> None:
    """Have the assistant answer a stored question, print that, and offer any action it proposes."""
    exchange = answer_question(services, asker, question)
    events, proposal = read_reasoning(services, exchange), exchange.proposal
    usage = events.usage
    invocation.result = {
        "id": str(exchange.id),
        "question": exchange.question,
        "answer": exchange.answer,
        "proposal": proposal and {"action": proposal.action, "text": describe_proposal(proposal)},
        "tokens": usage.tokens,
        "cost": usage.cost,
        "events": list(map(event_to_json, events)),
    }
    if reasoning:
        print_events(invocation, [each for each in events if each.kind != "prompt"], full=True)
    if exchange.fault:
        error = UsageError if exchange.fault.kind == "settings" else PublisherError
        raise error(exchange.fault.message, kind=exchange.fault.kind)
    invocation.say(exchange.answer or "")
    if proposal is None:
        return
    invocation.say("", msg("Proposed: {action}", action=describe_proposal(proposal)))
    if not _is_interactive(invocation):
        invocation.say(
            msg("Nothing is done yet. `publisher ask --confirm {id}` does it.", id=exchange.id)
        )
    elif confirm(msg("Do it?"), err=False):
        _confirm_proposal(invocation, services, asker, exchange)
    else:
        decide_proposal(services, exchange, asker.name, yes=False)


def _confirm_proposal(
    invocation: Invocation, services: Services, asker: Asker, exchange: Exchange
) -> None:
    """Accept the exchange's proposal, wait for the run or rejection, and print the result."""
    store, proposal = services.store, exchange.proposal
    run_id = decide_proposal(services, exchange, asker.name, yes=True)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        if run_id:
            with send_news_afterwards(invocation, services):
                ended = wait_for_run(invocation, services, store.runs.get(run_id))
            print_next_step(invocation, services, ended)
            raise_for_runs([ended])
        elif isinstance(proposal, RejectProposal):
            deliveries = partial(store.deliveries.of_article, proposal.article)
            wait_for_work(invocation, services, deliveries=deliveries)
            article = store.articles.get(proposal.article)
            invocation.result = article_to_json(services, article)
            invocation.say(format_article(services, article))
            raise_for_deliveries(deliveries())
    finally:
        for number, handler in handlers.items():  # Waiting replaced them; more questions may come.
            signal.signal(number, handler)
