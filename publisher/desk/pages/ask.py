"""Each editor's own conversation with the assistant."""

from functools import partial

from flask import Blueprint, render_template, request, url_for

from publisher.agent.tools import run_in_background
from publisher.assistant.answering import (
    CUT_SHORT,
    NO_MODEL,
    Asker,
    answer_question,
    read_reasoning,
    record_question,
)
from publisher.assistant.proposals import decide_proposal, describe_proposal
from publisher.desk.access import needs
from publisher.desk.context import get_editor, get_services, read_number
from publisher.desk.forms import FormResult, form_action
from publisher.desk.seen import NO_STATE
from publisher.domain.roles import Role
from publisher.i18n import msg

blueprint = Blueprint("ask", __name__, url_prefix="/ask")

_EXCHANGES_SHOWN = 10


def _get_asker() -> Asker:
    """Return the logged-in editor as the assistant's asker."""
    return Asker("desk", get_editor())


@blueprint.get("")
@needs(Role.WRITER)
def show(exchange_id: int | None = None) -> str:
    """Show the latest questions and answers of the editor's conversation with the assistant."""
    services = get_services()
    found = services.store.conversations.latest(
        _get_asker().key, _EXCHANGES_SHOWN + 1, read_number("before")
    )
    shown = found[:_EXCHANGES_SHOWN][::-1]
    return render_template(
        "ask/page.html",
        exchanges=shown,
        before=shown[0].id if len(found) > _EXCHANGES_SHOWN else None,
        reasoning=partial(read_reasoning, services),
        describe_proposal=describe_proposal,
        now=services.clock(),
        cut_short=CUT_SHORT,
        no_model=None if services.home.model else NO_MODEL,
    )


@blueprint.get("/<id:exchange_id>")
@needs(Role.WRITER)
def show_reasoning(exchange_id: int) -> str:
    """Show the prompts, model turns and tool calls behind one answer, uncut."""
    exchange = get_services().store.conversations.get(_get_asker().key, exchange_id)
    events = read_reasoning(get_services(), exchange)
    return render_template("ask/whole.html", exchange=exchange, events=events)


@blueprint.post("")
@needs(Role.WRITER)
@form_action(show, NO_STATE)
def ask_question() -> FormResult:
    """Record the editor's question, and have the assistant answer it in the background."""
    exchange = record_question(get_services(), _get_asker(), request.form.get("question", ""))
    run_in_background(
        partial(answer_question, get_services(), _get_asker(), exchange)
    )  # The page looks in on it.
    return FormResult(url_for("ask.show", _anchor=f"exchange-{exchange.id}"))


@blueprint.post("/new")
@needs(Role.WRITER)
@form_action(show, NO_STATE)
def start_conversation() -> FormResult:
    """Start a new conversation, in which the assistant sees none of the earlier ones."""
    asker = _get_asker().key
    get_services().store.conversations.start_new(asker)
    return FormResult(
        url_for("ask.show"),
        msg("The earlier conversation is put away."),
        undo=lambda: get_services().store.conversations.take_back_new(asker),
    )


@blueprint.post("/<id:exchange_id>/decide")
@needs(Role.WRITER)
@form_action(show, NO_STATE)
def answer_proposal(exchange_id: int) -> FormResult:
    """Carry out or decline the action that the assistant proposed in an answer."""
    exchange = get_services().store.conversations.get(_get_asker().key, exchange_id)
    decide_proposal(get_services(), exchange, get_editor(), yes=request.form.get("answer") == "yes")
    return FormResult(url_for("ask.show", _anchor=f"exchange-{exchange.id}"))
