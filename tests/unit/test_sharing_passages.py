from datetime import UTC, datetime

from publisher.domain.stories import Document
from publisher.sources.selection import share_among_questions

FERRIES = ("Ferry fares rise in May.", "Fares for bicycles stay.", "Two crossings were cancelled.")
ROBOTS = ("Robots pick apples.", "Growers rent the robots.")
RECIPES = ("Knead the dough.",)


def test_a_passage_past_every_budget_goes_to_one_question_that_its_page_bears_on():
    now = datetime(2026, 1, 5, tzinfo=UTC)
    pages = [Document("", None, "", None, now, each) for each in (FERRIES, ROBOTS, RECIPES)]

    shares = share_among_questions(pages, ["ferry fares", "robots"], 2, lambda _: 1)

    assert shares == [[[1, 2, 3], [], []], [[], [1, 2], []]]
