"""An article whose sentences have proof, doubts and mends. Model-written, and fictional."""

from tests.support.agents import get_task, parse_sentences
from tests.support.feeds import article_page

PRICE_WORDS = "The company charges $40 a month for it."
PAGE = [
    "Quillon said on Tuesday that its database repaired 1,200 damaged tables during a trial at "
    "the port authority, with nobody on duty, and that the trial will be repeated in spring.",
    f"{PRICE_WORDS} Rivals doubt that the method works on large tables, "
    "and no independent laboratory has yet examined the results or the code behind them.",
]
PRICE = "A subscription costs $40 a month [S1.1]."
OPINION = "Anyone who has been woken at night by a broken table will want it to work."
SOUND = [
    "A database that mends itself has had its first outing at a port [S1.1].",
    PRICE,
    "Competitors are not convinced that it will cope with bigger tables [S1.1].",
    OPINION,
]
WRONG_NUMBER = "By its maker's count, it fixed 2,100 tables unattended [S1.1]."
WRONG_FACT = "A university laboratory has confirmed the results [S1.1]."
DANGLING = "That should reassure nervous buyers."


def write_article(harness, *more, fix=None):
    """Run the workflow with these sentences added, and the first flagged one mended to `fix`."""
    agents = harness.agents

    def checker(chat):
        verdicts = agents.verdicts(chat, "confirmed the results. [S")
        for n, text in parse_sentences(chat).items():
            if "subscription" in text and n in verdicts["supported"]:
                letter = get_task(chat).partition(f"]{PRICE_WORDS}")[0][-1]
                verdicts["supported"][n] = f"1.1{letter}"
        return verdicts

    harness.site.serve("/wire/0", article_page("Quillon", PAGE))
    harness.news.entries[1:] = []
    harness.configure()
    agents.writer = lambda _: "# A database mends itself\n\n" + " ".join([*SOUND, *more])
    agents.checker = checker
    if fix is not None:
        agents.mender = lambda _: {"fixes": [{"n": 1, "text": fix}]}
    return harness.articles(harness.run())[0].id
