"""Measures the claim checks on planted errors, UHGEval and QAGS.

    python -m benchmarks.grounding DATA [--model]

DATA is the folder that holds pages/ and grounding/. Exits with 1 if a target is missed.
"""

import argparse
import json
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.planted_errors import Paraphrase, read_paraphrases
from publisher.agent.loop import AgentLoop
from publisher.checks.contract import CheckInput
from publisher.checks.report import run_code_checks
from publisher.config.home import Home
from publisher.config.templates import load_prompts, render_prompt
from publisher.domain.errors import PublisherError
from publisher.domain.flags import UNCHECKED, Flag
from publisher.domain.posts import Content
from publisher.domain.stories import Document
from publisher.domain.text import Language
from publisher.llm.openai_chat import OpenAIChat
from publisher.pipeline.judge import Verdicts, judge_sentences
from publisher.sources.contract import Payload
from publisher.sources.pages import parse_page
from publisher.sources.passages import split_passages

MIN_CAUGHT, MAX_FALSE_ALARMS, MIN_INVENTED = 0.95, 0.05, 0.53
READ_AT = datetime(2026, 1, 1, tzinfo=UTC)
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


@dataclass
class ModelChecker:
    """Code and model together. A sentence that the model fails on keeps only the code's flags."""

    model: OpenAIChat
    prompts: Mapping[str, str]
    failures: Counter[str] = field(default_factory=Counter)

    def __call__(self, subject: CheckInput) -> Sequence[Flag]:
        language = subject.language or "en"
        shared = {"today": READ_AT.date()}

        def ask(
            _: int, values: Mapping[str, object], complete: Callable[[Verdicts], None]
        ) -> Verdicts:
            instructions = render_prompt(self.prompts, language, "check", **shared)
            request = render_prompt(self.prompts, language, "check.task", **shared, **values)
            agent = AgentLoop("checker", self.model, instructions, (), Verdicts)
            return agent.run(request, check=complete).value

        try:
            return [*flag_by_code(subject), *judge_sentences(subject, ask)]
        except PublisherError as error:
            if not self.failures:
                print(f"The model check failed: {error}", file=sys.stderr)
            self.failures[error.kind] += 1
            return flag_by_code(subject)


def make_model_checker() -> ModelChecker:
    """Build a checker with the model that the LLM_* variables configure, or exit."""
    with TemporaryDirectory() as empty:
        settings = Home.load(Path(empty), os.environ).model
        if settings is None:
            sys.exit("--model needs LLM_BASE_URL, LLM_API_KEY and LLM_MODEL.")
        return ModelChecker(OpenAIChat(settings), load_prompts(Path(empty)))


def make_document(title: str, text: str, published: datetime | None = None) -> Document:
    """Make a source document from a title and a text."""
    return Document(title, None, "", published, READ_AT, split_passages(text))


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


def read_json_lines(path: Path) -> list[dict]:
    """Read a file that has one JSON object on each line."""
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def keep_support_flags(flags: Sequence[Flag]) -> list[Flag]:
    """Keep only the flags about support.

    The public sets label nothing else, and their sentences often copy the source.
    """
    kinds = ("number", "quote", "name", "link", "unsupported")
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


def measure_qags(path: Path, check: Checker, limit: int | None = None) -> tuple[Tally, Tally]:
    """Count the flagged among QAGS's unsupported sentences, and among its supported ones."""
    caught, alarms = Tally(), Tally()
    for row in read_json_lines(path)[:limit]:
        # The CNN/DM articles were tokenised, which split 3,800 and 2.4 after the mark.
        source = make_document("", re.sub(r"(\d,(?= \d{3}\b)|\d\.(?= \d)) ", r"\1", row["article"]))
        for each in row["sentences"]:
            votes = each["supported_votes"]
            tally = alarms if votes.count("yes") * 2 > len(votes) else caught
            tally.add(keep_support_flags(check(make_check_input(each["sentence"], source, "en"))))
    return caught, alarms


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
    """Print the figures on UHGEval and QAGS, and return whether UHGEval's targets are met."""
    tallies = measure_uhgeval(options.data, check, options.limit)
    print("\nUHGEval, type num")
    for name, tally in tallies.items():
        print(f"  {name:22} {tally}")
    print("\nQAGS")
    for name in ("qags_cnndm", "qags_xsum"):
        caught, alarms = measure_qags(
            options.data / "grounding" / f"{name}.jsonl", check, options.limit
        )
        balanced = (caught.share + 1 - alarms.share) / 2
        print(f"  {name:11} balanced accuracy {balanced:.1%}, caught {caught}, alarms {alarms}")
    enough = tallies["invented, flagged"].share >= MIN_INVENTED
    return enough and not tallies["real, number flag"].hits


def main() -> int:
    """Run the benchmark, print its figures, and return 1 if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", action="store_true", help="add the model that LLM_* configures")
    parser.add_argument("--half", choices=HALVES, help="only this set of the paraphrases")
    parser.add_argument("--limit", type=int, help="only the first rows of each set")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--mistakes", action="store_true", help="print each miss and false alarm")
    options = parser.parse_args()
    model = make_model_checker() if options.model else None
    check = model or flag_by_code
    met = [*report_planted(options, check), report_public(options, check)]
    if model:
        print(f"\nModel checks that failed: {dict(model.failures) or 'none'}")
    return 0 if all(met) and not (model and model.failures) else 1


if __name__ == "__main__":
    sys.exit(main())
