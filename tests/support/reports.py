"""Answers that play the agents of the report starter, and a way to run it."""

import json
import re

from publisher.actions.runs import start_run
from tests.support.agents import get_task

_RULE = re.compile(r"The (\w+) is \d+ days")


def find_report_role(chat):
    schema = chat["messages"][0]["content"]
    roles = {'"conflicts"': "compare", '"points"': "summary", '"steps"': "extract"}
    return next((role for key, role in roles.items() if key in schema), "join")


class ReportAgents:
    """Takes each "The X is N days" for a fact, and two values of one X for a conflict."""

    def __init__(self, harness, **changes):
        self.model, self.changes, self._counted = harness.model, changes, 0
        self.model.respond = lambda chat: getattr(self, find_report_role(chat))(chat)

    def take_roles(self):
        """List who has been asked since the last time."""
        chats, self._counted = self.model.chats[self._counted :], len(self.model.chats)
        return sorted(map(find_report_role, chats))

    def extract(self, chat):
        source = get_task(chat).partition("<source>\n")[2]
        title = source.partition("\n")[0]
        facts = [{"about": each[1], "quote": each[0]} for each in _RULE.finditer(source)]
        usual = {"title": title, "summary": f"About {title}.", "steps": ["First", "Second"]}
        return usual | {"facts": facts} | self.changes.get(title, {})

    def join(self, chat):
        return {"title": "The whole", "summary": "All of it."}

    def compare(self, chat):
        subjects = {}
        for number, about in re.findall(r"^(\d+)\. (\w+):", get_task(chat), re.MULTILINE):
            subjects.setdefault(about, []).append(int(number))
        found = ((about, numbers) for about, numbers in subjects.items() if numbers[1:])
        return {
            "conflicts": [{"about": a, "difference": "Which?", "statements": n} for a, n in found]
        }

    def summary(self, chat):
        lines = map(json.loads, get_task(chat).splitlines()[1:-1])
        cited = [number for each in lines for number in each.get("documents", ())]
        return {"points": [{"text": "In short.", "documents": cited}]}


def run_report(harness, *sources, **options):
    """Run the report workflow, and return the run and the text of whatever has been saved."""
    run = start_run(harness.services, "report", sources, **options)
    harness.work()
    saved = [each.read_text("utf-8") for each in harness.home.path.glob("reports/*")]
    return harness.store.runs.get(run.id), "".join(saved)
