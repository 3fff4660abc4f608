"""What a run asks before it goes on: which of its topics to write, or a yes or a no."""

from flask import Blueprint, render_template, request, url_for

from publisher.actions.run_journal import format_value
from publisher.actions.runs import (
    answer_questions,
    confirm_topics,
    extract_link,
    list_yes_no_questions,
    start_run_from_link,
)
from publisher.desk.forms import Done, acts
from publisher.desk.site import PAGE_SIZE, editor, services
from publisher.desk.words import _
from publisher.domain.errors import UsageError
from publisher.pipeline.confirmations import (
    find_topic_confirmation,
    parse_offered_topics,
    parse_topic_choices,
)

page = Blueprint("confirm", __name__, url_prefix="/runs/<id:run_id>/confirm")


@page.get("")
def show(run_id: int) -> str:
    store = services().store
    run = store.runs.get(run_id)
    waiting = store.confirmations.open(run.id)
    earlier = [] if waiting else store.confirmations.latest(run.id, PAGE_SIZE)
    asked, questions = find_topic_confirmation(waiting or earlier), list_yes_no_questions(waiting)
    topics = parse_offered_topics(asked) if asked else []
    return render_template(
        "confirm/page.html",
        run=run,
        asked=asked,
        is_open=bool(waiting),
        until=waiting[0].expires_at if waiting else None,
        questions=questions[:PAGE_SIZE],
        more=len(questions[PAGE_SIZE:]),
        closed=list_yes_no_questions(earlier[::-1]),
        readable=format_value,
        topics=[(each, list(map(store.items.document, each.documents))) for each in topics],
        chosen={each.number: each for each in parse_topic_choices(asked)} if asked else {},
    )


@page.post("")
@acts(show)
def choose(run_id: int) -> Done:
    ours, form = services(), request.form
    keep = form.getlist("keep", type=int)
    views = {
        int(number): text
        for name, text in form.items()
        if (number := name.removeprefix("view-")).isdecimal() and len(number) < 4 and text.strip()
    }
    pasted = form.get("link", "").strip()
    link = extract_link(ours, pasted) if pasted else None  # A bad one must not close the question.
    if not (keep or link):
        raise UsageError(_("Choose a topic, paste a link, or skip today."))
    confirm_topics(ours, run_id, editor(), keep, views)
    if link is None:
        return Done(url_for("runs.show", run_id=run_id), _("The writing has begun."))
    own = start_run_from_link(ours, ours.store.runs.get(run_id).workflow, link)
    message = _("Your link is being written in run %(number)d.") % {"number": own.id}
    return Done(url_for("runs.show", run_id=run_id if keep else own.id), message)


@page.post("/answer")
@acts(show)
def answer(run_id: int) -> Done:
    ours, yes = services(), {"yes": True, "no": False}.get(request.form.get("answer", ""))
    if yes is None:
        raise UsageError(_("The request was incomplete, so nothing was done."))
    answer_questions(ours, run_id, editor(), request.form.getlist("question", type=int), yes=yes)
    after = "confirm.show" if ours.store.confirmations.open(run_id) else "runs.show"
    return Done(url_for(after, run_id=run_id), _("You said yes.") if yes else _("You said no."))


@page.post("/skip")
@acts(show)
def skip(run_id: int) -> Done:
    confirm_topics(services(), run_id, editor(), [])
    return Done(url_for("today.show"), _("Skipped. These stories may be offered again."))
