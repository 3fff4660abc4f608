"""Tokens for a whole deep dive on four given pages, with the same replies for any version.

    python -m benchmarks.deep_dive DATA_FOLDER [--baseline CHECKOUT]

The folder holds `pages/`. Needs the `test` and `bench` extras. The replies are model-written.
With a baseline, exits 1 if a run takes more than half of that version's tokens.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.tokens import Chat, CountedCall, CountingModel, load_encoding
from publisher.domain.citations import parse_citations, renumber_citations
from tests.support.agents import Agents, find_role, get_task
from tests.support.home import TestHome
from tests.support.model import ModelStandIn
from tests.support.prerequisites import ROOT
from tests.support.starters import DeepDiveAgents, parse_request
from tests.support.web import Reply, Site

MAX_SHARE = 0.5
QUESTIONS = 5
CASES = Path(__file__).parent / "data" / "deep_dives"
ROLES = ("planner", "researcher", "writer", "publisher", "checker", "mender")
_SENTENCE_END = re.compile(r"\][.。]")
_ADDRESS = re.compile(rb"""(?:https?:|(?<=["']))//(?!schema\.org)""")


@dataclass(frozen=True)
class Case:
    """A subject, its recorded pages, and what a capable model answered at each step."""

    language: str
    topic: str
    pages: dict[str, str]  # the first words of each one's title, as the summaries number them
    summaries: dict[str, str]  # by question
    draft: str | None  # if None, the summaries one after another
    packaging: dict[str, Any]

    def shorten(self) -> "Case":
        """Return the case as a terse model would answer it: a sentence for each question."""
        firsts = {q: text[: _SENTENCE_END.search(text).end()] for q, text in self.summaries.items()}
        return replace(self, summaries=firsts, draft=None)


class ScriptedAgents(Agents):
    """Gives a case's replies, and counts the passages that a researcher cites but was not shown."""

    def __init__(self, model: ModelStandIn, case: Case) -> None:
        super().__init__(model)
        self.case = case
        self.unseen: dict[str, int] = {}  # by question, of the passages that its summary cites

    def __call__(self, chat: Chat) -> object:
        return getattr(self, identify_agent(chat))(chat)

    def planner(self, chat: Chat) -> object:
        numbered = enumerate(self.case.summaries, 1)
        return {"questions": [{"id": n, "question": question} for n, question in numbered]}

    def researcher(self, chat: Chat) -> object:
        question = parse_request(chat)["question"]
        shown = get_task(chat)
        numbers = {
            n: int(re.search(rf"^S(\d)\W+{re.escape(title)}", shown, re.MULTILINE)[1])
            for n, title in enumerate(self.case.pages.values(), 1)
        }
        summary = renumber_citations(self.case.summaries[question], numbers)
        self.unseen[question] = sum(f"[{each}]" not in shown for each in parse_citations(summary))
        return {"summary": summary}

    def writer(self, chat: Chat) -> object:
        summaries = [line for line in get_task(chat).splitlines() if _SENTENCE_END.search(line)]
        draft = self.case.draft or "\n\n".join([f"# {self.case.packaging['title']}", *summaries])
        self.written.append(draft)
        return draft

    def publisher(self, chat: Chat) -> object:
        wants_more = "other_titles" in chat["messages"][0]["content"]
        return {k: v for k, v in self.case.packaging.items() if wants_more or k != "other_titles"}

    def checker(self, chat: Chat) -> object:
        verdicts = self.verdicts(chat)
        if "Proof by" in chat["messages"][0]["content"]:
            return verdicts
        return verdicts | {"supported": list(verdicts["supported"])}  # It asks for no proof.


def identify_agent(chat: Chat) -> str:
    """Name the agent that sent a request."""
    return DeepDiveAgents.find_own_role(chat) or find_role(chat)


def run_deep_dive(case: Case, data: Path, checkout: Path, model: ModelStandIn) -> None:
    """Run the checkout's own command in a new home, on the case's pages served from loopback."""
    with tempfile.TemporaryDirectory() as folder, Site() as site:
        home = TestHome(Path(folder))
        home.env["PYTHONPATH"] += f"{os.pathsep}{checkout.resolve()}"
        home.use(model)
        home.settings()
        home.workflow(language=case.language, sources=[f"{site.url}/unused"])
        home.run("init", "--starter", "deep-dive", "--language", case.language)
        workflow = home.path / "workflows" / "deep-dive" / "workflow.yaml"
        text = workflow.read_text(encoding="utf-8")
        home.write(workflow, re.sub(r"questions: \d+", f"questions: {QUESTIONS}", text))
        sources = []
        for name in case.pages:
            recorded = (data / "pages" / f"{name}.html").read_bytes()
            body = _ADDRESS.sub(f"{site.url}/".encode(), recorded)
            page = Reply(body, headers={"Content-Type": "text/html"})
            sources += ["--source", site.serve(f"/{name}", page)]
        home.run("run", "deep-dive", "--topic", case.topic, *sources)


def measure(case: Case, data: Path, checkout: Path, name: str) -> int:
    """Run a case on a checkout, print where its tokens go, and return their total."""
    with CountingModel(load_encoding(), identify_agent) as model:
        agents = ScriptedAgents(model, case)
        run_deep_dive(case, data, checkout, model)
    if (checks := sum(each.agent == "checker" for each in model.counted_calls)) != 1:
        sys.exit(f"The stand-in's verdicts were not taken at once: {checks} calls.")
    print(f"\n{name:<20}{'calls':>6}{'sent':>9}{'received':>10}")
    for role in ROLES:
        print_row(role, [each for each in model.counted_calls if each.agent == role])
    cited = sum(len(parse_citations(each)) for each in case.summaries.values())
    total = sum(each.sent + each.received for each in model.counted_calls)
    print(f"  {total:,} tokens. Researchers were shown {cited - sum(agents.unseen.values())} of")
    print(f"  the {cited} passages that their summaries cite.")
    return total


def print_row(role: str, counted: list[CountedCall]) -> None:
    """Print one agent's calls and tokens."""
    sent, received = sum(c.sent for c in counted), sum(c.received for c in counted)
    print(f"  {role:<18}{len(counted):>6}{sent:>9,}{received:>10,}")


def main() -> int:
    """Run the benchmark, print its figures, and return 1 if the target is missed."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--baseline", type=Path, help="a checkout of the version to compare with")
    arguments, is_missed = parser.parse_args(), False
    for file in sorted(CASES.glob("*.json")):
        full = Case(**json.loads(file.read_text(encoding="utf-8")))
        for name, case in {
            f"{file.stem}, long": full,
            f"{file.stem}, short": full.shorten(),
        }.items():
            tokens = measure(case, arguments.data, ROOT, name)
            if arguments.baseline:
                share = tokens / measure(case, arguments.data, arguments.baseline, "baseline")
                print(f"\n{name}: {share:.1%} of the baseline (target: at most {MAX_SHARE:.0%})")
                is_missed |= share > MAX_SHARE
    return int(is_missed)


if __name__ == "__main__":
    sys.exit(main())
