import pytest

from publisher.config.sources import SourceSettings
from publisher.domain.stories import Listing, SourceItem, Story
from publisher.sources.ranking import passes_filters, shortlist_stories
from publisher.storage.sources import listing_to_rows
from tests.support.stored_items import NOW, make_item


def story(title="News", source=None, **fields):
    return Story((make_item(title, source, **fields),))


def source(**fields):
    return SourceSettings(url="https://wire.example/feed", **fields)


def rises_in_order(*stories, **options):
    """Ties go to the older id, so only a higher score can reverse the order."""
    return shortlist_stories(stories, NOW, len(stories), **options) == list(reversed(stories))


def test_independent_reports_beat_echoes_which_beat_one_report():
    def reported(*urls):
        return Story(tuple(make_item("News", url=f"https://{url}") for url in urls))

    assert rises_in_order(
        story(),
        reported("tech.wire.example/1", "news.wire.example/2"),
        reported(*["wire.example/3"] * 3),
        reported("wire.example/4", "post.example/1"),
    )


def test_heat_counts_within_its_own_list():
    assert rises_in_order(story(), story(standing=0.2), story(standing=1))


def test_age_keeps_lowering_rank():
    assert rises_in_order(*(story(days=days) for days in (4000, 3000, 30, 1, 0)))
    assert rises_in_order(story(days=4000), story(source="a", days=2000), story("B", "a", days=900))


def test_an_interest_counts_most_in_the_title():
    stories = story("He said so"), story(lead="It uses AI."), story("国产芯片量产")

    assert rises_in_order(*stories, interests=["AI", "芯片"])


def test_a_sources_weight_counts():
    sources = {"light": source(weight=0.5), "heavy": source(weight=2)}

    assert rises_in_order(story(source="light"), story(), story(source="heavy"), sources=sources)


def test_one_source_does_not_fill_the_list():
    quiet = story(days=3)

    best = shortlist_stories([*(story(source="loud") for _ in range(100)), quiet], NOW, 10)

    assert len(best) == 10 and quiet in best


@pytest.mark.parametrize(
    ("word", "title", "found"),
    [
        ("AI", "He said it again", False),
        ("AI", "国产ＡＩ芯片", True),
        ("AI", "An ai-made film", True),
        ("大模型", "开源大模型发布", True),
        ("AI 芯片", "AI芯片", True),
        ("open source", "Open-source tools", True),
        ("robot", "Orchard robots", True),
        ("databases", "A database", True),
        ("battery", "Recycled batteries", True),
        ("news", "A new phone", False),
        ("Java", "JavaScript tips", False),
        ("C++", "C++26 is done", True),
        ("C++", "C is old", False),
        ("GPT", "GPT5 is here", True),
        ("iPhone 1", "iPhone 17", False),
        ("(", "Plain", False),
    ],
)
def test_words_match_whole_in_either_language(word, title, found):
    assert passes_filters(make_item(title), source(include=[word])) is found
    assert passes_filters(make_item(title), source(exclude=[word])) is not found


def test_exclude_wins_and_the_lead_counts_too():
    settings = source(include=["robot"], exclude=["sponsored"])

    assert not passes_filters(make_item("Robots", lead="Sponsored post"), settings)
    assert passes_filters(make_item("Harvest", lead="A robot did it."), settings)
    assert passes_filters(make_item("Anything"), source())


def test_a_word_past_the_lead_does_not_count():
    listing = Listing("Wire", (SourceItem("1", "Robots", text="word " * 100 + "sponsored"),))
    [row] = listing_to_rows(listing, lambda item: item.key, ranked=False).values()

    assert passes_filters(make_item("Robots", lead=row["lead"]), source(exclude=["sponsored"]))
