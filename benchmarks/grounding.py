"""Measures the checks by code on altered figures and quotations, and on UHGEval's numbers.

    python -m benchmarks.grounding DATA

DATA is the folder that holds pages/ and grounding/. Exits with 1 if a target is missed.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cache
from pathlib import Path

from benchmarks.labelled_articles import make_document, read_json_lines
from benchmarks.planted_errors import Paraphrase, read_paraphrases
from publisher.checks.contract import CheckInput
from publisher.checks.report import run_code_checks
from publisher.domain.flags import UNCHECKED, Flag
from publisher.domain.posts import Content
from publisher.domain.stories import Document
from publisher.domain.text import Language
from publisher.sources.contract import Payload
from publisher.sources.pages import parse_page

MIN_CAUGHT, MAX_FALSE_ALARMS, MIN_INVENTED = 0.95, 0.05, 0.53
HALVES = ("development", "held-out")

Checker = Callable[[CheckInput], Sequence[Flag]]


@dataclass
class Tally:
    """A count of hits out of a total."""

    hits: int = 0
    total: int = 0

    def add(self, hit: object) -> None:
        self.hits += bool(hit)
        self.total += 1

    @property
    def share(self) -> float:
        return self.hits / self.total if self.total else 0

    def __str__(self) -> str:
        return f"{self.share:6.1%} ({self.hits}/{self.total})"


@dataclass
class PlantedErrorResults:
    """Tallies by language and by kind, and the sentences that went wrong."""

    caught: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    alarms: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    mistakes: list[str] = field(default_factory=list)

    def meets_targets(self, row: str) -> bool:
        """Return whether a language or kind has enough errors caught, and few false alarms."""
        caught, alarms = self.caught[row].share, self.alarms[row].share
        return caught >= MIN_CAUGHT and alarms <= MAX_FALSE_ALARMS


def flag_by_code(subject: CheckInput) -> Sequence[Flag]:
    """Run the checks that need no model, and return their flags."""
    return run_code_checks(subject).flags


@cache
def load_page(data: Path, name: str) -> Document:
    """Read a recorded page as a source document."""
    body = (data / "pages" / f"{name}.html").read_bytes()
    found = parse_page(Payload(body, "https://page.example/", "text/html"))
    return make_document(found.title, found.text)


def make_check_input(sentence: str, source: Document, language: Language) -> CheckInput:
    """Make a check's input from one sentence and its source."""
    return CheckInput(Content("", sentence.strip()), [source], language)


def measure_planted_errors(
    data: Path, paraphrases: Sequence[Paraphrase], check: Checker, *, cited: bool, seed: int = 0
) -> PlantedErrorResults:
    """Check each faithful sentence and its wrong versions, and count alarms and errors caught."""
    result = PlantedErrorResults()
    for each in paraphrases:
        source, mark = load_page(data, each.page), f"[S1.{each.passage}]" if cited else ""
        alarms = check(make_check_input(each.text + mark, source, each.language))
        for row in ("all", each.group, *each.kinds):
            result.alarms[row].add(alarms)
        result.mistakes += [f"false alarm: {each.text} {flag.reason}" for flag in alarms]
        # A flag that the faithful sentence got as well catches nothing.
        known = {(flag.kind, flag.doubted) for flag in alarms}
        for kind, wrong in each.plant_errors(seed):
            flags = check(make_check_input(wrong + mark, source, each.language))
            caught = any((f.kind, f.doubted) not in known and f.kind != UNCHECKED for f in flags)
            for row in ("all", each.group, kind):
                result.caught[row].add(caught)
            if not caught:
                result.mistakes.append(f"missed: {wrong} (for: {each.text})")
    return result


def keep_support_flags(flags: Sequence[Flag]) -> list[Flag]:
    """Keep only the flags about support.

    The public sets label nothing else, and their sentences often copy the source.
    """
    kinds = ("number", "quote", "name", "link", "speaker", "meaning")
    return [flag for flag in flags if flag.kind in kinds]


def measure_uhgeval(data: Path, check: Checker, limit: int | None = None) -> dict[str, Tally]:
    """Count the flagged among UHGEval's invented and real continuations about numbers."""
    tallies: dict[str, Tally] = defaultdict(Tally)
    rows = [
        row for row in read_json_lines(data / "grounding/uhgeval_zh.jsonl") if row["type"] == "num"
    ]
    for row in rows[:limit]:
        day = date.fromisoformat(row["broadcastDate"][:10])
        published = datetime(day.year, day.month, day.day, tzinfo=UTC)
        text = f"{row['newsBeginning']}\n{row['newsRemainder']}".replace("\n", "\n\n")
        source = make_document(row["headLine"], text, published)
        for name, key in (("invented", "hallucinatedContinuation"), ("real", "realContinuation")):
            flags = keep_support_flags(check(make_check_input(row[key], source, "zh")))
            tallies[f"{name}, flagged"].add(flags)
            tallies[f"{name}, number flag"].add(any(flag.kind == "number" for flag in flags))
    return tallies


def report_planted(options: argparse.Namespace, check: Checker) -> Iterator[bool]:
    """Print the figures on planted errors, and yield whether each row meets its targets."""
    for half in [options.half] if options.half else HALVES:
        paraphrases = [each for each in read_paraphrases() if each.half == half][: options.limit]
        for cited in (True, False):
            result = measure_planted_errors(
                options.data, paraphrases, check, cited=cited, seed=options.seed
            )
            print(f"\nPlanted errors, {half} set, {'with' if cited else 'without'} citations")
            for row in ("all", "zh", "en", "cross", "number", "date", "version", "quote"):
                if row in result.caught:
                    met = result.meets_targets(row)
                    caught, alarms = str(result.caught[row]), str(result.alarms[row])
                    verdict = "" if met else "  MISSED"
                    print(f"  {row:8} caught {caught:17} false alarms {alarms}{verdict}")
                    yield met
            if options.mistakes:
                print(*result.mistakes, sep="\n")


def report_public(options: argparse.Namespace, check: Checker) -> bool:
    """Print the figures on UHGEval, and return whether its targets are met."""
    tallies = measure_uhgeval(options.data, check, options.limit)
    print("\nUHGEval, type num")
    for name, tally in tallies.items():
        print(f"  {name:22} {tally}")
    enough = tallies["invented, flagged"].share >= MIN_INVENTED
    return enough and not tallies["real, number flag"].hits


def main() -> int:
    """Run the benchmark, print its figures, and return 1 if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=HALVES, help="only this set of the paraphrases")
    parser.add_argument("--limit", type=int, help="only the first rows of each set")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--mistakes", action="store_true", help="print each miss and false alarm")
    options = parser.parse_args()
    met = [*report_planted(options, flag_by_code), report_public(options, flag_by_code)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
