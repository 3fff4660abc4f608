"""Sources: how reading each one goes, and following more or fewer."""

import re
from collections import Counter
from dataclasses import dataclass
from hashlib import sha256
from io import BytesIO

from flask import Blueprint, Response, render_template, request, send_file, url_for

from publisher.actions import sources as actions
from publisher.config.sources import HOT_LISTS, SourceSettings
from publisher.desk.forms import Done, acts
from publisher.desk.site import chosen_workflow, number_asked, services, site
from publisher.desk.slices import slice_of, span_asked, words_asked
from publisher.desk.uploads import uploaded_file
from publisher.desk.words import _, ngettext
from publisher.domain.errors import NotFound
from publisher.domain.secrets import redact
from publisher.net.http import host_of
from publisher.sources.opml import decode_opml

page = Blueprint("sources", __name__, url_prefix="/sources")

_STATES = ("broken", "new", "ok", "paused")  # in the order of the list
# A token can go by any name, so no login or query is shown at all.
_LOGIN = re.compile(r"(?<=://)[^/\s]*@")
_QUERY = re.compile(r"(://[^\s?#]*)[?#]\S*")
_UNUSABLE_NAMED = 3


@dataclass(frozen=True)
class Row:
    followed: actions.Followed

    @property
    def id(self) -> str:
        return sha256(self.followed.health.source.encode()).hexdigest()[:16]

    @property
    def state(self) -> str:
        status = self.followed.health.status
        return "broken" if status == "resting" else status

    @property
    def address(self) -> str:
        return _discreet(actions.address_of(self.followed.source))

    @property
    def name(self) -> str:
        source = self.followed.source
        hot_list = source.type in HOT_LISTS and _hot_lists().get(source.type)
        name = source.name or hot_list or self.followed.health.name
        return _discreet(name) if name else host_of(self.address) or self.address

    @property
    def problem(self) -> str | None:
        fault = self.followed.health.fault
        return _discreet(fault.message) if fault else None

    def holds(self, words: list[str]) -> bool:
        text = f"{self.name} {self.address}".casefold() if words else ""
        return all(word in text for word in words)


def _discreet(text: str) -> str:
    return _QUERY.sub(r"\1?…", _LOGIN.sub("", redact(text)))


def _hot_lists() -> dict[str, str]:
    return {
        "weibo": _("Weibo hot searches"),
        "zhihu": _("Zhihu hot list"),
        "baidu": _("Baidu hot searches"),
        "toutiao": _("Toutiao hot list"),
        "juejin": _("Juejin hot list"),
        "v2ex": "V2EX",
        "36kr": _("36Kr hot list"),
        "hackernews": "Hacker News",
        "github": "GitHub Trending",
    }


def _rows() -> list[Row]:
    return list(map(Row, actions.list_sources(services(), chosen_workflow())))


def _asked() -> dict[str, str | None]:
    state = request.args.get("state")
    return {
        "workflow": chosen_workflow().name,
        "q": words_asked() or None,
        "state": state if state in _STATES else None,
    }


@page.get("")
def show() -> str:
    rows, asked, words = _rows(), _asked(), words_asked().casefold().split()
    found = [row for row in rows if asked["state"] in (None, row.state) and row.holds(words)]
    found.sort(key=lambda row: _STATES.index(row.state))
    counts, names = Counter(row.state for row in rows), _hot_lists()
    followed = {row.followed.source.type for row in rows}
    return render_template(
        "sources.html",
        workflows=site().workflows(),
        asked=asked,
        found=slice_of(found[span_asked()]),
        total=len(rows),
        counts={state: counts[state] for state in _STATES if counts[state]},
        hot_lists={name: names.get(name, name) for name in HOT_LISTS if name not in followed},
    )


def _list() -> str:
    return url_for("sources.show", workflow=chosen_workflow().name)


@page.post("/add")
@acts(show)
def add() -> Done:
    ours, workflow, form = services(), chosen_workflow().name, request.form
    typed = form.get("address") or form.get("hot_list", "")
    added = actions.add_from_the_web(ours.home, workflow, typed, form.get("name", ""))
    if not (added.is_new and added.listing):
        return Done(_list(), warnings=(_("That source is on the list already."),))
    actions.set_paused(ours, workflow, added.source, False)  # It may have been here before.
    count, name = len(added.listing.items), added.source.name or added.listing.name
    told = ngettext(
        "Added %(name)s. It lists %(num)d item.", "Added %(name)s. It lists %(num)d items.", count
    )
    return Done(_list(), told % {"name": _discreet(name)[:100], "num": count})


@page.post("/pause")
@acts(show)
def pause() -> Done:
    actions.set_paused(services(), chosen_workflow().name, _chosen(), True)
    return _back(_("Paused. It is not read, and its items are not offered."))


@page.post("/resume")
@acts(show)
def resume() -> Done:
    actions.set_paused(services(), chosen_workflow().name, _chosen(), False)
    return _back(_("Resumed. The next run reads it."))


@page.post("/remove")
@acts(show)
def remove() -> Done:
    actions.stop_following(services(), chosen_workflow().name, _chosen())
    return _back(_("Removed. The articles written from it are kept."))


def _chosen() -> SourceSettings:
    row = next((row for row in _rows() if row.id == request.form.get("source")), None)
    if row is None:
        raise NotFound(_("That source is no longer on the list."))
    return row.followed.source


def _back(message: str) -> Done:
    here = _asked() | {"start": number_asked("start")}
    return Done(url_for("sources.show", **here), message)  # type: ignore[arg-type]


@page.post("/import")
@acts(show)
def upload() -> Done:
    saved, file = uploaded_file()
    text = decode_opml(saved, file)
    done = actions.import_opml(services().home, chosen_workflow().name, text, file)
    told = _("Feeds added: %(added)d. Duplicates: %(duplicates)d. Unusable: %(unusable)d.")
    counts = vars(done) | {"unusable": len(done.unusable)}
    return Done(_list(), told % counts, tuple(map(_discreet, done.unusable[:_UNUSABLE_NAMED])))


@page.get("/feeds.opml")
def download() -> Response:
    name = chosen_workflow().name
    opml = actions.export_opml(services(), name).opml
    sent = send_file(BytesIO(opml.encode()), "text/x-opml", True, f"{name}.opml")
    sent.headers["Cache-Control"] = "no-store"
    return sent
