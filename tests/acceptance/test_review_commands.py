from datetime import datetime, timedelta

import pytest

TEXT = "# Notes from the harbour\n\nThe ferries now fly.\n"


@pytest.fixture
def added(home):
    home.settings()
    home.run("drafts", "add", home.write("notes.md", TEXT))
    return home.markdown_files[0]


def test_an_edit_in_the_file_is_shown_before_it_can_be_approved(home, added):
    added.write_text(added.read_text().replace("fly", "soar"))

    refused = home.run("drafts", "approve", "1", code=1)

    assert "edited by someone at files" in refused.err and "draft: true" in added.read_text()
    assert "soar" in home.json("drafts", "approve", "1")["markdown"]
    assert "draft: false" in added.read_text()


def test_a_conflict_shows_both_texts_and_the_ways_out(home, added):
    added.write_text(added.read_text().replace("fly", "soar"))
    ours = home.write("ours.md", TEXT.replace("fly", "glide"))

    held = home.run("drafts", "edit", "1", "--file", ours, code=1).out

    assert "-The ferries now glide." in held and "+The ferries now soar." in held
    assert "--theirs" in home.run("drafts", "resolve", "1", code=2).err
    assert "soar" in home.json("drafts", "resolve", "1", "--theirs")["markdown"]


def test_what_show_prints_is_edited_only_in_its_markdown_form(home, added):
    whole = home.write("whole.md", home.run("drafts", "show", "1").out)
    bare = home.write("bare.md", home.run("drafts", "show", "1", "--markdown").out)

    assert "--markdown" in home.run("drafts", "edit", "1", "--file", whole, code=2).err
    assert "Nothing changed" in home.run("drafts", "edit", "1", "--file", bare).err


def test_a_time_with_no_offset_is_in_the_homes_zone(home, added):
    day = (datetime.now().astimezone() + timedelta(days=3)).date()

    shown = home.json(
        "drafts", "approve", "1", "--at", f"{day.year}年{day.month}月{day.day}日 8:30"
    )

    [delivery] = shown["deliveries"]
    assert (delivery["status"], delivery["at"]) == ("scheduled", f"{day}T08:30:00+08:00")
    assert "time of day" in home.run("drafts", "approve", "1", "--at", day, code=2).err


def test_an_edit_names_a_misspelt_key_and_where_it_looked_for_an_image(home, added):
    home.write("e.md", "---\ntitel: New\nSummary: Short\n---\n![](gone.png) They fly.\n")
    told = home.run("drafts", "edit", "1", "--file", "e.md").err
    assert "front matter: titel." in told and f"starts from {home.path}." in told


def test_adding_the_same_body_twice_warns(home, added):
    again = home.write("again.md", TEXT.replace("Notes", "More notes"))
    assert "article 1 already has the same text" in home.run("drafts", "add", again).err
