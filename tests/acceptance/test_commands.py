import sys

import pytest

from tests.support.harness import NewsFeed
from tests.support.model import refusal
from tests.support.web import Site

ARTICLE = "# Notes from the harbour\n\nThe ferries now fly.\n"
FOR_REAL_WORK = {
    "PIL",
    "alembic",
    "apscheduler",
    "bs4",
    "css_inline",
    "dateparser",
    "flask",
    "genai_prices",
    "numpy",
    "httpx2",
    "trafilatura",
    "wordpress_xmlrpc",
}


def imports_of(home, *arguments):
    home.program = [sys.executable, "-X", "importtime", "-m", "publisher"]
    result = home.run(*arguments)
    return result.out, {line.rpartition("|")[2].strip() for line in result.err.splitlines()}


def test_help_imports_no_heavy_library(home):
    shown, loaded = imports_of(home, "--help")

    assert "drafts" in shown and "click" in loaded
    assert not {"sqlalchemy", "pydantic", "requests", "rich", *FOR_REAL_WORK} & loaded


def test_listing_drafts_imports_nothing_that_only_a_run_or_a_delivery_needs(home):
    home.run("drafts", "add", home.write("mine.md", ARTICLE))

    shown, loaded = imports_of(home, "drafts", "list")

    assert "Notes from the harbour" in shown and "sqlalchemy" in loaded
    assert not FOR_REAL_WORK & loaded


def test_with_nothing_set_up_a_feed_becomes_a_digest_that_can_be_approved(home, site):
    run = home.json("run", "--source", NewsFeed(site).url)
    [article] = run["articles"]

    approved = home.json("drafts", "approve", article["id"])

    assert (run["run"], run["status"], article["status"]) == ("1", "done", "review")
    assert [(d["destination"], d["status"]) for d in approved["deliveries"]] == [("files", "live")]
    assert approved["deliveries"][0]["url"] == home.markdown_files[0].as_uri()


def test_an_article_is_added_edited_shown_and_rejected(home):
    added = home.json("drafts", "add", home.write("mine.md", ARTICLE))
    home.env["EDITOR"] = "sed -i s/fly/glide/"
    home.run("drafts", "edit", added["id"])
    home.run(
        "drafts", "edit", added["id"], "--file", home.write("new.md", "# Gliders\n\nAll glide.")
    )
    shown = home.json("drafts", "show", added["id"])
    home.run("drafts", "reject", added["id"], "--reason", "Too thin")

    assert (added["title"], added["flags"]) == ("Notes from the harbour", [])
    assert (shown["title"], shown["markdown"], shown["revision"]) == ("Gliders", "All glide.\n", 3)
    assert [a["status"] for a in home.json("drafts", "list")["articles"]] == ["rejected"]
    assert home.json("drafts", "approve", added["id"], code=1)["error"]["kind"] == "refused"


def test_a_bad_edit_keeps_what_was_typed(home):
    home.run("drafts", "add", home.write("mine.md", ARTICLE))
    home.env["EDITOR"] = "sed -i -e s/fly/glide/ -e s/^tags:.*/tags:\\ [unclosed/"

    failed = home.run("drafts", "edit", "1", code=2)

    [kept] = (home.path / "data").glob("unsaved-*.md")
    assert str(kept) in failed.err and "glide" in kept.read_text()


def test_runs_show_gives_each_step_turn_and_tool_call(harness):
    harness.configure(topics=1)
    harness.run()

    shown, text = (
        harness.home.json("runs", "show", "1"),
        harness.home.run("runs", "show", "1").out,
    )

    steps = {step["name"].split("/")[0]: step for step in shown["steps"]}
    assert list(steps) == ["collect", "pick", "write", "prepare", "check", "deliver"]
    tools = {event["tool"] for event in steps["pick"]["events"] if event["kind"] == "tool"}
    assert tools == {"read_story", "recall_memory"}
    assert sum(step["tokens"] for step in steps.values()) == shown["tokens"] > 0
    assert shown["started"].endswith("+08:00") and shown["cost"] is None
    assert "read_story" in text and "tokens in" in text
    assert [run["status"] for run in harness.home.json("runs", "list")["runs"]] == ["done"]


def closed_address():
    with Site() as closed:
        return closed.url + "/v1"


@pytest.mark.parametrize("variable", ["LLM_API_KEY", "LLM_MODEL", "LLM_BASE_URL"])
def test_a_wrong_key_model_or_address_says_which_it_is(harness, variable):
    wrong = closed_address() if variable == "LLM_BASE_URL" else "wrong-0123456789"
    harness.home.env[variable] = wrong

    result = harness.home.json("run", code=1)

    named = [name for name in harness.model.env if name in result["error"]["message"]]
    assert result["status"] == "failed" and named[0:1] == [variable]


def test_secrets_reach_neither_the_output_nor_the_journal(harness, wechat):
    home, key, token = harness.home, harness.model.api_key, "feed-token-0123456789"
    home.env["FEED_TOKEN"] = token
    home.settings(destinations={"mp": wechat.settings()})
    home.workflow(sources=[harness.news.url, harness.site.url + "/private/${FEED_TOKEN}"])
    write = harness.agents.writer
    harness.agents.writer = lambda chat: (
        refusal(400, f"Bad request from {key}") if "Marrow" in str(chat) else write(chat)
    )
    wechat.fail("draft/add", status=400)

    results = [home.run("run", code=1), home.run("runs", "show", "1", "--json")]

    printed = "".join(result.out + result.err for result in results)
    stored = str(harness.store.runs.entries(1)) + str(harness.store.runs.snapshot(1))
    assert "Bad request from [hidden]" in printed and "/private/[hidden]" in printed
    for secret in (key, token, wechat.secret, *wechat.tokens):
        assert secret not in printed + stored


def test_reading_in_the_wrong_folder_leaves_nothing_behind(home):
    assert home.json("drafts", "list") == {"articles": []}
    assert home.json("drafts", "show", "7", code=2)["error"]["kind"] == "not_found"
    assert home.json("drafts", "show", "seven", code=2)["error"]["kind"] == "usage"
    assert list(home.path.iterdir()) == []


def test_a_run_that_waits_for_its_topics_is_not_said_to_need_resume(harness):
    steps = ["collect", {"name": "pick", "confirm": True}, "write", "prepare", "check", "deliver"]
    harness.configure(steps=steps)
    waiting = harness.run()
    told = harness.home.run("run").err
    assert f"unfinished too: `publisher runs confirm {waiting.id}`" in told


def test_material_is_previewed_without_naming_one_of_several_workflows(home):
    home.workflow("daily", language="en")
    home.workflow("weekly", language="zh")
    notes = "--notes", "渡轮每天早上六点开航，到十点就已经满座。"

    def credit(*flags):
        return home.json("write", "--preview", *notes, *flags)["material"][0]["credit"]

    assert credit() == credit("--workflow", "weekly") != credit("--workflow", "daily")
    assert "several workflows" in home.run("write", *notes, code=2).err
