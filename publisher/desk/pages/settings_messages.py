"""Settings of messages: where they go, a test message, and the address that their links use."""

from collections.abc import Sequence

from flask import Blueprint, g, render_template, request, url_for

from publisher.actions.doctor import diagnose_channel
from publisher.actions.notifications import list_channels
from publisher.actions.settings import messages
from publisher.actions.settings.general import make_links_form, make_weekly_form
from publisher.desk.access import needs
from publisher.desk.context import get_editor, get_services
from publisher.desk.forms import FormResult, form_action
from publisher.desk.seen import NO_STATE
from publisher.desk.settings_forms import announce, submit_form, view_form, watch_form
from publisher.domain.findings import Finding
from publisher.domain.roles import Role
from publisher.i18n import msg

blueprint = Blueprint("settings_messages", __name__, url_prefix="/settings/messages")


@blueprint.get("")
@needs(Role.ADMIN)
def show(findings: Sequence[Finding] = ()) -> str:
    """List the services that messages go to, and nothing of their addresses."""
    services, refused = get_services(), request.endpoint if "refusal" in g else None
    channels = [
        (each.key, messages.name_service(each), services.store.messages.last_error(each.key))
        for each in list_channels(services)
    ]
    links = make_links_form()
    return render_template(
        "settings/messages.html",
        channels=channels,
        found=findings,
        address=view_form(messages.make_address_form(), refused=refused == f"{blueprint.name}.add"),
        links=view_form(links, refused=refused == f"{blueprint.name}.save_links"),
        weekly=view_form(make_weekly_form(), refused=refused == f"{blueprint.name}.save_weekly"),
    )


@blueprint.post("")
@needs(Role.ADMIN)
@form_action(show, NO_STATE)
def add() -> FormResult:
    """Add an address."""
    submit_form(messages.make_address_form())
    return FormResult(url_for(".show"), msg("It was added. Test it now."))


@blueprint.post("/test")
@needs(Role.ADMIN)
def test() -> str:
    """Send a test message to one address."""
    channel = messages.find_channel(list_channels(get_services()), request.form["key"])
    return show(diagnose_channel(get_services(), channel.number)[:1])  # The page covers the links.


@blueprint.post("/remove")
@needs(Role.ADMIN)
@form_action(show, NO_STATE)
def remove() -> FormResult:
    """Remove an address."""
    saved, said = messages.remove_address(get_services(), request.form["key"], by=get_editor())
    return FormResult(url_for(".show"), said, undo=saved.undo)


@blueprint.post("/links")
@needs(Role.ADMIN)
@form_action(show, watch_form(lambda values: make_links_form()))
def save_links() -> FormResult:
    """Save the desk's public address."""
    return announce(submit_form(make_links_form()), url_for(".show"))


@blueprint.post("/weekly")
@needs(Role.ADMIN)
@form_action(show, watch_form(lambda values: make_weekly_form()))
def save_weekly() -> FormResult:
    """Switch the weekly message on or off."""
    return announce(submit_form(make_weekly_form()), url_for(".show"))
