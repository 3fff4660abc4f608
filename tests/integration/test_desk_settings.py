"""Changing settings on the desk: the files keep their layout, and the daemon follows at once."""

import io
import json

from PIL import Image

from publisher.actions import drafts
from publisher.articles.house_style import load_house_style
from publisher.domain.posts import Content
from tests.support.settings_desk import SETTINGS, WORKFLOW, problems

DAILY, FILE = "/settings/workflows/daily", "workflows/daily/workflow.yaml"


def test_only_what_was_changed_is_written_and_recorded(admin):
    page = admin.get(DAILY).press("Save", topics="２", interests="batteries\r\n电池、机器人")

    assert admin.read(FILE) == WORKFLOW.replace("topics: 3", "topics: 2").replace(
        "  - ferries\n", "  - 电池\n  - 机器人\n"
    )
    assert admin.watch.workflows()[0].settings.topics == 2
    assert "Nothing was changed." in page.press("Save").text
    [change] = admin.get("/settings/changes").texts("//main//li")
    assert "The most articles in one run: 3 → 2ada" in change


def test_a_bad_value_is_refused_at_its_field_with_all_typing_kept(admin):
    page = admin.get(DAILY).press("Save", topics="2", max_age="soon", formats=["", "roundup"])

    assert page.status == 400
    assert list(problems(page)) == ["max_age"]
    assert page.tree.xpath("//details[@open]//input[@name='max_age']/@value") == ["soon"]
    assert admin.read(FILE) == WORKFLOW
    page.press("Save", max_age="3天")
    settings = admin.home.workflow().settings
    assert (settings.topics, settings.max_age.days, settings.formats) == (2, 3, ("roundup",))


def test_an_edit_to_the_file_meanwhile_is_kept_or_named(admin):
    page = admin.get(DAILY)
    admin.replace("topics: 3", "topics: 7", FILE)
    admin.replace("language: en", "language: zh", FILE)

    page = page.press("Save", topics="2", length="900")
    assert "It is now: 7." in problems(page)["topics"]
    assert "length" not in admin.read(FILE)

    page.press("Save")
    settings = admin.home.workflow().settings
    assert (settings.topics, settings.length, settings.language) == (2, 900, "zh")


def test_the_schedule_is_set_in_words_and_shows_its_next_runs(admin):
    page = admin.get(DAILY).press("Save the schedule", times="8:00, 17:30")
    assert "same minutes" in problems(page)["times"]
    assert "write up to" in problems(page.press("Save the schedule", times="25:00"))["times"]

    page = page.press("Save the schedule", times="８点半、下午5:30", weekdays=["", "0", "3"])
    assert admin.read(FILE) == WORKFLOW.replace("0 8 * * 1-5", "30 8,17 * * 3,0")
    assert "Every Wednesday, Sunday at 08:30, 17:30" in page.text
    coming = page.texts("//ul[@class='pairs']/li")
    assert len(coming) == 3
    assert all(each.startswith(("Wednesday", "Sunday")) and each[-3:] == ":30" for each in coming)

    page.press("Save the schedule", repeat="never")
    assert admin.read(FILE) == WORKFLOW.replace('schedule: "0 8 * * 1-5"\n', "")


def test_a_cron_line_that_words_cannot_say_is_kept(admin):
    admin.replace("1-5", "1#2", FILE)
    page = admin.get(DAILY).press("Save the schedule", times="09:00")
    assert "A special schedule: 0 8 * * 1#2" in page.text
    assert admin.read(FILE) == WORKFLOW.replace("1-5", "1#2")


def test_the_cap_the_zone_and_the_readers_are_saved(admin):
    admin.get("/settings").follow("Daily cap").press("Save", usd="$2.5", tokens="50万")
    admin.get("/settings/zone").press("Save", timezone="Europe/London")
    admin.get("/voice").follow("Readers and tone").press("Save", voice="Calm.\r\nShort: #1")

    settings = admin.home.settings
    assert (settings.daily_cap.usd, settings.daily_cap.tokens) == (2.5, 500_000)
    assert admin.home.workflow().settings.voice == "Calm.\nShort: #1"
    assert admin.read().startswith(SETTINGS.replace("Asia/Shanghai", "Europe/London"))


def test_a_model_is_added_tested_put_in_a_tier_and_removed(admin, model):
    typed = {"base_url": model.base_url, "model": model.model, "secret.api_key": "wrong-key-123"}
    page = admin.get("/settings/models").follow("DeepSeek").press("Add", **typed).press("Test it")
    [failure] = page.texts("//p[@class='notice bad']")
    assert "wrong-key" not in failure  # The provider repeats it.
    page = page.press("Save", **{"secret.api_key": model.api_key})
    assert "stand-in answers" in page.press("Test it").text

    admin.get("/settings/models").press("Save", **{"fast.0": "deepseek", "fast.1": ""})
    tiers = {"strong": ["default", "deepseek"], "fast": ["deepseek"]}
    assert admin.home.model_registry.tiers == tiers

    removed = page.press("Remove this model")
    assert list(admin.home.model_registry.models) == ["default"]
    assert "DEEPSEEK" not in admin.read(".env")
    removed.press("Undo")
    assert admin.home.model_registry.tiers == tiers


def test_a_model_from_the_environment_says_so_and_a_change_still_holds(admin):
    admin.environment["LLM_MODEL"] = "from-outside"
    admin.replace("# Our", "# Our own")
    page = admin.get("/settings/models/default")
    assert "the server’s own environment (LLM_MODEL)" in page.text
    assert "cannot be removed here" in page.press("Remove this model").text

    page = page.press("Save", model="chosen-here")
    assert admin.home.model.model == "chosen-here"
    assert "environment" not in page.text


def test_a_read_only_file_is_said_to_be_so(admin):
    (admin.path / "publisher.yaml").chmod(0o444)
    page = admin.get("/settings/cap")
    assert "publisher.yaml is read-only" in page.text
    assert page.press("Save", usd="1").status == 409
    assert admin.read() == SETTINGS


def test_a_destination_is_added_and_tested(admin, wechat):
    given = wechat.settings()
    page = admin.get("/settings").follow("WeChat").press("Add", route="api")
    assert list(problems(page)) == ["app_id"]

    typed = {"app_id": given["app_id"], "api_url": given["api_url"]}
    page = page.press("Add", name="公众号", **typed, **{"secret.secret": "not-the-secret"})
    assert page.press("Test it").texts("//p[@class='notice bad']")
    page = page.press("Save", **{"secret.secret": given["secret"]}).press("Test it")
    assert page.texts("//p[@class='notice good']")
    assert not page.texts("//p[@class='notice bad']")
    assert "release" not in page.tree.forms[-2].inputs
    assert admin.read().startswith(SETTINGS)


def test_a_destination_that_is_named_as_its_type_is_listed_by_that_word_once(admin):
    admin.get("/settings").follow("WeChat").press("Add", name="公众号", route="paste")

    def list_words(language):
        return admin.get(f"/settings?language={language}").texts("//a[b='公众号']/*")

    assert list_words("en") == ["公众号", "WeChat"]
    assert list_words("zh") == ["公众号"]


def test_a_destination_is_removed_only_when_nothing_depends_on_it(admin):
    admin.get(DAILY).press("Save", destinations=["", "files"])
    page = admin.get("/settings/destinations/files")
    assert "sends its drafts only there" in page.press("Remove this destination").text

    admin.get(DAILY).press("Save", destinations=["", "files", "blog"])
    services = admin.watch.services()
    drafts.add(services, None, Content("Tides", "They rose.\n"), "mei")
    assert "1 article is still waiting" in page.press("Remove this destination").text

    drafts.reject(services, 1, "mei", "No.")
    before = admin.files()
    page = admin.get("/settings/destinations/blog").press("Remove this destination")
    assert admin.home.workflow().settings.destinations == ("files",)
    assert "WP_APP_PASSWORD" not in admin.read(".env")
    page.press("Undo")
    assert admin.files() == before


def test_a_footer_gets_its_text_and_a_picture(admin):
    Image.new("RGB", (60, 60)).save(code := io.BytesIO(), "PNG")
    page = admin.get("/settings/destinations/blog").follow("House style")
    refused = page.press("Save", footer="Follow us", footer_picture=(io.BytesIO(b"no"), "a.png"))
    assert list(problems(refused)) == ["footer"]
    assert not (admin.path / "house").exists()

    picture = io.BytesIO(code.getvalue()), "../qr.png"
    page = refused.press("Save", byline="By Mei", citations="sentence", footer_picture=picture)
    house = load_house_style(admin.watch.services(), "blog")
    assert house.footer.startswith("Follow us\n\n![](image:")
    assert house.citations == "sentence"
    assert admin.get(page.tree.xpath("//main//img/@src")[0]).response.mimetype == "image/png"

    page.press("Save", footer="")
    assert load_house_style(admin.watch.services(), "blog").footer == ""


def test_an_address_for_messages_is_added_tested_and_removed(admin, site):
    site.serve("/hook/very-secret-path", "ok")
    address = site.url.replace("http", "json") + "/hook/very-secret-path"
    page = admin.get("/settings/messages").press("Add", **{"secret.address": address})

    tested = page.press("Send a test message")
    assert "See that it arrived" in tested.text
    assert json.loads(site.requests[-1].body)["title"]
    shown = tested.response.text + admin.get("/settings/changes").text + admin.read()
    assert "very-secret" not in shown

    page.press("Remove")
    assert admin.read() == SETTINGS
    assert "very-secret" not in admin.read(".env")


def test_one_variable_with_several_addresses_loses_only_the_one_removed(admin):
    admin.replace("WP_APP", "BOTS=json://a.example/one json://b.example/two\nWP_APP", ".env")
    admin.replace("destinations:", "notify: ${BOTS}\ndestinations:")
    admin.get("/settings/messages").press("Remove")
    [kept] = admin.home.settings.notify
    assert kept.get_secret_value() == "json://b.example/two"
    assert "b.example" not in admin.read()


def test_a_workflow_is_added_renamed_retired_and_brought_back(admin):
    admin.replace("language", "sources: [https://wire.example/feed]\nlanguage", FILE)
    assert "only workflow" in admin.get(DAILY).press("Retire this workflow").text
    page = admin.get("/settings").follow("Add a workflow")
    for name in ("Daily", "../plugins", ".retired"):
        assert list(problems(page.press("Add", name=name))) == ["name"]

    page = page.press("Add", name="周报", language="zh")
    weekly = admin.home.workflow("周报").settings
    assert (weekly.formats, weekly.sources) == (
        ("roundup",),
        admin.home.workflow("daily").settings.sources,
    )

    page = page.press("Rename", new="每周 盘点").press("Retire this workflow")
    assert [each.name for each in admin.watch.workflows()] == ["daily"]
    assert not admin.watch.list_errors()
    page.press("Bring it back")
    assert admin.home.workflow("每周-盘点").settings == weekly


def test_the_default_workflow_stays_when_a_second_is_added(admin):
    (admin.path / FILE).unlink()
    admin.get("/settings/new-workflow").press("Add", starter="deep-dive", name="new")
    assert admin.home.workflow("new").settings.steps[1].name == "research"
    assert admin.home.workflow_names() == ["daily", "new"]


def test_every_page_that_settings_lead_to_opens_in_chinese(admin):
    admin.get("/settings?language=zh")
    seen, waiting = set(), ["/settings"]
    while waiting:
        seen.add(path := waiting.pop())
        page = admin.get(path)
        assert page.status == 200, path
        labels = page.texts("//h1 | //label[@for] | //legend | //button")
        assert {each for each in labels if each.isascii()} <= {"AppID", "AppSecret"}, path
        links = page.tree.xpath("//main//a/@href[starts-with(., '/settings')]")
        waiting += {each for each in links if "provider=" not in each} - {*seen, *waiting}
    assert len(seen) > 15
