"""What the agents do with the archive, and how links to it reach each destination."""

import re
from datetime import timedelta
from html import escape

import pytest

from publisher.actions import related_reading
from publisher.actions.runs import start_run
from publisher.articles.house_style import build_styled_post
from publisher.domain.archive import PostCopy, Route
from publisher.domain.errors import NotFound
from publisher.domain.posts import Content
from publisher.domain.readings import ReadsRow
from publisher.render.published import render_markdown
from publisher.storage.archive_posts import PostWriter
from tests.support.agents import get_task, parse_stories
from tests.support.readership import import_reads
from tests.support.starters import DeepDiveAgents, init_starter

# Model-written, and fictional.
TITLE = "Quillon previews a database that heals itself"
TEXT = "Quillon showed a database that heals itself after a crash. Quillon employs 470 people."
BLOG = "https://blog.test/quillon"
MP = "https://mp.weixin.qq.com/s?__biz=MzA1&mid=22&idx=1&sn=abc"
OPENING = (
    "Quillon ships a database that heals itself, according to people who worked on it [S1.1]. "
    "A wider trial starts in spring, and whatever comes of it will be made public for all to "
    "read, be it good or bad for the team [S1.2]."
)


def archive(harness, title=TITLE, text=TEXT, days=90, urls=(BLOG,)):
    """Add a post that is live at these addresses, and return its id."""
    at = harness.clock() - timedelta(days=days)
    copies = [PostCopy(url, Route.FILE, title, text, at, url) for url in urls]
    [post_id] = {each.id for each in harness.store.archive.add(*copies)}
    return post_id


def pick(harness, word, **more):
    def topic(chat):
        ids = [n for n, line in parse_stories(chat).items() if line.startswith(word)]
        return {"topics": [each | more for each in harness.agents.picks(ids)["topics"]]}

    harness.agents.topic = topic


def write_on_quillon(harness, more):
    pick(harness, "Quillon", new="It has shipped.")
    harness.agents.writer = lambda _: f"# Quillon ships its database\n\n{OPENING}\n\n{more}"
    harness.agents.mender = lambda _: {"fixes": []}
    [article] = harness.articles(harness.run())
    return article


def publish(harness, article_id):
    article = harness.store.articles.get(article_id)
    return render_markdown(build_styled_post(harness.services, article, article.revision, ""))


def test_a_story_that_the_archive_has_is_not_offered(harness):
    entry = harness.news.entries[1]
    archive(harness, entry["title"], entry["summary"], days=2)
    pick(harness, "nothing")

    run = harness.run()

    offered = parse_stories(harness.agents.chats("topic")[0]).values()
    assert {line.split()[0] for line in offered} == {"Quillon", "Tessellate", "A"}
    assert "Left out “Marrow Labs" in harness.notes(run)


def test_a_follow_up_links_its_earlier_article_which_is_no_source(harness):
    post_id = archive(harness)
    archive(harness, "Orchard robots learn to prune", "They prune pears.", urls=[f"{BLOG}-no"])

    article = write_on_quillon(
        harness,
        f"We [saw it earlier](archive:{post_id}), when it had 470 people [S2.1].\n\n"
        "It is [well liked](archive:2).",
    )

    assert "Perhaps covered" in get_task(harness.agents.chats("topic")[0])
    assert article.topic.follows.post_id == post_id
    task = get_task(harness.agents.chats("writer")[0])
    assert re.search(rf"\(ours, \d+-\d+-\d+, archive:{post_id}\)", task) and "prune" not in task
    assert "It is ours" in get_task(harness.agents.chats("checker")[0])
    assert [flag.kind for flag in harness.flags(article.id) if flag.kind != "unsupported"] == [
        "link"
    ]
    body, sources = publish(harness, article.id).split("## Sources")
    assert f"[saw it earlier]({BLOG})" in body and "It is well liked." in body
    assert body.endswith(f"## Related reading\n\n- [{TITLE}]({BLOG})\n\n")
    assert "previews" not in sources and "archive:" not in body


def test_the_editor_sees_an_old_figure_and_removes_related_reading(harness, mei):
    post_id = archive(harness)
    article = write_on_quillon(harness, f"It has [470 people](archive:{post_id}) [S2.1].")
    assert "old_figure" in [flag.kind for flag in harness.flags(article.id)]

    page = mei.get(f"/articles/{article.id}")
    assert TITLE in page.texts("//*[@id='related']//a")
    page.press("Remove")

    assert "Related reading" not in publish(harness, article.id)
    with pytest.raises(NotFound):
        related_reading.change(harness.services, article.id, "mei", add=[99])


def test_a_deep_dive_gets_background_too(harness):
    post_id, agents = archive(harness), DeepDiveAgents(harness)
    init_starter(harness, "deep-dive")

    run = start_run(harness.services, "deep-dive", topic="Quillon's database that heals itself")
    harness.work()

    assert f"[words](archive:{post_id})" in get_task(agents.chats("writer")[0])
    [article] = harness.articles(run)
    assert harness.content(article.id).related == (post_id,)


def test_each_destination_links_its_own_copy_and_reads_the_id_back(
    harness, editor, wordpress, wechat
):
    harness.configure({"blog": wordpress.settings(), "mp": wechat.settings()})
    post_id = archive(harness, urls=(MP, BLOG))
    typed = f"Boats fly, as [we said](archive:{post_id}) before.\n"
    article = editor.add(Content("Ferries", typed, related=(post_id,)))

    [post], [media_id] = wordpress.posts(), wechat.drafts
    assert post["content"]["raw"].count(f'href="{BLOG}"') == 2
    assert wechat.drafts[media_id][0]["content"].count(f'href="{escape(MP)}"') == 2

    wechat.edit(media_id, replace=("sn=abc", "sn=abc&amp;scene=21#wechat_redirect"))
    editor.look(article)
    assert harness.revision(article).number == 1

    wordpress.api(
        "POST", f"posts/{post['id']}", content=post["content"]["raw"].replace("fly", "go")
    )
    editor.look(article)
    assert harness.content(article).markdown == typed.replace("fly", "go")

    wechat.edit(media_id, replace=("Boats", "Ships"))
    editor.look(article)
    content = harness.content(article)
    assert content.markdown == typed.replace("Boats fly", "Ships go")
    assert content.related == (post_id,)


def test_a_withdrawn_article_is_nobodys_edit_and_is_unlinked_on_approval(
    harness, editor, wordpress, wechat
):
    harness.configure({"blog": wordpress.settings(), "mp": wechat.settings()})
    first = editor.add()
    editor.approve(first)
    second = editor.add(Content("More", f"See [our notes](article:{first}) on it.\n"))
    url = harness.deliveries(first)["blog"].remote.url

    def read_wechat():
        return wechat.drafts[wechat.place_of("More")[0]][0]["content"]

    assert not harness.flags(second) and escape(url) in read_wechat()
    assert "Related reading" in read_wechat() and "Sources" not in read_wechat()
    editor.withdraw(first)
    wechat.edit(wechat.place_of("More")[0], replace=("16px", "17px"))
    editor.look(second)
    assert harness.revision(second).number == 1
    editor.approve(second)

    [post] = [each for each in wordpress.posts() if each["title"]["raw"] == "More"]
    assert post["status"] == "publish" and "See our notes on it." in post["content"]["raw"]


@pytest.mark.parametrize("link", ["[it](archive:99)", "[it](Archive：x)", "[it] (archive: 1)"])
def test_an_editors_link_to_nothing_is_flagged(harness, editor, link):
    article = editor.add(Content("Ferries", f"Read {link} now."))
    assert {flag.kind for flag in harness.flags(article)} == {"link"}


@pytest.fixture
def week(harness):
    """Two posts of the week, the older one more read, on stories that the feed has too."""
    init_starter(harness, "weekly")
    marrow = "Schools can now use the weather model of Marrow Labs"
    ids = [
        archive(harness, marrow, "Marrow Labs opened its weather model.", 4, [f"{BLOG}-m"]),
        archive(harness, days=1),
    ]
    day = (harness.clock() - timedelta(days=4)).date()
    import_reads(harness.services, "daily", [ReadsRow(marrow, None, day, 900)])
    return ids


def run_weekly(harness):
    run = start_run(harness.services, "weekly")
    harness.work()
    return harness.articles(run)


def test_our_week_is_our_own_articles_and_what_they_missed(harness, week):
    pick(harness, "Tessellate")

    [article] = run_weekly(harness)

    [chat] = harness.agents.chats("topic")
    assert {line.split()[0] for line in parse_stories(chat).values()} == {"Tessellate", "A"}
    assert "(900 reads)" in get_task(chat)
    sources = harness.store.articles.sources(article.id)
    assert [each.url for each in sources[1:]] == [f"archive:{each}" for each in week]
    assert "heart of this roundup" in get_task(harness.agents.chats("writer")[0])
    assert harness.content(article.id).related == tuple(week)  # The writer linked to neither.
    pick(harness, "nothing")
    assert not run_weekly(harness)


def test_the_editor_is_told_when_a_post_that_the_week_retells_has_gone(harness, week, mei):
    pick(harness, "Tessellate")
    [article] = run_weekly(harness)
    page = f"/articles/{article.id}"
    assert not mei.get(page).texts("//*[@id='sourcing']")

    with harness.store.database.write() as connection:
        writer = PostWriter(connection)
        writer.remove_posts(week)
        writer.finish()

    [note] = mei.get(page).texts("//*[@id='sourcing']")
    assert note.count("which is no longer live") == 1  # It cites only one of them.


def test_our_week_needs_no_model(harness, week):
    harness.without_model()

    [article] = run_weekly(harness)

    text = publish(harness, article.id)
    assert article.title.startswith("Our week") and not harness.flags(article.id)
    assert text.index(f"({BLOG}-m)") < text.index(f"({BLOG})") < text.index("Tessellate")
