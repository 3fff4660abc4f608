"""The weekly summary, for those who get no messages."""

from flask import Blueprint, request

from publisher.actions.weekly.summary import summarize_week
from publisher.actions.weekly.wording import describe_period, describe_week
from publisher.desk.access import needs
from publisher.desk.context import get_services, get_workflow
from publisher.desk.pages import readership
from publisher.domain.roles import Role

blueprint = Blueprint("week", __name__, url_prefix="/readership/week")


@blueprint.get("")
@needs(Role.WRITER)
def show() -> str:
    """Show the text of the weekly message: of the last whole week, or of this one so far."""
    current = request.args.get("current") == "1"
    week = summarize_week(get_services(), get_workflow().name, current=current)
    return readership.render(
        "week",
        current=current,
        period=describe_period(week),
        sections=[] if week.is_empty else describe_week(week),
    )
