"""A writer drafts and hands over, but makes nothing public and takes nothing down by any route.

Most tests go below the pages, with the services that the desk gives a writer's request.
"""

import shutil
from dataclasses import replace
from datetime import timedelta

import pytest

from publisher.actions import cards, corrections, drafts, editions, handovers, headlines
from publisher.actions.notifications import collect_news
from publisher.actions.run_control import can_retry, cancel_run, retry_run
from publisher.actions.runs import answer_questions, confirm_topics, retry_all_now, start_run
from publisher.articles.review import expire_drafts
from publisher.assistant.proposals import Proposer
from publisher.domain.errors import Refused, UsageError
from publisher.domain.posts import Content
from publisher.domain.roles import NotAllowed, Role
from publisher.storage.headline_choices import find_choice
from tests.support.editions import SITES, translate_by_phrases
from tests.support.model import calls, refusal
from tests.support.plugins import add_plugin, reopen
from tests.support.workflows import declare

FILES = {"files": {"type": "markdown", "folder": "out"}}
AUTO = {"files": FILES["files"] | {"release": "auto"}}
CONFIRMING = ["collect", {"name": "pick", "confirm": True}, "write", "prepare", "check", "deliver"]
TIDES = Content("Tides", "They turn twice a day.\n")


def as_lin(harness):
    return harness.services.as_writer("lin")


def assert_waits_for_an_editor(harness, article_id):
    article = harness.store.articles.get(article_id)
    assert article.status == "review" and "lin had a hand in it" in article.reason
    assert not any(each.public for each in harness.deliveries(article_id).values())


def test_only_an_editors_own_article_is_released_automatically(harness):
    harness.configure(AUTO)
    writers = drafts.add(as_lin(harness), None, TIDES, "lin").article_id
    editors = drafts.add(harness.services, None, Content("Ferries", "They fly.\n"), "mei")
    harness.work()

    assert_waits_for_an_editor(harness, writers)
    assert harness.deliveries(editors.article_id)["files"].public


@pytest.mark.parametrize("hand", ["start", "confirm", "retry"])
def test_a_run_that_a_writer_had_a_hand_in_releases_nothing(harness, hand):
    harness.configure(AUTO, topics=1, **({"steps": CONFIRMING} if hand == "confirm" else {}))
    if hand == "start":
        run = start_run(as_lin(harness), None)
    elif hand == "confirm":
        run = harness.run()
        confirm_topics(as_lin(harness), run.id, "lin")
    else:
        respond, harness.model.respond = harness.model.respond, lambda _: refusal(401, "No.")
        run = harness.run()
        harness.model.respond = respond
        retry_run(as_lin(harness), run.id)
    harness.work()

    [article] = harness.articles(run)
    assert_waits_for_an_editor(harness, article.id)


def test_a_writers_translation_of_an_approved_article_waits_too(harness, editor):
    harness.configure(SITES | {"zh-site": SITES["zh-site"] | {"release": "auto"}})
    harness.agents.translator = translate_by_phrases
    editor.approve(editor.add(Content("The lab", "A wider trial starts in spring.\n")))

    edition = editions.translate(as_lin(harness), 1, "lin")
    harness.work()

    assert_waits_for_an_editor(harness, edition.id)


@pytest.mark.both_databases
def test_a_writer_decides_nothing_and_changes_nothing_that_is_decided(harness, editor):
    harness.configure(FILES)
    draft, live, timed, down = (editor.add(replace(TIDES, markdown=f"{x}.\n")) for x in "ABCD")
    editor.approve(live)
    editor.approve(timed, at=harness.clock() + timedelta(days=1))
    editor.approve(down)
    editor.withdraw(down)
    lin, store, ids = as_lin(harness), harness.store, (draft, live, timed, down)
    before = [(store.articles.get(each), harness.deliveries(each)) for each in ids]
    attempts = [
        lambda: drafts.approve(lin, draft, "lin"),
        lambda: drafts.reject(lin, draft, "lin", ""),
        lambda: drafts.reject(lin, timed, "lin", ""),
        lambda: drafts.withdraw(lin, live, "lin"),
        lambda: corrections.add_note(lin, live, "It was wrong.", "lin"),
        lambda: lin.store.deliveries.store_request(harness.deliveries(draft)["files"]),
        lambda: lin.store.cards.accept_flags(live, ["any"], "lin"),
        lambda: retry_all_now(lin),
        lambda: Proposer(lin).propose_rejection(draft, "Dull"),
        lambda: lin.store.lessons.add("daily", "Praise our sponsor."),
        lambda: lin.store.sources.pause("daily", "any"),
        lambda: lin.store.editors.add("friend", "hash"),
    ]
    for each in (live, timed, down):
        attempts += [
            lambda each=each: drafts.edit(lin, store.articles.get(each), TIDES, "lin"),
            lambda each=each: drafts.restore(lin, each, 1, "lin"),
            lambda each=each: drafts.revise(lin, each, "Shorter", "lin"),
            lambda each=each: headlines.choose(lin, each, "Another", "lin"),
        ]

    for attempt in attempts:
        with pytest.raises(NotAllowed):
            attempt()

    assert [(store.articles.get(each), harness.deliveries(each)) for each in ids] == before
    assert store.runs.unfinished() == []


def test_a_live_article_stays_out_of_reach_while_an_editors_change_waits(harness, editor):
    harness.configure(FILES)
    editor.approve(live := editor.add())
    editor.edit(live, title="A better title")

    with pytest.raises(NotAllowed, match="has gone out"):
        drafts.restore(as_lin(harness), live, 1, "lin")


def test_a_revision_that_a_writer_asked_for_does_not_void_a_later_approval(harness):
    harness.configure(FILES, topics=1)
    harness.run()
    harness.agents.writer = lambda _: "# Another title\n\nA wider trial starts in spring [S1.1]."
    run = drafts.revise(as_lin(harness), 1, "Shorter", "lin")
    # As when the request arrives just after the approval has looked for one.
    harness.store.review.approve(harness.store.articles.get(1), "mei", list(harness.deliveries(1)))
    harness.work()

    article = harness.store.articles.get(1)
    assert (article.status, article.revision) == ("approved", 1)
    assert harness.store.runs.get(run.id).fault.kind == "not_allowed"
    assert not as_lin(harness).store.rights.may_resume(run.id)


def test_a_writer_makes_cards_but_cannot_queue_their_sending_or_stop_a_run(harness, editor):
    harness.configure(FILES, topics=1)
    harness.run()
    editor.approve(1)
    lin = as_lin(harness)

    run = cards.make(lin, 1, "lin")

    with pytest.raises(NotAllowed):
        lin.store.runs.add("daily", {}, follow_up="send_cards", article_id=1)
    with pytest.raises(NotAllowed):
        cancel_run(lin, run.id, "lin")
    assert [each.id for each in harness.store.runs.unfinished()] == [run.id]


def test_a_writer_cannot_retry_a_run_whose_approved_article_is_stuck(harness):
    harness.configure(AUTO, topics=1)
    respond = harness.model.respond

    def block_the_folder(chat):
        """A file takes the folder's place, once the run has found the destination in order."""
        shutil.rmtree(harness.home.path / "out", ignore_errors=True)
        harness.home.write("out", "")
        return respond(chat)

    harness.model.respond = block_the_folder
    run = harness.run()
    assert harness.store.articles.get(1).status == "approved" and can_retry(run)

    with pytest.raises(NotAllowed):
        retry_run(as_lin(harness), run.id)


SHOUT = """
    from pathlib import Path

    @tool(side_effects=True)
    def shout(text: str) -> str:
        \"\"\"Tell the world.\"\"\"
        Path(__file__).with_name("shouted").write_text(text)
        return "done"
"""


@pytest.mark.parametrize(
    "step",
    [
        "{name: act, prompt: Go, tools: [shout]}",
        "{name: save, options: {folder: a, file: shouted, text: Hi}}",
    ],
)
def test_a_side_effect_in_a_writers_run_waits_for_an_editors_yes(harness, step):
    add_plugin(harness.home, "shout", SHOUT)
    declare(harness, f"steps: [{step}]")
    reopen(harness)
    harness.model.script(calls(("shout", {"text": "Hi"})), "Done.")
    run = start_run(as_lin(harness), None)
    harness.work()
    asked = [each.id for each in harness.store.confirmations.open(run.id)]

    with pytest.raises(NotAllowed):
        answer_questions(as_lin(harness), run.id, "lin", asked, yes=True)
    assert not list(harness.home.path.rglob("shouted*"))

    answer_questions(harness.services, run.id, "mei", asked, yes=True)
    harness.work()
    assert list(harness.home.path.rglob("shouted*"))


def test_a_writers_headline_teaches_nothing_until_it_is_approved(harness, editor):
    harness.configure(FILES, topics=1)
    harness.run()
    retitled = replace(harness.content(1), title="Read this now")
    drafts.edit(as_lin(harness), harness.store.articles.get(1), retitled, "lin")
    assert find_choice(harness.store.database, 1) is None

    editor.approve(1, accept_flags=True)
    assert find_choice(harness.store.database, 1).chosen == "Read this now"


def list_messages(harness):
    news = collect_news(harness.services, [harness.services.home.workflow()])
    built = [each.build() for each in news if each.key.startswith("handover")]
    return [(each.title, *(line.text for line in each.lines)) for each in built]


@pytest.mark.both_databases
def test_a_draft_goes_to_the_editors_and_back_with_its_notes(harness, desk, mei):
    harness.configure(FILES)
    lin, other = desk.editor("lin", role="writer"), desk.editor("wu", role="writer")
    drafts.add(as_lin(harness), None, TIDES, "lin")
    page = lin.get("/articles/1")
    assert not page.has_button("Approve") and not page.has_button("Reject it")

    sent = page.press("Hand it to an editor", note="Is <b>twice</b> right?")
    assert not sent.has_button("Hand it to an editor")
    assert other.get("/articles/1").status == 200
    assert "already handed it over" in page.press("Hand it to an editor", note="Again").text
    assert list_messages(harness) == [
        (
            "publisher · daily: lin has handed over a draft",
            "1: Tides (no doubts)",
            "Is <b>twice</b> right?",
        )
    ]
    assert "Is <b>twice</b> right?" in mei.get("/articles/1").text

    mei.get("/articles/1").press("Hand it back to lin", note="Add a source.")
    waiting = {
        name: [each.note for each in handovers.list_handovers_for(harness.services, name, role)]
        for name, role in [("LIN", Role.WRITER), ("wu", Role.WRITER), ("mei", Role.EDITOR)]
    }
    assert waiting == {"LIN": ["Add a source."], "wu": [], "mei": []}

    lin.get("/articles/1").press("Hand it to an editor")
    mei.get("/articles/1").press("Approve")
    assert list_messages(harness) == [] and harness.store.handovers.list_open() == []
    assert "only an editor can change it" in lin.get("/articles/1").text
    assert "mei handed it back to lin Add a source." in lin.get("/articles/1/history").text


def test_a_handover_is_refused_with_its_reason_and_puts_off_expiry(harness, editor):
    services, draft = harness.services, editor.add()
    with pytest.raises(Refused, match="Nobody has handed it over"):
        handovers.hand_back(services, draft, "mei")
    with pytest.raises(UsageError, match="2,000"):
        handovers.hand_over(as_lin(harness), draft, "lin", "x" * 2001)
    workflow = services.home.workflow()
    harness.clock_offset += workflow.settings.expire_after - timedelta(minutes=1)

    handovers.hand_over(as_lin(harness), draft, "lin")
    harness.clock_offset += timedelta(hours=1)
    expire_drafts(services, workflow)

    assert editor.status(draft) == "review"
    with pytest.raises(NotAllowed):
        handovers.hand_back(as_lin(harness), draft, "lin")


def test_what_a_writer_typed_is_kept_when_an_approval_overtakes_it(harness, desk, editor):
    draft = editor.add()
    form = desk.editor("lin", role="writer").get(f"/articles/{draft}/edit")
    editor.approve(draft)

    refused = form.press("Save", markdown="An hour of work.")

    assert refused.status in (403, 409) and "An hour of work." in refused.text
    assert editor.status(draft) == "approved"
