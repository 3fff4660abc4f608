"""Scripts rely on every field that `--json` prints, so one tour of the commands lists them."""

import shutil
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import timedelta

import pytest

from publisher.domain.archive import PostCopy, Route
from publisher.domain.source_alerts import ChangeKind, SourceChange
from tests.support.archive import add_post
from tests.support.editions import COST, SITES, translate_by_phrases
from tests.support.editor import SAMPLE_CONTENT, EditorActions
from tests.support.feeds import rss
from tests.support.model import calls
from tests.support.pictures import photo
from tests.support.prerequisites import ROOT
from tests.support.public_names import list_leaf_commands
from tests.support.wechat_statistics import StatisticsStandIn

FILE = "tests/public_json.txt"
# They run until stopped, or need PostgreSQL.
NOT_TOURED = {"serve", "worker", "mcp", "db copy"}
# Their keys are the user's own words, or a model's.
FREE_FORM = {"notes", "inputs", "outputs", "failures", "shown", "arguments", "answer"}
IDS = {"id", "run", "article", "post", "other_edition"}
CONFIRMING = [
    {"name": "collect"},
    {"name": "pick", "confirm": True},
    {"name": "write", "for_each": "pick"},
    {"name": "prepare", "for_each": "write"},
    {"name": "check", "for_each": "prepare"},
    {"name": "deliver", "for_each": "check", "confirm": True},
]


class Tour:
    def __init__(self, home):
        self.home, self.fields = home, set()

    def __call__(self, command, *arguments, code=0):
        printed = self.home.json(*command.split(), *arguments, code=code)
        self.fields |= {(command, *each) for each in fields_in(printed, "")}
        return printed


def fields_in(value, place):
    if isinstance(value, list):
        for each in value:
            yield from fields_in(each, f"{place}[]")
    for name, inner in value.items() if isinstance(value, dict) else ():
        yield place or ".", name
        if name in IDS:
            assert isinstance(inner, str | None), f"{place}.{name} is an id, so it is a string"
        if name == "revision":
            assert isinstance(inner, int | None), f"{place}.revision is a number"
        if name not in FREE_FORM:
            yield from fields_in(inner, f"{place}.{name}")


def listed():
    for line in (ROOT / FILE).read_text().splitlines():
        where, names = line.split(": ")
        yield from ((*where.rsplit(" ", 1), name) for name in names.split())


def test_each_place_is_listed_once():
    places = Counter(line.split(": ")[0] for line in (ROOT / FILE).read_text().splitlines())
    assert [place for place, count in places.items() if count > 1] == []


def as_lines(fields):
    names = defaultdict(list)
    for command, place, name in sorted(fields):
        names[f"{command} {place}"].append(name)
    return "\n".join(f"{where}: {' '.join(each)}" for where, each in names.items())


def without_a_home(tour, home):
    article = home.write("article.md", "# Ferries\n\nThe town bought 12 ferries last year.")
    source = home.write("source.txt", "The town bought 14 ferries last year.")
    tour("check", article, "--source", source, code=1)
    tour("render", article, "--for", "wechat")
    tour("init", "--home", home.path.with_name("another"))
    tour("demo", "--home", home.path.with_name("demo"))


def following(tour, harness):
    entry = {"title": "Tides", "link": "https://news.example/tides", "summary": "They turn."}
    feed = harness.site.serve("/more.xml", rss("More", [entry]))
    tour("sources test", feed)
    tour("sources add", feed)
    rows = "".join(f"<li><a href='/{n}'>Tides turn, part {n}</a>" for n in range(3))
    tour("sources add", harness.site.serve("/news/", f"<html><ul>{rows}"), code=1)
    tour("sources poll")
    tour("sources pause", feed)
    tour("sources resume", feed)
    tour("sources list")
    tour("sources import", harness.home.write("feeds.opml", tour("sources export")["opml"]))
    tour("sources remove", feed)
    tour("schedule")
    tour("doctor")


def running(tour, harness):
    run = tour("run")["run"]
    tour("runs list")
    tour("runs show", run)
    tour("runs cancel", run)
    tour("runs retry", run)
    tour("resume")
    tour("runs confirm", run)
    tour("runs show", run)
    article = tour("runs confirm", run)["articles"][0]["id"]
    tour("runs show", run)
    return article


def voicing(tour, harness):
    harness.store.setting_changes.add("mei", "Daily cap", "US dollars a day: 1 → 2")
    tour("settings changes")
    for number in range(3):
        add_post(harness.store, f"Notes {number}", f"PowerCo made {number} things. " * 20)
    tour("voice draw")
    tour("voice edit", "--file", harness.home.write("guide.md", "Be brief."))
    tour("voice draw")
    tour("voice show")
    tour("voice adopt")
    tour("glossary suggest")
    tour("glossary add", "--en", "email", "--avoid", "e-mail")
    tour("glossary show")
    own = tour("drafts add", harness.home.write("mail.md", "# Mail\n\nIt came by e-mail."))["id"]
    tour("glossary apply", own)


def pausing(tour, harness):
    own = tour("drafts add", harness.home.write("later.md", "# Later\n\nIt can wait."))["id"]
    tour("drafts approve", own, "--at", f"{harness.services.today + timedelta(days=3)} 08:00")
    assert tour("pause", "--until", "2099年3月5日")["scheduled"][0]["title"] == "Later"
    assert tour("schedule")["times"][0]["at"] == "2100-01-01T08:00:00+08:00"
    assert tour("today")["paused"][0]["until"] == "2099-03-05T00:00:00+08:00"
    assert tour("unpause")["unpaused"] == ["daily"]


def measuring(tour, harness):
    verdicts = harness.agents.verdicts
    article = harness.home.write("true.md", "# Ferries\n\nLast year the town bought 14 ferries.")
    tour("check", article, "--source", article.with_name("source.txt"), "--model")
    harness.agents.checker = lambda chat: "No." if "Skerrow" in str(chat) else verdicts(chat)
    tour("models test")
    tour("models list")
    del harness.agents.checker


def repeating(tour, harness):
    harness.configure(steps=[{"name": "say", "prompt": "Say hello.", "until": "say", "rounds": 2}])
    harness.model.script("Hello.")
    assert tour("runs show", harness.run().id)["steps"][0]["rounds"][0]["met"]


def pasting(tour, harness):
    harness.configure({"pasted": {"type": "wechat"}})
    editor = EditorActions(harness)
    editor.approve(article := editor.add(replace(SAMPLE_CONTENT, markdown="By paste.\n")))
    tour("drafts paste", article)
    tour("drafts sent", article)


def reviewing(tour, harness, article):
    write = harness.home.write
    reviser = harness.agents.reviser
    harness.agents.reviser = lambda chat: f"{reviser(chat)}\n\nIt covers 40 towns [S1.1]."
    harness.agents.mender = lambda _: {"fixes": [{"n": 1, "text": ""}]}
    publisher = harness.agents.publisher
    harness.agents.publisher = lambda chat: publisher(chat) | {"other_titles": ["Worth a look"]}
    tour("drafts revise", article, "Ferries matter more than they seem to.")
    tour("drafts headline", article, "2")
    old = PostCopy("old", Route.TABLE, "Old ferries", url="https://blog.test/old")
    old_id = str(harness.store.archive.add(old)[0].id)
    tour("drafts related", article, "--add", old_id)
    tour("drafts related", article, "--remove", old_id)
    tour("drafts undo", article, tour("drafts show", article)["mends"][0]["key"])
    tour("drafts edit", article, "--file", write("new.md", "# Ferries\n\nIt bought 12 of them."))
    tour("drafts check", article)
    tour("drafts list")
    tour("drafts approve", article, code=1)
    tour(
        "write",
        "--preview",
        "--notes",
        "It sails at six and is full by ten. [OTR] No. [/OTR]",
    )
    own = tour("drafts add", write("own.md", "# Tides\n\nThey turn twice a day."))["id"]
    tour("drafts bundle", article, own)
    tour("drafts unbundle", article)
    tour("drafts reject", own, "--reason", "Too slow")
    tour("drafts reopen", own)
    tour("drafts reject", own, "--reason", "Too slow")
    tour("drafts approve", article, "--accept-flags")
    making_cards(tour, harness, article)
    tour("drafts resolve", article, "--live")
    correcting(tour, harness, article)
    tour("drafts show", article)
    tour("metrics set", article, "120", "--destination", "mp")
    tour("drafts withdraw", article, code=1)  # What was sent by hand comes down by hand.


def correcting(tour, harness, article):
    change = SourceChange(ChangeKind.CHANGED, "It has 12.", "It has 14.", ("It bought 12.",))
    assert tour("corrections add", article, "It is 13.")["corrections_to_post"]
    harness.store.source_alerts.add(int(article), "https://news.example/1", "News", [change])
    tour("corrections change", article, "1", "It is 14.")
    tour("corrections reread", "--force")
    tour("corrections dismiss", tour("corrections alerts")["alerts"][0]["id"])
    assert tour("corrections remove", article, "1")["corrections"] == []


def illustrating(tour, harness):
    home = harness.home
    text = home.write("piers.md", "# Piers\n\nThey are long.\n\n![a pier](picture:)")
    article = tour("drafts add", text)["id"]
    home.write("pictures/pier.jpg", photo("pier"))
    key = tour("drafts pictures list", article)["slots"][0]["candidates"][0]["key"]
    tour("drafts pictures place", article, "1", key)
    tour("drafts pictures place", article, "cover", "--file", home.write("own.jpg", photo("own")))
    assert (
        tour("drafts pictures caption", article, "1", "A pier")["slots"][0]["caption"] == "A pier"
    )
    tour("drafts pictures remove", article, "cover")
    tour("drafts pictures paint", article, "1", code=1)  # There is no image model.
    tour("drafts hand-over", article, "--note", "Ready")
    tour("drafts hand-back", article)


def translating(tour, harness):
    home, agents = harness.home, harness.agents
    harness.model.respond = agents
    settings = (home.path / "publisher.yaml").read_text()
    home.settings(destinations=SITES)
    agents.translator = translate_by_phrases
    article = tour("drafts add", home.write("cost.md", f"# The lab\n\n{COST}"))["id"]
    edition = tour("drafts translate", article, "--to", "zh")["id"]
    tour("drafts edit", article, "--file", home.write("cost.md", f"# The plan\n\n{COST}"))
    assert tour("drafts follow", edition, "--dismiss")["edition_needs"] is None
    home.write("publisher.yaml", settings)


def making_cards(tour, harness, article):
    points = [{"heading": "Ferries", "text": f"It bought {n} of them [S1.1]."} for n in (12, 13)]
    written = {"title": "Ferries", "cover": points[0], "points": points, "caption": "Ferries."}
    harness.agents.cards = lambda _: written
    tour("cards make", article)
    cards = harness.home.write("cards.md", "# Ferries\n\n## How many\n\nIt bought 12 of them.")
    tour("cards edit", article, "--file", cards)
    tour("cards check", article)
    tour("cards accept", article)
    tour("cards send", article)
    tour("cards show", article)
    tour("cards export", article, "--output", harness.home.path)


def counting(tour, harness):
    first, second = tour("metrics sync")["matches"]
    tour("metrics matches")
    tour("metrics accept", first["id"], "--article", first["articles"][0]["id"])
    tour("metrics decline", second["id"])
    today = harness.services.today
    rows = [f"Ferry news {n},{today - timedelta(days=20 + n)},{100 * n}" for n in range(1, 9)]
    table = "\n".join(["title,published,reads", *rows, f"Tides,{today},lots"])
    tour("metrics import", harness.home.write("reads.csv", table), "--destination", "mp")
    post = tour("metrics posts", "Ferry news 8")["posts"][0]["post"]
    tour("metrics undo", tour("metrics correct", post, "--wrong", "800")["undo"])
    tour("metrics imports")
    tour("metrics posts")
    tour("metrics report")
    tour("metrics week", "--current")


def remembering(tour, harness):
    harness.store.lessons.add("daily", "Name the pier.")
    tour("memory set", "tone", "Plain words about ferries")
    assert tour("memory pin", "tone")["pinned"] == ["tone", "lesson-1"]
    tour("memory show")
    links = harness.home.write("posts.csv", "title,url\nFerries,https://blog.example/1\nTides,no")
    imported = tour("archive import", links)["id"]
    tour("memory search", "ferries")
    tour("archive imports")
    tour("archive undo", imported)
    assert tour("memory unpin", "tone")["pinned"] == ["lesson-1"]
    tour("memory forget", "tone")
    harness.model.script(calls(("propose_run", {})), "I have proposed a run.")
    tour("ask", "Start a run")


def administering(tour):
    assert tour("editors add", "mei", "--role", "admin")["role"] == "admin"
    tour("editors reset-password", "mei")
    tour("editors list")
    tour("editors set-role", "mei", "writer")
    tour("editors remove", "mei")
    tour("editors restore", "mei")
    tour("workflows rename", "daily", "harbour")
    shutil.rmtree(tour.home.path / "workflows" / "harbour")
    tour("workflows retire", "harbour")
    tour("db upgrade")
    tour("db restore", tour("db backup")["file"])


@pytest.fixture
def sent_under_other_titles(harness, editor, wechat):
    harness.clock_offset, wechat.clock = timedelta(days=-9), harness.clock
    destinations = {"mp": wechat.settings(), "files": {"type": "markdown", "folder": "out"}}
    harness.configure(destinations, topics=1, schedule="0 8 1 1 *", steps=CONFIRMING)
    statistics = StatisticsStandIn(wechat)
    for title, retitled in (("Harbour news", "渡轮起飞了"), ("Orchard news", "果园丰收了")):
        editor.approve(article := editor.add(replace(SAMPLE_CONTENT, title=title)))
        statistics.read(wechat.send(wechat.place_of(title)[0]), 64, title=retitled)
        editor.look(article)
    harness.clock_offset = timedelta()


@pytest.mark.usefixtures("sent_under_other_titles")
def test_every_command_prints_the_listed_fields_and_no_others(home, harness):
    tour = Tour(home)
    without_a_home(tour, home)
    following(tour, harness)
    article = running(tour, harness)
    harness.agents.tutor = lambda _: {"lessons": [{"text": "Be brief.", "articles": [article]}]}
    reviewing(tour, harness, article)
    counting(tour, harness)
    measuring(tour, harness)
    remembering(tour, harness)
    illustrating(tour, harness)
    translating(tour, harness)
    voicing(tour, harness)
    pausing(tour, harness)
    repeating(tour, harness)
    pasting(tour, harness)  # It leaves no destination that can be scheduled.
    home.close()
    administering(tour)

    gone, new = set(listed()) - tour.fields, tour.fields - set(listed())
    assert not gone, (
        f"Print these again, or give the upgrade step in CHANGELOG.md:\n{as_lines(gone)}"
    )
    assert not new, f"Add these to {FILE}:\n{as_lines(new)}"
    assert {command for command, *_ in tour.fields} == list_leaf_commands() - NOT_TOURED
