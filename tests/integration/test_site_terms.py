"""A site's own categories and tags are offered to the publisher agent, and used."""

from dataclasses import replace
from datetime import timedelta

from publisher.articles.categories import may_create_category
from publisher.destinations.contract import SiteTerms
from publisher.domain.time import system_clock
from tests.support.destination_context import destination_context
from tests.support.wordpress import free_port
from tests.support.wordpress_posts import post, read_term_names


def test_the_agent_is_offered_the_sites_terms_and_a_models_category_is_not_created(
    harness, editor, wordpress
):
    wordpress.api("POST", "categories", name="Science & Tools")
    wordpress.api("POST", "tags", name="Tech")
    blog = wordpress.settings("admin") | {"featured_image": False}
    harness.configure({"blog": blog}, topics=1)
    usual, told = harness.agents.publisher, []
    harness.agents.publisher = lambda chat: (
        told.append(str(chat)) or usual(chat) | {"category": "Boats"}
    )

    [article] = harness.articles(harness.run())

    assert "one of Science & Tools" in told[0] and "synonym: Tech" in told[0]
    assert "must be one of" in told[1] and harness.content(article.id).tags == ("Tech", "科技")
    assert 'no category "Boats"' in harness.deliveries(article.id)["blog"].remote.notes[0]
    assert len(wordpress.api("GET", "categories")) == 2

    editor.edit(article.id, category="Ferries")
    assert read_term_names(wordpress, "categories", wordpress.posts()[0]["categories"]) == {
        "Ferries"
    }


def test_a_site_that_is_down_stops_no_run_and_a_listed_category_may_be_created(harness, editor):
    url = f"http://127.0.0.1:{free_port()}"
    blog = {"type": "wordpress", "url": url, "user": "a", "password": "secret-word"}
    harness.configure({"blog": blog}, topics=1)

    [article] = harness.articles(harness.run())
    editor.edit(article.id, title="Another title")

    assert not may_create_category(harness.services, article, 2)
    harness.configure({"blog": blog}, categories=["UNCATEGORIZED"])
    assert may_create_category(harness.services, article, 2)


def test_terms_match_whatever_their_case_and_outlast_an_outage(wordpress, connect):
    for route, name in (("categories", "R&D"), ("tags", "iPhone")):
        wordpress.api("POST", route, name=name)
    now = [system_clock()]
    blog = connect(context=destination_context(lambda: now[0]))

    blog.create(replace(post(tags=("IPHONE", "iphone"), category="r&d"), may_create_category=False))

    [stored] = wordpress.posts()
    assert read_term_names(wordpress, "tags", stored["tags"]) == {"iPhone"}
    assert read_term_names(wordpress, "categories", stored["categories"]) == {"R&D"}
    assert blog.fetch_terms() == SiteTerms(("R&D",), ("iPhone",))
    wordpress.plugin("http_response_code(503); exit;")
    now[0] += timedelta(days=1)
    assert blog.fetch_terms() == SiteTerms(("R&D",), ("iPhone",))


def test_the_default_category_is_known_by_its_new_name_without_asking_again(wordpress, blog):
    wordpress.api("POST", "categories/1", name="News & notes")
    assert blog.get_default_category() is None

    blog.fetch_terms()
    wordpress.plugin("http_response_code(503); exit;")

    assert blog.get_default_category() == "News & notes"
