"""A home made by `init --starter`, and answers that play the agents of a deep dive."""

import json
import re

from tests.support.agents import find_role, get_task
from tests.support.model import calls

_MARK = re.compile(r"\[S\d+\.\d+\]")
_FILLER = {
    "en": "The people who worked on it describe what they did, and what they mean to try next",
    "zh": "参与其中的人讲述了事情的经过，也谈到接下来打算怎么做",
}
# Each question's first word finds one story of the harness's.
PLAN = [
    {"id": 7, "question": "Tessellate and the others: what next?", "needs": [1, 2]},
    {"id": 1, "question": "Quillon shipped what?"},
    {"id": 2, "question": "Marrow opened what?"},
]


def init_starter(harness, starter, language="en"):
    """Add a starter workflow beside the daily one, whose sources it takes over."""
    harness.home.run("init", "--starter", starter, "--language", language)
    harness.reopen()


def parse_request(chat):
    """Return what the planner or a researcher is asked; for any other agent, nothing."""
    line = get_task(chat).partition("\n")[0]
    return json.loads(line) if line.startswith('{"subject"') else {}


class DeepDiveAgents:
    """Answers for the planner, researchers and writer. Other agents answer as usual."""

    def __init__(self, harness, language="en"):
        self.model, self.others, self.language = harness.model, harness.agents, language
        self.model.respond = self

    def __call__(self, chat):
        role = self.find_own_role(chat)
        return getattr(self, role)(chat) if role else self.others(chat)

    @staticmethod
    def find_own_role(chat):
        if request := parse_request(chat):
            return "researcher" if "question" in request else "planner"
        return "writer" if find_role(chat) == "writer" else None

    def chats(self, role):
        return [chat for chat in self.model.chats if self.find_own_role(chat) == role]

    def begun(self):
        """List the first word of the question, for each time that a researcher began."""
        first = (chat for chat in self.chats("researcher") if len(chat["messages"]) == 2)
        return sorted(parse_request(chat)["question"].split()[0] for chat in first)

    def planner(self, chat):
        if "failed" in parse_request(chat):
            return {"questions": [{"id": 1, "question": "hydrofoils replace what?"}]}
        return {"questions": PLAN}

    def researcher(self, chat):
        word = parse_request(chat)["question"].split()[0]
        if len(chat["messages"]) == 2:
            return calls(("search", {"query": word}))
        marks = _MARK.findall(chat["messages"][3]["content"])
        return {"summary": f"{word}: {_FILLER[self.language]} {marks[0]}." if marks else None}

    def writer(self, chat):
        cited = [line for line in get_task(chat).splitlines() if _MARK.search(line)]
        return "# The long view\n\n" + "\n\n".join([*cited, *cited[:1]] * 2)
