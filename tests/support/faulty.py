"""One run of the pipeline against a model that spoils a share of its replies."""

import json
import re
from collections import Counter
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from random import Random

from publisher.llm.openai_chat import OpenAIChat
from tests.support.agents import Agents, role_of, sentences_in, stories_in
from tests.support.home import TestHome
from tests.support.model import Calls, ModelStandIn, Says, calls, refusal
from tests.support.newsroom import HEADLINES, Newsroom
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
_SOUND_CALLS = {"topic": ("recall_memory", {"query": "databases"})}


class SoundAgents(Agents):
    def topic(self, chat):
        story = next(n for n, line in stories_in(chat).items() if HEADLINES[0] in line)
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
        listed = sentences_in(chat).items()
        fixes = [(n, right) for n, text in listed for right in MISTAKES if MISTAKES[right] in text]
        return {"fixes": [{"n": n, "text": right} for n, right in fixes]}


class FaultyAgents:
    """Each reply is spoiled with the chance `share`. A loop also takes the next 1 to 4 replies."""

    def __init__(self, model, seed, share):
        self.sound, self.random, self.share = SoundAgents(model), Random(seed), share
        self.replies = Counter()  # by role and fault; None for a sound one
        self._looping = Counter()
        model.respond = self

    def __call__(self, chat):
        role, fault = role_of(chat), None
        if self._looping[role]:
            fault = "loop"
        elif self.random.random() < self.share:
            fault = self.random.choice(FAULTS)
        self.replies[role, fault] += 1
        return getattr(self, fault)(role, self.sound(chat)) if fault else self.sound(chat)

    def bad_json(self, role, sound):
        if isinstance(sound, Calls):
            return calls((sound.wanted[0][0], "{story_id: one,"))
        text = json.dumps({"article": sound} if isinstance(sound, str) else sound)
        return self.random.choice(
            [
                text.replace('\\"', '"').replace("}", ",}"),
                repr(json.loads(text)),
                text.replace(', "', ' "', 1),
                text[:-1],
                "Certainly! I have looked at everything, and it all seems fine to me.",
            ]
        )

    def unknown_tool(self, role, sound):
        return calls((self.random.choice(["browse", "publish_now", "工具"]), {"url": "x"}))

    def absurd(self, role, sound):
        if role in _ABSURD_ANSWERS and self.random.random() < 0.5:
            return _ABSURD_ANSWERS[role]
        value = self.random.choice([-1, 10**30, "x" * 5000, None, [[]]])
        if role == "writer":
            return calls(("read_more", {"source": value, "passage": value}))
        return calls(("read_story", {"story_id": value}))

    def loop(self, role, sound):
        self._looping[role] = (self._looping[role] or self.random.randint(2, 5)) - 1
        return calls(_SOUND_CALLS.get(role, ("read_more", {"source": 1, "passage": 1})))

    def cut_off(self, role, sound):
        """Within a word, and half the time with no sign of it in `finish_reason`."""
        if isinstance(sound, Calls):
            return calls((sound.wanted[0][0], '{"story_'))
        text = sound if isinstance(sound, str) else json.dumps(sound)
        end = self.random.choice([found.end() for found in re.finditer(r"\w(?=\w)", text)])
        return Says(text[:end], self.random.choice(["length", "stop"]))

    def empty(self, role, sound):
        return Says(self.random.choice([None, "", " \n"]))

    def http_429(self, role, sound):
        wait = self.random.choice([{}, {"Retry-After": "2"}, {"Retry-After": "60"}])
        return refusal(429, "Rate limit reached.", "rate_limit_exceeded", wait)

    def http_500(self, role, sound):
        return refusal(500, "The server had an error.")


@dataclass(frozen=True)
class Ending:
    """`draft` is judged against the sound replies above, never by the product's own checks.

    valid: the mended article with the publisher's fields, staged in the Markdown folder.
    untitled: the same article, still under the writer's title.
    broken: any other draft, a digest included.
    """

    draft: str | None
    flagged: bool
    detail: str
    replies: Counter


def faulty_run(folder, seed, share=0.22):
    with Site() as site, ModelStandIn() as model:
        room = Newsroom(TestHome(folder), site, model)
        room.configure(topics=1)

        def jump(seconds):
            room.ahead += timedelta(seconds=seconds)

        room.services = replace(room.services, connect_model=partial(OpenAIChat, sleep=jump))
        agents = FaultyAgents(model, seed, share)
        run = room.run()
        room.work(patience=timedelta(hours=1))
        run = room.store.runs.get(run.id)
        drafts = [article for article in room.articles(run) if article.revision]
        if not drafts:
            return Ending(None, False, f"{run.status}: {run.fault}", agents.replies)
        content, flags = room.content(drafts[0].id), room.flags(drafts[0].id)
        staged = [file.read_text(encoding="utf-8") for file in room.home.markdown_files]
        detail = f"{content} {[flag.reason for flag in flags]}"
        return Ending(_kind_of(content, staged), bool(flags), detail, agents.replies)


def _kind_of(content, staged):
    if content.markdown.strip() != BODY or len(staged) != 1 or BODY[-30:] not in staged[0]:
        return "broken"
    fields = {name: getattr(content, name) for name in PACKAGING} | {"tags": list(content.tags)}
    return "valid" if fields == PACKAGING else "untitled" if content.title == TITLE else "broken"
