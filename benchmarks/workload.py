"""For timing: a home with recorded Chinese feeds and pages, and a model that writes at length."""

import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zlib import crc32

from tests.support.agents import Agents, get_task
from tests.support.feeds import serve_real_feed
from tests.support.home import TestHome
from tests.support.model import ModelStandIn
from tests.support.web import Reply, Request, Site
from tests.support.wechat import WeChatStandIn

FEEDS = ("zh_ifanr", "zh_geekpark", "zh_techweb")
PAGES = ("zh_thepaper", "zh_people_finance", "zh_sina", "zh_163", "zh_xinhua", "zh_caijing")
SENTENCES = 36
_PASSAGE = re.compile(r"^\[(S\d+\.\d+)\] (.+)$", re.MULTILINE)
_CLAUSE = re.compile(r"(?<=[，。])[\d一-鿿]{4,14}(?=[，。])")
_REMARKS = ("这件事值得读者留意", "它的影响还要慢慢观察", "背后的原因并不复杂", "同行多半也会跟进")
_ENDINGS = ("我们不妨先记下来", "结论眼下还不必急着下", "细节比口号更有说服力")


class RecordedWeb(Site):
    """Serves recorded feeds. Their pages are not on record, so each link leads to another."""

    def __init__(self, data: Path) -> None:
        super().__init__()
        self.feeds = [serve_real_feed(self, data / "feeds" / f"{name}.xml") for name in FEEDS]
        self._articles = [(data / "pages" / f"{name}.html").read_bytes() for name in PAGES]

    def answer(self, request: Request) -> object:
        if request.path in self.pages or request.path == "/robots.txt":
            return super().answer(request)
        page = self._articles[crc32(request.path.encode()) % len(self._articles)]
        return Reply(page, headers={"Content-Type": "text/html"})


class SlowAgents(Agents):
    """Agents that take `seconds` for each reply, and write articles of a real length."""

    def __init__(self, model: ModelStandIn, seconds: float) -> None:
        super().__init__(model)
        self.seconds = seconds

    def __call__(self, chat: dict[str, Any]) -> object:
        due = time.monotonic() + self.seconds
        reply = super().__call__(chat)
        time.sleep(max(0, due - time.monotonic()))
        return reply

    def writer(self, chat: dict[str, Any]) -> str:
        """Write about 1,500 characters. Each sentence cites a source's clause, figures included."""
        passages = _PASSAGE.findall(get_task(chat))
        facts = [(mark, fact) for mark, text in passages for fact in _CLAUSE.findall(text)]
        facts = facts or [(passages[0][0], "事情已有进展")]
        sentences = []
        for number in range(SENTENCES):
            mark, fact = facts[number * len(facts) // SENTENCES]
            remark, ending = _REMARKS[number % 4], _ENDINGS[number % 3]
            sentences.append(f"按照来源的说法，{fact}，{remark}，{ending}[{mark}]。")
        paragraphs = ("".join(sentences[start : start + 3]) for start in range(0, SENTENCES, 3))
        return "\n\n".join([super().writer(chat).partition("\n")[0], *paragraphs])

    def publisher(self, chat: dict[str, Any]) -> object:
        return super().publisher(chat) | {"digest": "事情的经过，以及它为何重要。"}


@dataclass(frozen=True)
class Workload:
    """A home that is ready to run, with its stand-ins."""

    home: TestHome
    agents: SlowAgents
    wechat: WeChatStandIn


@contextmanager
def start_workload(data: Path, articles: int, seconds_a_call: float) -> Iterator[Workload]:
    """Yield a home with the usual six steps, that delivers to a folder and the WeChat stand-in."""
    with (
        tempfile.TemporaryDirectory() as folder,
        RecordedWeb(data) as web,
        ModelStandIn() as model,
        WeChatStandIn() as wechat,
    ):
        home = TestHome(Path(folder))
        files = {"type": "markdown", "folder": "out"}
        home.settings(destinations={"files": files, "mp": wechat.settings()})
        home.workflow(language="zh", sources=web.feeds, topics=articles)
        home.use(model)
        yield Workload(home, SlowAgents(model, seconds_a_call), wechat)


def read_resident_megabytes(pid: int) -> float:
    """Return a process's resident memory, in megabytes."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+) kB", status)[1]) * 1024 / 1e6
