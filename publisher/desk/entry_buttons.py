"""The button that settles each entry of Today. Each leads to a route that another page has too."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from flask import url_for

from publisher.actions.attention.entries import Action, TodayEntry
from publisher.desk.access import may_use
from publisher.desk.context import get_services
from publisher.desk.localization import _


@dataclass(frozen=True)
class Button:
    """A link, or a form if it has `fields`."""

    label: str
    endpoint: str
    arguments: Mapping[str, object] = field(default_factory=dict)
    fields: Mapping[str, object] | None = None

    @property
    def url(self) -> str:
        return url_for(self.endpoint, **self.arguments)  # type: ignore[arg-type]


def choose_button(entry: TodayEntry) -> Button | None:
    """Return the entry's button, or None if the desk has none that this login may use."""
    article = {"article_id": entry.article.id} if entry.article else {}
    run, workflow = {"run_id": entry.run_id}, {"workflow": entry.workflow}
    places = {**article, "_anchor": "destinations"}
    revision = {"revision": entry.article.revision} if entry.article else {}
    button = {
        Action.REVIEW: Button(_("Read the draft"), "article.show", article),
        Action.SEE_CHANGE: Button(
            _("See the change"), "article.show", {**article, "_anchor": f"alert-{entry.alert_id}"}
        ),
        Action.SETTLE: Button(_("Settle it"), "article.show", places),
        Action.SEND: Button(_("See the steps"), "article.show", places),
        Action.PASTE: Button(
            _("Copy and send"), "pasting.show", {**article, "destination": entry.destination}
        ),
        Action.OPEN_EXPORT: Button(
            _("Open its export"), "exports.show", {**article, "destination": entry.destination}
        ),
        Action.PUBLISH_NOW: Button(_("Let it go out now"), "article.approve", article, revision),
        Action.TRY_AGAIN: Button(_("Try again now"), "today.retry_all", fields={}),
        Action.FOLLOW_EDITION: Button(_("Bring the change over"), "editions.follow", article, {}),
        Action.WITHDRAW: Button(_("Withdraw this one too"), "article.withdraw", article, {}),
        Action.REJECT: Button(_("Reject this one too"), "article.reject", article, {}),
        Action.ANSWER: Button(_("Choose"), "runs.confirmation", run),
        Action.RETRY_RUN: Button(
            _("Try again now") if entry.next_try else _("Retry"), "runs.retry", run, {}
        ),
        Action.OPEN_CARDS: Button(_("Open the cards"), "cards.show", article),
        Action.BACK_UP: Button(_("Back up now"), "today.back_up", fields={}),
        Action.FIX_SOURCES: Button(_("Open Sources"), "sources.show", workflow),
        Action.SYNC: Button(_("Try again now"), "readership.sync", fields=workflow),
        Action.IMPORT_AGAIN: Button(_("Open the archive"), "archive.show"),
        Action.MATCH_READS: Button(_("Answer them"), "read_questions.show", workflow),
        Action.RAISE_CAP: Button(_("Raise the cap"), "settings.show_part", {"part": "cap"}),
        Action.FIX_SETTINGS: Button(_("Open Settings"), "settings.show"),
    }.get(entry.action)
    resumes = entry.action in (Action.RETRY_RUN, Action.ANSWER)
    if resumes and entry.run_id and not get_services().store.rights.may_resume(entry.run_id):
        return None
    return button if button and may_use(button.endpoint) else None
