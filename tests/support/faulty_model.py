"""One run of the pipeline against a model that gives a share of its replies a fault."""

import json
import re
from collections import Counter
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from random import Random

from publisher.llm.openai_chat import OpenAIChat
from tests.support.agents import Agents, find_role, parse_sentences, parse_stories
from tests.support.harness import HEADLINES, Harness
from tests.support.home import TestHome
from tests.support.model import Calls, ModelStandIn, Says, calls, refusal
from tests.support.web import Site

FAULTS = ("bad_json", "unknown_tool", "absurd", "loop", "cut_off", "empty", "http_429", "http_500")

# Model-written, and fictional.
TITLE = "A database that looks after itself"
BODY = """\
Quillon has released a database that mends its own damage [S1.1]. Those who built it say the \
job took most of a year [S1.1].

More people get to try it in spring [S1.1]. The team has promised to share its findings even if \
they are poor [S1.1].

That promise is worth holding them to, since few makers of such tools report their failures. \
Until then, a careful reader should keep making backups."""
# The writer's reply has one mistake that code finds, and one that only the checker can.
MISTAKES = {
    "More people get to try it in spring [S1.1].": "Some 4,000 firms try it in spring [S1.1].",
    "The team has promised to share its findings even if they are poor [S1.1].": (
        "The team will keep its findings secret [S1.1]."
    ),
}
PACKAGING = {
    "title": "Quillon's self-mending database",
    "digest": 'It "heals itself", and a wider trial is coming.',
    "tags": ["databases", "reliability"],
    "category": "Software",
    "slug": "quillon-database",
}
_ABSURD_ANSWERS = {
    "topic": {"topics": [{"story_id": 10**30, "angle": "Anything", "reason": "Because"}]},
    "publisher": PACKAGING | {"title": "very " * 2000},
    "checker": {"unsupported": [{"n": -7, "reason": "No"}], "supported": [10**30]},
    "mender": {"fixes": [{"n": 10**30, "text": "Anything."}]},
}
_VALID_CALLS = {"topic": ("recall_memory", {"query": "databases"})}


class CorrectAgents(Agents):
    """Agents that produce the known article, after mending two mistakes in it."""

    def topic(self, chat):
        story = next(n for n, line in parse_stories(chat).items() if HEADLINES[0] in line)
        if len(chat["messages"]) == 2:
            return calls(("read_story", {"story_id": story}))
        return self.picks([story])

    def writer(self, chat):
        body = BODY
        for right, wrong in MISTAKES.items():
            body = body.replace(right, wrong)
        return f"# {TITLE}\n\n{body}"

    def publisher(self, chat):
        return PACKAGING

    def checker(self, chat):
        return self.verdicts(chat, "secret")

    def mender(self, chat):
        listed = parse_sentences(chat).items()
        fixes = [(n, right) for n, text in listed for right in MISTAKES if MISTAKES[right] in text]
        return {"fixes": [{"n": n, "text": right} for n, right in fixes]}


class FaultyAgents:
    """Each reply has a fault with the chance `share`. A loop also takes the next 1 to 4 replies."""

    def __init__(self, model, seed, share):
        self.correct, self.random, self.share = CorrectAgents(model), Random(seed), share
        self.replies = Counter()  # by role and fault; None for a correct one
        self._looping = Counter()
        model.respond = self

    def __call__(self, chat):
        role, fault = find_role(chat), None
        if self._looping[role]:
            fault = "loop"
        elif self.random.random() < self.share:
            fault = self.random.choice(FAULTS)
        self.replies[role, fault] += 1
        return getattr(self, fault)(role, self.correct(chat)) if fault else self.correct(chat)

    def bad_json(self, role, correct):
        if isinstance(correct, Calls):
            return calls((correct.wanted[0][0], "{story_id: one,"))
        text = json.dumps({"article": correct} if isinstance(correct, str) else correct)
        return self.random.choice(
            [
                text.replace('\\"', '"').replace("}", ",}"),
                repr(json.loads(text)),
                text.replace(', "', ' "', 1),
                text[:-1],
                "Certainly! I have looked at everything, and it all seems fine to me.",
            ]
        )

    def unknown_tool(self, role, correct):
        return calls((self.random.choice(["browse", "publish_now", "工具"]), {"url": "x"}))

    def absurd(self, role, correct):
        if role in _ABSURD_ANSWERS and self.random.random() < 0.5:
            return _ABSURD_ANSWERS[role]
        value = self.random.choice([-1, 10**30, "x" * 5000, None, [[]]])
        if role == "writer":
            return calls(("read_more", {"source": value, "passage": value}))
        return calls(("read_story", {"story_id": value}))

    def loop(self, role, correct):
        self._looping[role] = (self._looping[role] or self.random.randint(2, 5)) - 1
        return calls(_VALID_CALLS.get(role, ("read_more", {"source": 1, "passage": 1})))

    def cut_off(self, role, correct):
        """Stop within a word, half the time with no sign of it in `finish_reason`."""
        if isinstance(correct, Calls):
            return calls((correct.wanted[0][0], '{"story_'))
        text = correct if isinstance(correct, str) else json.dumps(correct)
        end = self.random.choice([found.end() for found in re.finditer(r"\w(?=\w)", text)])
        return Says(text[:end], self.random.choice(["length", "stop"]))

    def empty(self, role, correct):
        return Says(self.random.choice([None, "", " \n"]))

    def http_429(self, role, correct):
        wait = self.random.choice([{}, {"Retry-After": "2"}, {"Retry-After": "60"}])
        return refusal(429, "Rate limit reached.", "rate_limit_exceeded", wait)

    def http_500(self, role, correct):
        return refusal(500, "The server had an error.")


@dataclass(frozen=True)
class RunEnding:
    """`draft` is judged against the correct replies above, never by the product's own checks.

    valid: the mended article with the publisher's fields, staged in the Markdown folder.
    untitled: the same article, still under the writer's title.
    broken: any other draft, a digest included.
    """

    draft: str | None
    flagged: bool
    detail: str
    replies: Counter


def run_with_faulty_model(folder, seed, share=0.22):
    """Make one seeded run in a new home, and return what kind of draft it left."""
    with Site() as site, ModelStandIn() as model:
        harness = Harness(TestHome(folder), site, model)
        harness.configure(topics=1)

        def jump(seconds):
            harness.clock_offset += timedelta(seconds=seconds)

        harness.services = replace(harness.services, connect_model=partial(OpenAIChat, sleep=jump))
        agents = FaultyAgents(model, seed, share)
        run = harness.run()
        harness.work(max_wait=timedelta(hours=1))
        run = harness.store.runs.get(run.id)
        drafts = [article for article in harness.articles(run) if article.revision]
        if not drafts:
            return RunEnding(None, False, f"{run.status}: {run.fault}", agents.replies)
        content, flags = harness.content(drafts[0].id), harness.flags(drafts[0].id)
        staged = [file.read_text(encoding="utf-8") for file in harness.home.markdown_files]
        detail = f"{content} {[flag.reason for flag in flags]}"
        return RunEnding(_classify_draft(content, staged), bool(flags), detail, agents.replies)


def _classify_draft(content, staged):
    if content.markdown.strip() != BODY or len(staged) != 1 or BODY[-30:] not in staged[0]:
        return "broken"
    fields = {name: getattr(content, name) for name in PACKAGING} | {"tags": list(content.tags)}
    return "valid" if fields == PACKAGING else "untitled" if content.title == TITLE else "broken"
