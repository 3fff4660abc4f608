from datetime import timedelta
from textwrap import wrap

import pytest

from publisher.pipeline.reporting import MAX_LINKS_FOLLOWED
from tests.support.agents import get_task, parse_stories
from tests.support.documents import draw, make_pdf
from tests.support.feeds import article_page
from tests.support.harness import NewsFeed
from tests.support.model import refusal
from tests.support.web import Reply, Site

# Model-written, and fictional.
TITLE = "Norvik releases Tern 3 with a faster query planner"
REPORT = [
    "Norvik said on Monday that Tern 3, its database, has a new query planner which runs joins "
    "far faster than before, according to LINKS.",
    "The company told customers that older releases will get fixes for another year, and that "
    "the price of support stays as it is.",
]
ANNOUNCEMENT = [
    "Today we at Norvik are releasing Tern 3. Our new query planner makes joins faster on every "
    "workload that we have measured, and needs no change to your schema.",
    "We thank the many people who tried the previews, and sent us their slowest queries.",
]
SECOND = [
    "A faster query planner is the chief change in Tern 3, which Norvik released this week.",
    "Two early users said that their nightly reports now finish before breakfast, though one "
    "found that the database wants more memory than it did.",
]
NOTE = "This article rests on one second-hand report"


def report_linking(*urls):
    links = " and ".join(f'<a href="{url}">its announcement</a>' for url in urls)
    return article_page(TITLE, REPORT).replace("LINKS", links or "its staff")


def configure(harness, maker, *urls, more=(), **settings):
    """Follow one story, whose page has these links. Only `maker` is in `trusted_hosts`."""
    news = NewsFeed(harness.site, "tech", [TITLE])
    harness.site.serve("/tech/0", report_linking(*urls))
    harness.configure(sources=[news.url, *more], topics=1)
    harness.home.settings(trusted_hosts=[maker.url.removeprefix("http://")], **settings)
    harness.reopen()
    return news


def read_urls(harness, run):
    return [each.url for each in harness.store.articles.sources(harness.articles(run)[0].id)]


@pytest.fixture
def maker():
    with Site() as site:
        yield site


@pytest.fixture
def original(maker):
    return maker.serve("/blog/tern-3", article_page("Introducing Tern 3", ANNOUNCEMENT))


def test_the_original_is_read_and_leads_for_writer_editor_and_reader(harness, maker, original, mei):
    jobs = maker.serve("/jobs/1", article_page("Gardeners wanted", ["Gardeners wanted. " * 30]))
    news = configure(harness, maker, jobs, original)
    write = harness.agents.writer
    harness.agents.writer = lambda chat: write(chat).replace("[S1.1]", "[S2.1][S1.1]")

    run = harness.run()

    assert read_urls(harness, run) == [original, news.entries[0]["link"]]
    task = get_task(harness.agents.chats("writer")[0])
    assert "The original, on which the reports rest: S1." in task
    assert "Gardeners" not in task
    assert "1. [Introducing Tern 3]" in harness.home.markdown_files[0].read_text()
    page = mei.get("/articles/1")
    assert "The original" in page.texts("//*[@data-origin]")[0]
    assert NOTE not in page.text


def test_a_link_in_a_feeds_text_is_followed_unless_pages_are_not_to_be_read(
    harness, maker, original
):
    news = configure(harness, maker)
    news.lose_pages()
    news.entries[0]["summary"] = REPORT[0].replace("LINKS", f'<a href="{original}">Norvik</a>')
    harness.home.workflow(sources=[{"url": news.url, "read_pages": False}])
    harness.reopen()
    harness.run(dry_run=True)
    assert maker.requests == []

    harness.home.workflow(sources=[news.url])
    harness.reopen()
    harness.clock_offset += timedelta(hours=13)

    assert read_urls(harness, harness.run())[0] == original


def test_a_pasted_link_is_followed_once_even_if_the_run_is_retried(harness, maker, original):
    link = configure(harness, maker, original).entries[0]["link"]
    write, harness.agents.writer = harness.agents.writer, lambda _: refusal(503, "Busy.")

    run = harness.run(link)
    harness.agents.writer = write
    harness.clock_offset += timedelta(hours=13)
    harness.work()

    assert read_urls(harness, run) == [original, link]
    assert harness.store.runs.get(run.id).status == "done"
    assert [each.path for each in maker.requests] == ["/robots.txt", "/blog/tern-3"]


def test_a_planted_link_is_lent_no_trust_not_even_that_of_another_source(harness, maker):
    with Site() as private, Site() as intranet:
        pages = [
            each.serve("/tern-3", article_page("Introducing Tern 3", ANNOUNCEMENT))
            for each in (private, intranet)
        ]
        redirect = maker.serve("/moved/3", Reply("", 302, {"Location": pages[1]}))
        feed = NewsFeed(intranet, "staff", []).url
        configure(harness, maker, *pages, redirect, more=[feed])

        assert len(read_urls(harness, harness.run())) == 1
        assert private.requests == []
        assert {each.path for each in intranet.requests} == {"/staff.xml"}


def test_robots_txt_and_the_cap_limit_what_is_fetched(harness, maker, original):
    maker.serve("/robots.txt", "User-agent: *\nDisallow: /blog/\n")
    configure(harness, maker, original, *(f"{maker.url}/news/{n}" for n in range(20)))

    assert len(read_urls(harness, harness.run())) == 1
    paths = sorted(each.path for each in maker.requests)
    assert paths == [*(f"/news/{n}" for n in range(MAX_LINKS_FOLLOWED - 1)), "/robots.txt"]


@pytest.mark.parametrize("ours", ["/blog", "/neighbour", "wordpress"])
def test_only_our_own_pages_are_no_original(harness, maker, original, ours):
    blog = {"type": "wordpress", "url": maker.url, "user": "mei", "password": "secret"}
    if ours == "wordpress":
        configure(harness, maker, original, destinations={"blog": blog})
    else:
        news = configure(harness, maker, original)
        harness.home.workflow(sources=[news.url], own_sites=[maker.url + ours])
        harness.reopen()

    urls = read_urls(harness, harness.run(dry_run=True))

    assert (original in urls) == (ours == "/neighbour")


def test_an_original_may_be_a_pdf(harness, maker):
    lines = wrap(" ".join(ANNOUNCEMENT), 70)
    page = "".join(draw(line, 700 - 12 * n) for n, line in enumerate(lines))
    pdf = make_pdf(draw("Introducing Tern 3", 730, size=18) + page)
    configure(harness, maker, paper := maker.serve("/tern-3.pdf", Reply(pdf)))

    assert read_urls(harness, harness.run())[0] == paper


def test_one_second_hand_report_gets_a_note_that_names_the_unread_pdf(harness, maker, mei):
    configure(harness, maker, paper := maker.url + "/tern-3.pdf")

    harness.run()

    note = f"{NOTE}, from Tech. What that report draws on could not be read: {paper}"
    shown = harness.home.json("drafts", "show", "1")
    assert shown["sourcing_note"] == note
    assert NOTE not in str(shown["flags"])
    assert note in harness.home.run("drafts", "show", "1").out
    assert note in mei.get("/articles/1").text


@pytest.mark.parametrize("is_pasted", [False, True])
def test_a_second_account_is_found_among_the_collected_items(harness, maker, is_pasted):
    other = NewsFeed(maker, "ledger", ["Norvik opens an office in Lisbon"])
    # Its lead does not repeat the report's title, so the two are not grouped into one story.
    title, paragraphs = "Early users try the planner in Tern 3", [SECOND[1]] * 3 + SECOND[:1]
    second = other.add(title, summary=" ".join(paragraphs))["link"]
    maker.serve("/ledger/1", article_page(title, paragraphs))
    link = configure(harness, maker, more=[other.url]).entries[0]["link"]
    harness.agents.topic = lambda chat: harness.agents.picks(
        [n for n, line in parse_stories(chat).items() if TITLE in line and not is_pasted]
    )

    run = harness.run()
    if is_pasted:
        run = harness.run(link)

    assert read_urls(harness, run) == [link, second]
    assert len(harness.articles(run)[0].topic.sources) == 1


def test_the_web_gives_a_second_account_but_no_reprint_or_other_story(harness, maker):
    pages = {
        "/reprint": report_linking(),
        "/office": article_page("Norvik opens an office", ["Norvik opens an office. " * 20]),
        "/second": article_page("Early users try the planner in Tern 3", SECOND),
    }
    titles = [TITLE, "Norvik opens an office", "Early users try the planner in Tern 3"]
    hits = [
        {"url": maker.serve(path, page), "title": title}
        for (path, page), title in zip(pages.items(), titles, strict=True)
    ]
    harness.site.serve("/search", {"results": hits})
    configure(harness, maker, search={"type": "searxng", "url": harness.site.url})

    assert read_urls(harness, harness.run())[1:] == [maker.url + "/second"]


def test_a_long_source_is_shown_with_gaps_and_its_own_numbers(harness, maker):
    filler = [
        f"Paragraph {n} is about the gardens. " + f"Shrub{n} grew well. " * 20 for n in range(99)
    ]
    late = "On joins, the query planner in Tern 3 is faster by 45%. " * 6
    page = article_page("Introducing Tern 3", [*ANNOUNCEMENT, *filler, late])
    configure(harness, maker, maker.serve("/blog/long", page))

    run = harness.run()

    [source, _] = harness.store.articles.sources(harness.articles(run)[0].id)
    task = get_task(harness.agents.chats("writer")[0])
    assert f"[…]\n[S1.{len(source.passages)}] {late.strip()}" in task
