"""Measures the checks on errors of the kinds that models really make, and on four public sets.

    python -m benchmarks.real_errors DATA [--model] [--set NAME] [--development]

DATA is the folder that holds pages/ and grounding/. Exits with 1 if a target is missed.
"""

import argparse
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.grounding import Tally
from benchmarks.labelled_articles import (
    MIN_SENTENCES,
    PUBLIC_SETS,
    READ_AT,
    WRITTEN_SETS,
    Label,
    LabelledArticle,
)
from publisher.app import open_services
from publisher.articles.reports import ReportBuilder
from publisher.checks.contract import CheckInput
from publisher.checks.repointing import find_wrong_citations
from publisher.config.home import Home
from publisher.config.step_settings import StepSettings
from publisher.config.templates import load_prompts, render_prompt
from publisher.domain.citations import CITATION_GROUP
from publisher.domain.errors import PublisherError
from publisher.domain.flags import Flag, Report
from publisher.domain.journal import Journal
from publisher.domain.parallel import map_in_threads
from publisher.library.journal_file import EntriesInFile
from publisher.pipeline.agents import AgentFactory
from publisher.pipeline.judge import check_by_model

MIN_CAUGHT_BY_CODE, MIN_CAUGHT_WITH_MODEL, MAX_FALSE_DOUBTS, MIN_BALANCED = 0.35, 0.95, 0.03, 0.8
# The public sets label only support, and their sentences often copy the source.
_NOT_ABOUT_SUPPORT = {"copied", "cut_off", "language", "personal", "placeholder", "stock_phrase"}


@dataclass(frozen=True)
class Outcome:
    """What checking one article found."""

    article: LabelledArticle
    flags: Sequence[Flag]
    repointed: Sequence[str] = ()  # the sentences whose citations were corrected
    failure: str | None = None  # why the model's verdicts did not count

    def find_doubts(self, label: Label) -> list[Flag]:
        """Return the flags on any sentence of a labelled text."""
        text = CITATION_GROUP.sub("", label.text)
        return [f for f in self.flags if f.sentence and CITATION_GROUP.sub("", f.sentence) in text]


def check_article(article: LabelledArticle, agents: AgentFactory | None, repoint: bool) -> Outcome:
    """Check an article as a run does, but with no mending. Without `agents`, by code alone."""
    content = article.content
    builder = ReportBuilder(CheckInput(content, tuple(article.sources), article.language), None)
    if agents is None:
        return Outcome(article, builder.by_code(content).flags)
    prompts = load_prompts(agents.services.home.path)
    render = partial(render_prompt, prompts, article.language, today=READ_AT.date())
    try:
        journal = agents.journal.within(article.name)
        report = check_by_model(builder, content, Report(), agents, render, journal)
    except PublisherError as error:
        return Outcome(article, builder.by_code(content).flags, failure=str(error))
    if not repoint:
        return Outcome(article, report.flags)
    wrong = find_wrong_citations(builder.build_input(content), report.proofs)
    _, report = builder.repoint_citations(content, report)
    return Outcome(article, report.flags, [sentence.raw for sentence in wrong])


def count(outcomes: Sequence[Outcome], ignored: set[str], show: bool) -> dict[str, Tally]:
    """Count the errors that were caught, also by kind, and the right sentences doubted."""
    tallies: dict[str, Tally] = defaultdict(Tally)
    for outcome in outcomes:
        for label in outcome.article.labels:
            doubts = [flag for flag in outcome.find_doubts(label) if flag.kind not in ignored]
            hit = bool(doubts) or (label.error == "citation" and label.text in outcome.repointed)
            for row in ("caught", f"caught: {label.error}") if label.error else ("false doubts",):
                tallies[row].add(hit)
            if show and hit != bool(label.error):
                reasons = [f"{flag.kind}: {flag.reason}" for flag in doubts] or "missed"
                print(f"  {outcome.article.name}: {label.text} {reasons}")
    return tallies


def take_sentences(articles: Iterable[LabelledArticle], wanted: int) -> Iterator[LabelledArticle]:
    """Yield the first articles that together have so many labels."""
    for article in articles:
        yield article
        if (wanted := wanted - len(article.labels)) <= 0:
            return


def measure(name: str, options: argparse.Namespace, agents: AgentFactory | None) -> bool:
    """Print the figures of one set, and return whether it meets its target."""
    is_public = name in PUBLIC_SETS
    articles = (WRITTEN_SETS | PUBLIC_SETS)[name](options.data, not options.development)
    chosen = list(take_sentences(articles, options.sentences) if is_public else articles)
    check = partial(check_article, agents=agents, repoint=not is_public)
    outcomes = map_in_threads(check, chosen, options.at_once)
    print(f"\n{name}: {len(chosen)} articles")
    tallies = count(outcomes, _NOT_ABOUT_SUPPORT if is_public else set(), options.mistakes)
    for row, tally in sorted(tallies.items()):
        print(f"  {row:24} {tally}")
    for outcome in filter(lambda each: each.failure, outcomes):
        print(f"  {outcome.article.name} was checked by code alone: {outcome.failure}")
    caught, false = tallies["caught"].share, tallies["false doubts"].share
    if is_public:
        print(f"  {'balanced accuracy':24} {(caught + 1 - false) / 2:6.1%}")
        return not agents or (caught + 1 - false) / 2 >= MIN_BALANCED
    least = MIN_CAUGHT_WITH_MODEL if agents else MIN_CAUGHT_BY_CODE
    return caught >= least if name == "planted" else false <= MAX_FALSE_DOUBTS


def main() -> int:
    """Run the benchmark, print its figures, and return 1 if a target is missed."""
    names = [*WRITTEN_SETS, *PUBLIC_SETS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", action="store_true", help="add the model that LLM_* configures")
    parser.add_argument("--set", choices=names, action="append", help="only this set")
    parser.add_argument("--development", action="store_true", help="the half that may be tuned on")
    parser.add_argument("--sentences", type=int, default=MIN_SENTENCES, help="of a public set")
    parser.add_argument("--at-once", type=int, default=4, help="how many requests at a time")
    parser.add_argument("--keep", type=Path, help="a home that keeps the replies, for another run")
    parser.add_argument("--mistakes", action="store_true", help="print each miss and false doubt")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        folder, met = options.keep or Path(temporary), []
        services = open_services(Home.load(folder, os.environ), create=True)
        if options.model and services.home.model is None:
            sys.exit("--model needs LLM_BASE_URL, LLM_API_KEY and LLM_MODEL.")
        for name in options.set or names:
            half = "development" if options.development else "held-out"
            journal = Journal(EntriesInFile(folder / f"{name}-{half}.jsonl"))
            agents = AgentFactory(services, StepSettings(name="check"), journal)
            met.append(measure(name, options, agents if options.model else None))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
