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
from publisher.desk.forms import Done, acts
from publisher.desk.site import editor, number_asked, services
from publisher.llm.contract import Usage

page = Blueprint("ask", __name__, url_prefix="/ask")

_EXCHANGES_SHOWN = 10


def _asker() -> Asker:
    """Return the logged-in editor as the assistant's asker."""
    return Asker("desk", editor())


@page.get("")
def show(exchange_id: int | None = None) -> str:
    ours = services()
    found = ours.store.conversations.latest(
        _asker().key, _EXCHANGES_SHOWN + 1, number_asked("before")
    )
    shown = found[:_EXCHANGES_SHOWN][::-1]
    return render_template(
        "ask/page.html",
        exchanges=shown,
        before=shown[0].id if len(found) > _EXCHANGES_SHOWN else None,
        reasoning=partial(read_reasoning, ours),
        no_usage=Usage(),
        describe_proposal=describe_proposal,
        now=ours.clock(),
        cut_short=CUT_SHORT,
        no_model=None if ours.home.model else NO_MODEL,
    )


@page.get("/<id:exchange_id>")
def whole(exchange_id: int) -> str:
    exchange = services().store.conversations.get(_asker().key, exchange_id)
    happenings = read_reasoning(services(), exchange)
    return render_template("ask/whole.html", exchange=exchange, happenings=happenings)


@page.post("")
@acts(show)
def question() -> Done:
    exchange = record_question(services(), _asker(), request.form.get("question", ""))
    run_in_background(
        partial(answer_question, services(), _asker(), exchange)
    )  # The page looks in on it.
    return Done(url_for("ask.show", _anchor=f"exchange-{exchange.id}"))


@page.post("/new")
@acts(show)
def anew() -> Done:
    services().store.conversations.start_anew(_asker().key)
    return Done(url_for("ask.show"))


@page.post("/<id:exchange_id>/decide")
@acts(show)
def decision(exchange_id: int) -> Done:
    exchange = services().store.conversations.get(_asker().key, exchange_id)
    decide_proposal(services(), exchange, editor(), yes=request.form.get("answer") == "yes")
    return Done(url_for("ask.show", _anchor=f"exchange-{exchange.id}"))
