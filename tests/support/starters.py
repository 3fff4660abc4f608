"""A home made by `init --starter`, and answers that play the agents of a deep dive."""

import json
import re

from tests.support.agents import role_of, task_of
from tests.support.model import calls

_MARK = re.compile(r"\[S\d+\.\d+\]")
_FILLER = {
    "en": "The people who worked on it describe what they did, and what they mean to try next",
    "zh": "参与其中的人讲述了事情的经过，也谈到接下来打算怎么做",
}
# Each question's first word finds one story of the newsroom's.
PLAN = [
    {"id": 7, "question": "Tessellate and the others: what next?", "needs": [1, 2]},
    {"id": 1, "question": "Quillon shipped what?"},
    {"id": 2, "question": "Marrow opened what?"},
]


def start(newsroom, starter, language="en"):
    """Beside the newsroom's daily workflow, whose sources it takes over."""
    newsroom.home.run("init", "--starter", starter, "--language", language)
    newsroom.reopen()


def request_of(chat):
    """What the planner or a researcher is asked; for any other agent, nothing."""
    line = task_of(chat).partition("\n")[0]
    return json.loads(line) if line.startswith('{"subject"') else {}


class Divers:
    def __init__(self, newsroom, language="en"):
        self.model, self.others, self.language = newsroom.model, newsroom.agents, language
        self.model.respond = self

    def __call__(self, chat):
        role = self.role_of(chat)
        return getattr(self, role)(chat) if role else self.others(chat)

    @staticmethod
    def role_of(chat):
        if request := request_of(chat):
            return "researcher" if "question" in request else "planner"
        return "writer" if role_of(chat) == "writer" else None

    def chats(self, role):
        return [chat for chat in self.model.chats if self.role_of(chat) == role]

    def begun(self):
        """The first word of the question, each time that a researcher began."""
        first = (chat for chat in self.chats("researcher") if len(chat["messages"]) == 2)
        return sorted(request_of(chat)["question"].split()[0] for chat in first)

    def planner(self, chat):
        if "failed" in request_of(chat):
            return {"questions": [{"id": 1, "question": "hydrofoils replace what?"}]}
        return {"questions": PLAN}

    def researcher(self, chat):
        word = request_of(chat)["question"].split()[0]
        if len(chat["messages"]) == 2:
            return calls(("search", {"query": word}))
        marks = _MARK.findall(chat["messages"][3]["content"])
        return {"summary": f"{word}: {_FILLER[self.language]} {marks[0]}." if marks else None}

    def writer(self, chat):
        cited = [line for line in task_of(chat).splitlines() if _MARK.search(line)]
        return "# The long view\n\n" + "\n\n".join([*cited, *cited[:1]] * 2)
