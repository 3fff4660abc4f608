"""Sending to WeChat by copy and paste, with no API or with one that refuses; and bundles."""

import io
import json
from dataclasses import replace

import pytest
from PIL import Image
from sqlalchemy import select

from publisher.actions import cards, drafts, pasting
from publisher.actions.corrections import add_note, iter_notes_to_post
from publisher.actions.runs import retry_all_now
from publisher.domain.errors import Refused, SettingsError
from publisher.domain.readings import ReadsRow
from publisher.storage.tables import deliveries
from tests.support.editor import SAMPLE_CONTENT
from tests.support.readership import ReadershipActions
from tests.support.web import DROP

PASTE = {"type": "wechat", "route": "paste", "author": "Harbour"}
ADDRESS = "https://mp.weixin.qq.com/s/abcdefg"
GLIDE = "The ferries now glide.\n"


@pytest.fixture
def article(harness, editor):
    harness.configure({"mp": PASTE})
    article = editor.add()
    editor.approve(article)
    return article


def copy_body(page, nth=0):
    """Do what the page's script does after a tap on Copy, and return the desk's warning."""
    form = page.tree.xpath("//form[starts-with(@id, 'record-')]")[nth]
    return page.visitor.post(form.action, data=dict(form.form_values())).response.json["warning"]


def press(harness, page, label, **typed):
    """Press a button, let the daemon work, and return the page that the button led to."""
    after = page.press(label, **typed)
    harness.work()
    return after


def send_page(visitor, article):
    return visitor.get(f"/articles/{article}/send")


def add_approved(editor, *titles):
    ids = [editor.add(replace(SAMPLE_CONTENT, title=t, markdown=f"About {t}.\n")) for t in titles]
    for each in ids:
        editor.approve(each)
    return ids


def test_one_page_leads_from_approval_to_the_archive_and_back(harness, editor, mei):
    harness.configure({"mp": PASTE})
    picture = io.BytesIO()
    Image.new("RGB", (64, 36), "teal").save(picture, "PNG")
    picture.seek(0)
    stored = drafts.store_uploaded_image(harness.services, picture)
    article = editor.add(replace(SAMPLE_CONTENT, markdown=f"{GLIDE}\n![](image:{stored.id})\n"))
    editor.approve(article)

    page = mei.get("/").follow("Copy and send")

    assert page.texts("//p[@class='value']")[:2] == [SAMPLE_CONTENT.title, "Harbour"]
    assert all(step in page.text for step in ("内容由AI生成", "comments (留言) on", "群发通知"))
    body = mei.get(page.tree.xpath("//iframe/@src")[0])
    assert "glide" in body.text and body.tree.xpath("//img/@src")[0].startswith("data:image/")
    for label in ("Save the cover", "Save picture 1"):
        assert page.follow(label).response.mimetype == "image/png"
    assert copy_body(page) is None

    marked = press(harness, page, "I have sent it", **{f"url-{article}": f" {ADDRESS} "})

    sent = harness.deliveries(article)["mp"]
    assert (sent.status, sent.remote.url, sent.released_revision) == ("live", ADDRESS, 1)
    assert "earlier text" not in mei.get(f"/articles/{article}").text
    assert "copied revision 1" in mei.get(f"/articles/{article}/history").text
    harness.store.archive.catch_up()
    assert harness.store.archive.of_article(article)
    live_at = select(deliveries.c.live_at).filter_by(id=sent.id)
    assert harness.store.database.values(live_at) != [None]

    press(harness, marked, "Undo")

    harness.store.archive.catch_up()
    assert not harness.store.archive.of_article(article)
    assert harness.store.database.values(live_at) == [None]
    assert send_page(mei, article).has_button("I have sent it")


def test_what_was_just_marked_as_sent_is_not_asked_about_again(mei, article):
    page = send_page(mei, article)
    copy_body(page)

    marked = page.press("I have sent it")

    assert "Marked as sent." in marked.text and "sent twice" not in marked.text
    assert not marked.has_button("I have sent it")


def test_nothing_can_be_copied_that_is_not_approved(harness, editor, desk, mei, article):
    stale = send_page(mei, article)
    editor.edit(article, markdown=GLIDE)

    assert "not approved, so there is nothing to copy" in send_page(mei, article).text
    assert not mei.get(f"/articles/{article}/wechat").has_button("Copy as rich text")
    for path in ("1/body", "2/body", "2/cover"):
        assert mei.get(f"/articles/{article}/send/{path}").status == 409
    assert "don't paste it" in copy_body(stale)
    assert "never approved" in stale.press("I have sent it", **{f"revision-{article}": "2"}).text
    assert send_page(desk.editor("wu", role="writer"), article).status == 403


def test_the_record_names_the_revision_that_was_copied(harness, editor, mei, article):
    copy_body(send_page(mei, article))
    editor.edit(article, markdown=GLIDE)
    assert "May have been sent" in mei.get("/").text
    assert "An earlier text was copied" in mei.get(f"/articles/{article}").text
    editor.approve(article)

    page = send_page(mei, article)
    assert "mei copied revision 1" in page.text and "Which revision did you send?" in page.text
    press(harness, page, "I have sent it")

    assert "Readers have revision 1." in send_page(mei, article).text
    assert "It went out with an earlier text" in mei.get(f"/articles/{article}").text
    add_note(harness.services, article, "They glide.", "mei")
    [note] = iter_notes_to_post(harness.services, harness.store.articles.get(article))
    assert "pinned comment" in note.advice
    editor.withdraw(article)
    assert "take it down there by hand" in mei.get("/").text


def test_an_unwanted_article_that_was_copied_is_not_forgotten(harness, editor, mei, article):
    copy_body(send_page(mei, article))
    editor.withdraw(article)

    assert "mei had copied revision 1" in mei.get("/").text
    page = mei.get(f"/articles/{article}").follow("Say whether it was sent")
    press(harness, page, "I have sent it")

    assert editor.status(article) == "withdrawn"
    assert "take it down there by hand" in mei.get(f"/articles/{article}").text


def test_approving_again_ends_the_question_about_a_copy(editor, mei, article):
    copy_body(send_page(mei, article))
    editor.withdraw(article)
    editor.approve(article)

    assert "Look there first" in send_page(mei, article).text
    assert editor.states(article)["mp"] == "manual"


def test_a_bad_address_is_kept_and_a_good_one_can_come_later(harness, editor, mei, article):
    first, second = send_page(mei, article), send_page(mei, article)
    refused = first.press("I have sent it", **{f"url-{article}": "ferries"})
    assert "not a web address" in refused.text and refused.tree.xpath("//input[@value='ferries']")

    first.press("I have sent it").press("Undo")  # before the daemon has had its turn
    harness.work()
    assert editor.states(article)["mp"] == "manual"

    press(harness, send_page(mei, article), "I have sent it")
    assert "is not waiting to be sent" in second.press("I have sent it").text
    press(harness, send_page(mei, article), "Save the address", url=ADDRESS)
    assert harness.deliveries(article)["mp"].remote.url == ADDRESS


@pytest.mark.parametrize("refuses", ["draft/add", "draft/get"])
def test_pasting_is_the_way_on_when_the_api_refuses(harness, editor, mei, wechat, refuses):
    harness.configure({"mp": wechat.settings() | {"publish": True}})
    wechat.fail(refuses, errcode=40164, times=50)
    article = editor.add()
    editor.approve(article)
    assert editor.states(article)["mp"] == "failed"

    offer = mei.get("/").follow("Settle it").follow("Send it by copy and paste")
    press(harness, offer, "Send it by copy and paste")
    asked = len(wechat.requests)
    retry_all_now(harness.services)
    page = send_page(mei, article)

    assert "内容由AI生成" in page.text
    assert ("An earlier draft of it may be" in page.text) == bool(wechat.drafts)
    marked = press(harness, page, "I have sent it")
    assert editor.states(article)["mp"] == "live"
    assert "earlier text" not in mei.get(f"/articles/{article}").text
    press(harness, marked, "Undo")
    assert editor.states(article)["mp"] == "manual" and len(wechat.requests) == asked


def test_saying_that_a_refused_article_is_out_names_its_text(harness, editor, mei, wechat):
    harness.configure({"mp": wechat.settings() | {"publish": True}})
    wechat.fail("draft/add", errcode=40164, times=2)
    article = editor.add()
    editor.approve(article)

    marked = press(harness, mei.get(f"/articles/{article}"), "I have published it")
    assert "earlier text" not in mei.get(f"/articles/{article}").text

    press(harness, marked, "Undo")
    assert editor.states(article)["mp"] == "held" and not wechat.calls("freepublish/submit")


def test_what_may_be_live_cannot_be_pasted_too(harness, editor, wechat):
    harness.configure({"mp": wechat.settings() | {"publish": True}})
    article = editor.add()
    wechat.fail("freepublish/submit", DROP)
    editor.approve(article)

    with pytest.raises(Refused, match="no longer applies"):
        pasting.switch_to_paste(harness.services, harness.deliveries(article)["mp"], "mei")


def test_an_account_moves_between_the_routes_with_no_duplicate(harness, editor, mei, wechat):
    harness.configure({"mp": wechat.settings()})
    boxed, waiting = add_approved(editor, "Boxed")[0], editor.add()
    harness.configure({"mp": PASTE})
    editor.look(boxed)
    editor.approve(waiting)
    [pasted] = add_approved(editor, "Pasted")

    assert "in the draft box" in mei.get(f"/articles/{boxed}").text
    assert "An earlier draft of it may be" in send_page(mei, waiting).text
    copy_body(send_page(mei, pasted))

    harness.configure({"mp": wechat.settings() | {"publish": True}})
    for each in (boxed, waiting, pasted):
        editor.look(each)

    assert {editor.states(each)["mp"] for each in (boxed, waiting, pasted)} == {"manual"}
    assert len(wechat.drafts) == 2 and not wechat.calls("freepublish/submit")
    assert send_page(mei, pasted).has_button("Copy the body")


def test_nothing_asks_for_credentials(harness, article):
    harness.configure({"mp": {"type": "wechat", "theme": "ink"}})
    services = harness.services

    assert [each.status for each in services.destination("mp").diagnose()] == ["ok"]
    assert not services.has_readership("mp")
    found = harness.store.articles.get(article)
    assert not cards.list_card_destinations(services, found)
    assert cards.get_house_theme(services, found)[0] == "ink"


def test_imported_reads_show_that_it_was_sent(harness, mei, article):
    readers = ReadershipActions(harness)
    copy_body(send_page(mei, article))

    readers.import_rows(ReadsRow(SAMPLE_CONTENT.title, ADDRESS, harness.services.today, 120))

    sent = harness.deliveries(article)["mp"]
    assert (sent.status, sent.remote.url, sent.released_revision) == ("live", ADDRESS, 1)
    assert readers.reads() == {article: 120}


def test_the_settings_add_an_account_with_no_credentials(admin):
    admin.get("/settings").follow("WeChat").press("Add", name="mp", route="paste")

    assert not admin.home.destinations["mp"].has_api


@pytest.mark.parametrize(
    ("settings", "told"),
    [({"app_id": "wx1"}, "secret is missing"), ({"publish": True}, "publish needs WeChat's API")],
)
def test_a_route_that_lacks_something_is_refused(harness, settings, told):
    with pytest.raises(SettingsError, match=told):
        harness.configure({"mp": {"type": "wechat"} | settings})


def test_an_older_article_can_go_to_a_new_account(harness, editor, mei):
    article = editor.add()
    editor.approve(article)
    assert "内容由AI生成" in mei.get(f"/articles/{article}/wechat").text
    harness.configure({"mp": PASTE})

    press(harness, mei.get(f"/articles/{article}/wechat"), "Let it go to mp too")
    press(harness, mei.get(f"/articles/{article}"), "Approve")

    assert send_page(mei, article).has_button("Copy the body")


def test_a_bundle_by_paste_is_one_ordered_checklist(harness, editor, mei):
    harness.configure({"mp": PASTE})
    a, b, c = add_approved(editor, "Aa", "Bb", "Cc")
    places = {f"place-{c}": "1", f"place-{a}": "2", f"place-{b}": "3"}
    twice = mei.get("/bundles").press("Bundle them", **places | {f"place-{b}": "1"})
    assert "same place" in twice.text
    press(harness, mei.get("/bundles"), "Bundle them", **places)

    page = mei.get("/bundles").follow("Copy and send")
    assert page.texts("//h2[@class='part']") == ["1. Cc", "2. Aa", "3. Bb"]

    editor.edit(a, markdown=GLIDE)
    assert "only when every article in it is approved" in send_page(mei, c).text
    editor.reject(a)
    assert "bundle has changed" in page.press("I have sent it").text

    marked = press(harness, send_page(mei, b), "I have sent it")
    assert [editor.states(each)["mp"] for each in (a, b, c)] == ["withdrawn", "live", "live"]
    press(harness, marked, "Undo")
    assert send_page(mei, b).texts("//h2[@class='part']") == ["1. Cc", "2. Bb"]


def test_a_bundle_by_api_is_made_changed_and_undone(harness, editor, mei, wechat):
    def list_titles():
        return sorted([each["title"] for each in draft] for draft in wechat.drafts.values())

    harness.configure({"mp": wechat.settings()})
    a, b, c = add_approved(editor, "Aa", "Bb", "Cc")
    stale, places = mei.get("/bundles"), {f"place-{b}": "1", f"place-{a}": "2"}

    made = press(harness, mei.get("/bundles"), "Bundle them", **places)
    assert list_titles() == [["Bb", "Aa"], ["Cc"]]
    assert "since you opened this page" in stale.press("Bundle them", **places).text

    other = {f"place-{a}": "", f"place-{c}": "2"}
    press(harness, mei.get("/bundles"), "Change the bundle", **other)
    assert list_titles() == [["Aa"], ["Bb", "Cc"]]

    press(harness, made, "Undo")
    assert list_titles() == [["Aa"], ["Bb"], ["Cc"]]
    assert {editor.states(each)["mp"] for each in (a, b, c)} == {"manual"}


def test_separating_loses_no_work_and_publishes_nothing(harness, editor, mei, wechat):
    harness.configure({"mp": wechat.settings()})
    a, b = add_approved(editor, "Aa", "Bb")
    editor.bundle(a, b)
    harness.configure({"mp": wechat.settings() | {"publish": True}})
    assert "would be published at once" in mei.get("/bundles").press("Separate them").text

    harness.configure({"mp": wechat.settings()})
    wechat.edit(*wechat.place_of("Bb"), title="Theirs")
    press(harness, mei.get("/bundles"), "Separate them")

    assert "a new draft would lose" in mei.get("/bundles").text and len(wechat.drafts) == 1


def test_commands_do_the_same(harness, article):
    def run(*arguments):
        return json.loads(harness.home.run("--json", "drafts", *arguments, str(article)).out)

    [saved] = run("paste")["articles"]
    assert "ferries" in (harness.home.path / saved["body"]).read_text()
    assert saved["fields"][0] == {"name": "title", "text": SAMPLE_CONTENT.title}
    [sent] = run("sent", "--url", ADDRESS)["deliveries"]
    assert (sent["status"], sent["url"], sent["sent_revision"]) == ("live", ADDRESS, 1)
    assert run("sent", "--undo")["deliveries"][0]["status"] == "manual"
