"""Answers for the stand-in model that play the agents, from their prompts alone."""

import re

from tests.support.model import calls

_STORY = re.compile(r"^\[(\d+)\] (.+)$", re.MULTILINE)
_PASSAGE = re.compile(r"^\[(S\d+\.\d+)\] ", re.MULTILINE)
_DECOY = re.compile("永久关闭|入狱|听证会|permanent closure|sent to prison|hearings")
_BODY = {
    "zh": "这件事值得读者留意，下面按来源把经过梳理一遍，并说明它可能带来的影响{mark}。",
    "en": "This matters to readers, and the sources set out what happened, who is behind it "
    "and what may follow from it in the months ahead {mark}.",
}


def find_role(chat):
    """Tell from a request's prompt which agent sent it."""
    task = get_task(chat)
    if "<feedback>" in task:
        return "tutor"
    if "<sentences>" in task:
        return "mender" if '"fixes"' in chat["messages"][0]["content"] else "checker"
    if "<article>" in task:
        return "reviser" if "<view>" in task else "publisher"
    return "topic" if "<stories>" in task else "writer" if "<source>" in task else "probe"


def parse_sentences(chat):
    """Return the sentences that the checker or the mender is given, by number."""
    listed = get_task(chat).rpartition("<sentences>")[2]
    return {int(n): text for n, text in re.findall(r"^(\d+)\. (.+)$", listed, re.MULTILINE)}


def get_task(chat):
    """Return the message that gives an agent its task."""
    return chat["messages"][:2][-1]["content"]  # The doctor's probe has no instructions.


def parse_stories(chat):
    """Return the line of each story that the topic agent is offered, by id."""
    return {int(number): line for number, line in _STORY.findall(get_task(chat))}


class Agents:
    """Answers for the stand-in model, with a method for each role. Replace one to misbehave."""

    def __init__(self, model):
        self.model = model
        model.respond = self

    def __call__(self, chat):
        return getattr(self, find_role(chat))(chat)

    def chats(self, role):
        """List the requests that one agent has sent."""
        return [chat for chat in self.model.chats if find_role(chat) == role]

    def topic(self, chat):
        ids = list(parse_stories(chat))
        if len(chat["messages"]) == 2:
            return calls(("read_story", {"story_id": ids[0]}), ("recall_memory", {"query": "AI"}))
        count = int(re.search(r"(?:at most|最多选) (\d+)", get_task(chat))[1])
        return self.picks(ids[:count])

    @staticmethod
    def picks(ids):
        """Build the topic agent's answer that picks these stories."""
        return {"topics": [{"story_id": n, "angle": "What changed", "reason": "New"} for n in ids]}

    def writer(self, chat):
        task = get_task(chat)
        label, story = re.search(r"^(Story: |事件：)(.+)$", task, re.MULTILINE).groups()
        marks = _PASSAGE.findall(task)
        sentence = _BODY["en" if label.isascii() else "zh"]
        body = "\n\n".join(sentence.format(mark=f"[{mark}]") for mark in (marks[0], marks[-1]))
        return f"# {story}\n\n{body}"

    def probe(self, chat):
        return "OK"

    def checker(self, chat):
        return self.verdicts(chat)

    @staticmethod
    def verdicts(chat, *false_words):
        """Build the checker's answer: it doubts the decoy, and sentences with `false_words`."""
        sentences = parse_sentences(chat)
        false = [
            n
            for n, text in sentences.items()
            if _DECOY.search(text) or any(word in text for word in false_words)
        ]
        return {
            "unsupported": [{"n": n, "reason": "The passages do not say so."} for n in false],
            "supported": [n for n in sentences if n not in false],
        }

    def tutor(self, chat):
        return {"lessons": []}

    def mender(self, chat):
        return {"fixes": []}

    def reviser(self, chat):
        article, view = (
            re.search(rf"<{tag}>\n(.+)\n</{tag}>", get_task(chat), re.DOTALL)[1]
            for tag in ("article", "view")
        )
        return f"{article.strip()}\n\n{view}"

    def publisher(self, chat):
        title = re.search(r"^# (.+)$", get_task(chat), re.MULTILINE)[1]
        return {
            "title": title[:30].strip(),
            "digest": "What happened, and why it matters.",
            "tags": ["tech", "科技"],
            "category": "Uncategorized",
            "slug": "what-happened",
        }
