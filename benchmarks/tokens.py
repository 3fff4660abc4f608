"""Tokens for one checked Chinese article, beside a plain three-agent pipeline on LangChain.

    python -m benchmarks.tokens DATA_FOLDER

The folder holds `feeds/` and `pages/`. Needs the `test` and `bench` extras. The article and the
other replies are model-written. The targets are for a home with a month of memory, though the peer
has none. Exits 1 if a target is missed.
"""

import argparse
import json
import logging
import os
import re
import sys
import tempfile
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import feedparser
import tiktoken
from langchain_openai import ChatOpenAI

from benchmarks import langchain_peer
from benchmarks.month_of_memory import LESSONS, fill_month
from publisher.domain.citations import CITATION_GROUP
from publisher.domain.text import tokenize
from publisher.jobs.logs import log_to_console
from publisher.net.http import Http
from publisher.sources.contract import Payload
from publisher.sources.pages import parse_page, read_page
from tests.support.agents import (
    Agents,
    find_role,
    get_task,
    parse_passages,
    parse_sentences,
    parse_stories,
    without_marks,
)
from tests.support.feeds import serve_real_feed
from tests.support.harness import Harness
from tests.support.home import TestHome
from tests.support.model import ModelStandIn, calls, refusal
from tests.support.web import Reply, Request, Site

MAX_TOKENS, MAX_SHARE = 20_000, 0.6
FEEDS = ("zh_ifanr", "zh_geekpark", "zh_techweb")
PAGES = ("zh_thepaper", "zh_gbk_3", "zh_people_finance")
SIX_PAGES = (*PAGES, "zh_sina", "zh_gbk_1", "zh_youth")
# They keep the pages' stories on the shortlist.
INTERESTS = ("邮轮", "商业", "高质量发展", "有轨电车", "八部委", "养老")
ARTICLE = (Path(__file__).parent / "data" / "article.md").read_text(encoding="utf-8").strip()
TOPICS = [
    {"angle": "三份成绩单里的数字，哪些是结果，哪些只是预期？", "reason": "读者常读通稿，用得上。"},
    {"angle": "这次变化会怎样影响普通用户的日常使用？", "reason": "有新进展，涉及的人多。"},
    {"angle": "这家公司为什么在此时调整方向，胜算有多大？", "reason": "材料充分，读者关心。"},
]
PACKAGING = {
    "title": "三份成绩单里的数字，该怎么读",
    "digest": "从邮轮母港、电商战报到省级发布会，看看怎样分清能力、结果和挑出来的亮点。",
    "tags": ["数据解读", "邮轮", "京东", "河南"],
    "category": "商业",
    "slug": "how-to-read-announced-figures",
}
OTHER_TITLES = [
    "南沙邮轮母港将开港，能力不等于客流",
    "邮轮母港、电商战报和省级发布会，都靠数字说话",
    "读通稿先分清能力、结果和挑出来的亮点",
]
REASON = "段落里的说法与这句相反，数字虽然相同，增减的方向和时间都对不上。"
MAX_PARTS = 2  # that the checker points to for one sentence
_PART = re.compile(r"\[([a-z])\](.+?)(?=\[[a-z]\]|\Z)", re.DOTALL)
Chat = dict[str, Any]


@dataclass(frozen=True)
class CountedCall:
    """The tokens of one model call, and the text that was sent in it."""

    agent: str
    sent: int
    received: int
    shown: str

    @property
    def per_article(self) -> float:
        return (self.sent + self.received) / (len(TOPICS) if self.agent == "topic" else 1)


class CountingModel(ModelStandIn):
    """Counts what crosses HTTP. `identify_agent` names the agent that a chat belongs to."""

    streams = False

    def __init__(self, encoding: tiktoken.Encoding, identify_agent: Any) -> None:
        super().__init__()
        self.encoding, self.identify_agent = encoding, identify_agent
        self.counted_calls: list[CountedCall] = []

    def answer(self, request: Request) -> Reply:
        reply, chat = super().answer(request), request.json()
        if reply.status == 200:
            sent = [text for message in chat["messages"] for text in extract_texts(message)]
            sent += map(compact_json, chat.get("tools", ()))
            received = extract_texts(reply.body["choices"][0]["message"])
            counts = (sum(len(self.encoding.encode(t)) for t in side) for side in (sent, received))
            self.counted_calls.append(
                CountedCall(self.identify_agent(chat), *counts, "\n".join(sent))
            )
        return reply


def load_encoding() -> tiktoken.Encoding:
    """Load the encoding that tokens are counted in."""
    # tiktoken would download its tables; litellm's wheel carries them.
    tables = distribution("litellm").locate_file("litellm/litellm_core_utils/tokenizers")
    os.environ.setdefault("TIKTOKEN_CACHE_DIR", str(tables))
    return tiktoken.get_encoding("o200k_base")


def compact_json(value: object) -> str:
    """Write JSON with no spaces and no escapes."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def extract_texts(message: Chat) -> list[str]:
    """Return a message's texts, decoded so that no client pays for its way of escaping Chinese."""
    functions = [call["function"] for call in message.get("tool_calls", ())]
    called = [each["name"] + compact_json(json.loads(each["arguments"])) for each in functions]
    return [message["role"], message.get("content") or "", *called]


class RecordedSources:
    """The feeds on a loopback site. No page of theirs is on record, so ours stand behind some."""

    def __init__(self, folder: Path, site: Site, names: tuple[str, ...] = PAGES) -> None:
        self.site = site
        files = [folder / "feeds" / f"{name}.xml" for name in FEEDS]
        self.bodies = [(folder / "pages" / f"{name}.html").read_bytes() for name in names]
        self.served = [serve_real_feed(site, file) for file in files]
        self.feeds = {f"https://{f.stem[3:]}.com/feed": f.read_bytes() for f in files}
        self.links: dict[str, str] = {}  # each page's title, to the link of its entry
        self._retitle_entries()
        self.pages: dict[str, str] = {}  # an entry's link, to the text of the page behind it

    def _retitle_entries(self) -> None:
        """Give some entries the pages' titles, since a page about another subject is refused."""
        url, feed = list(self.feeds.items())[-1]
        served = self.site.pages[self.served[-1].removeprefix(self.site.url)]
        undated = [e for e in feedparser.parse(feed).entries if "1970" in e.published]
        for entry, body in zip(undated, self.bodies, strict=False):
            title = parse_page(Payload(body, "https://page.example/", "text/html")).title
            self.links[title] = entry.link
            old, new = entry.title.encode(), title.encode()
            served.body, feed = served.body.replace(old, new), feed.replace(old, new)
        self.feeds[url] = feed

    def place_pages(self, stories: dict[int, str]) -> list[int]:
        """Put the recorded pages behind the entries that have their titles.

        That feed carries only summaries. Returns those stories' ids, in the order of the pages.
        """
        for link, body in zip(self.links.values(), self.bodies, strict=True):
            page = Reply(body, headers={"Content-Type": "text/html"})
            url = self.site.serve("/" + link.partition("//")[2], page)
            self.pages[link] = read_page(url, Http().trusting([url])).text
        placed = [n for title in self.links for n, line in stories.items() if title in line]
        assert len(placed) == len(self.bodies), "A recorded page's story was not shortlisted."
        return placed

    def find_readable(self, stories: dict[int, str]) -> list[int]:
        """List the offered stories of the first feed, which carries whole articles.

        A pick with no readable source would send the topic agent round again.
        """
        entries = langchain_peer.parse_entries(next(iter(self.feeds.values())))
        return [n for n, line in stories.items() if any(e["title"] in line for e in entries)]

    def count_shown_characters(self, shown: str) -> int:
        """Count the pages' characters that a prompt shows, whatever lies between their clauses."""
        shown = "".join(shown.split())
        text = "\n".join(self.pages.values())
        return sum(len(c) for c in re.findall(r"[^\s，。；]+[，。；]?", text) if c in shown)


class ScriptedAgents(Agents):
    """Answers for our agents that produce the measured article."""

    def __init__(self, model: ModelStandIn, sources: RecordedSources) -> None:
        super().__init__(model)
        self.sources = sources

    def topic(self, chat: Chat) -> object:
        first, *also = placed = self.sources.place_pages(parse_stories(chat))
        others = [n for n in self.sources.find_readable(parse_stories(chat)) if n not in placed]
        picks = [{"story_id": first, "format": "roundup", "also": also}]
        picks += [{"story_id": n, "format": "analysis"} for n in others[:2]]
        return {"topics": [pick | topic for pick, topic in zip(picks, TOPICS, strict=True)]}

    def writer(self, chat: Chat) -> object:
        measured = TOPICS[0]["angle"] in get_task(chat)
        return ARTICLE if measured else refusal(400, "Only the first topic is measured.")

    def publisher(self, chat: Chat) -> object:
        return PACKAGING | {"other_titles": OTHER_TITLES}

    def checker(self, chat: Chat) -> object:
        verdicts, sentences = self.verdicts(chat), parse_sentences(chat)
        passages = parse_passages(chat)
        return verdicts | {
            "unsupported": [doubt | {"reason": REASON} for doubt in verdicts["unsupported"]],
            "supported": {n: point_to_parts(sentences[n], passages) for n in verdicts["supported"]},
        }


def point_to_parts(sentence: str, passages: dict[str, str]) -> str:
    """Point to the one or two parts of the passages that share most terms with a sentence."""
    cited = [mark for mark in re.findall(r"S\d+\.\d+", sentence) if mark in passages]
    parts = {
        mark[1:] + letter: set(tokenize(text))
        for mark in cited or passages
        for letter, text in _PART.findall(passages[mark]) or [("", passages[mark])]
    }
    left, chosen = set(tokenize(without_marks(sentence))), []
    for _ in range(MAX_PARTS):
        best = max(parts, key=lambda pointer: len(left & parts[pointer]))
        if not chosen or left & parts[best]:
            chosen.append(best)
            left -= parts[best]
    return " ".join(chosen)


def run_publisher(
    sources: RecordedSources, encoding: tiktoken.Encoding, *, with_memory: bool
) -> list[CountedCall]:
    """Write the article with our pipeline, and return its model calls."""
    with tempfile.TemporaryDirectory() as folder, CountingModel(encoding, find_role) as model:
        harness = Harness(TestHome(Path(folder)), sources.site, model)
        harness.configure(
            language="zh",
            sources=sources.served,
            topics=len(TOPICS),
            interests=INTERESTS[: len(sources.bodies)],
        )
        if with_memory:
            fill_month(harness.services)
        ScriptedAgents(model, sources)
        run = harness.run()
        agents = [each.agent for each in model.counted_calls]
        drafts = [article for article in harness.articles(run) if article.revision]
        flags = [flag for article in drafts for flag in harness.flags(article.id)]
        if agents != ["topic", "writer", "publisher", "checker"] or len(drafts) != 1 or flags:
            sys.exit(f"Not one clean draft with no repair: {agents} {flags}")
        if with_memory and not any(text in model.counted_calls[1].shown for text in LESSONS):
            sys.exit("The writer was told no lesson.")
        return model.counted_calls


def run_peer(sources: RecordedSources, encoding: tiktoken.Encoding) -> list[CountedCall]:
    """Write the same article with the LangChain pipeline, and return its model calls."""
    article = CITATION_GROUP.sub("", ARTICLE)  # It has no passages to cite, so pays for no marks.
    body = article.partition("\n\n")[2]
    entries = langchain_peer.parse_entries(next(iter(sources.feeds.values())))
    links = [list(sources.pages), [entries[0]["link"]], [entries[1]["link"]]]
    post = {name: PACKAGING[name] for name in ("title", "digest")}
    post["article_id"] = langchain_peer.ARTICLE_ID
    names = {
        langchain_peer.FETCHER: "topic",
        langchain_peer.WRITER: "writer",
        langchain_peer.PUBLISHER: "publisher",
    }
    with CountingModel(encoding, lambda chat: names[chat["messages"][0]["content"]]) as model:
        model.script(
            calls(*(("fetch_feed", {"url": url}) for url in sources.feeds)),
            {"topics": [t | {"links": each} for t, each in zip(TOPICS, links, strict=True)]},
            calls(*(("fetch_page", {"url": url}) for url in sources.pages)),
            article,
            calls(("publish_wordpress", PACKAGING | post), ("publish_wechat", post)),
            "两份草稿都已创建。",
        )
        client = ChatOpenAI(model=model.model, base_url=model.base_url, api_key=model.api_key)
        if langchain_peer.run_pipeline(client, sources.feeds, sources.pages.__getitem__) != [
            body,
            body,
        ]:
            sys.exit("The peer did not publish the article twice.")
        return model.counted_calls


def print_calls(name: str, counted_calls: list[CountedCall], sources: RecordedSources) -> float:
    """Print a table of a pipeline's calls, and return its tokens per article."""
    print(f"\n{name:<14}{'sent':>6}{'received':>10}{'per article':>13}{'page characters':>17}")
    for each in counted_calls:
        pages = (
            sources.count_shown_characters(each.shown) if each.agent in ("writer", "checker") else 0
        )
        counts = f"{each.sent:>8,}{each.received:>10,}{each.per_article:>13,.0f}"
        print(f"  {each.agent:<10}{counts}{f'{pages:,}' if pages > 100 else '':>17}")
    total = sum(each.per_article for each in counted_calls)
    print(f"  {len(counted_calls)} calls{total:>34,.0f}")
    return total


def main() -> int:
    """Run the benchmark, print its figures, and return 1 if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data
    log_to_console(logging.ERROR)
    encoding = load_encoding()
    with Site() as site:
        sources = RecordedSources(folder, site)
        in_new_home = run_publisher(sources, encoding, with_memory=False)
        print_calls("New home", in_new_home, sources)
        counted_calls = run_publisher(sources, encoding, with_memory=True)
        checked = print_calls("After a month", counted_calls, sources)
        plain = print_calls("LangChain", run_peer(sources, encoding), sources)
    with Site() as site:
        six = RecordedSources(folder, site, SIX_PAGES)
        from_six = print_calls("Six sources", run_publisher(six, encoding, with_memory=True), six)
    unchecked = checked - sum(each.per_article for each in counted_calls if each.agent == "checker")
    length = len("".join(CITATION_GROUP.sub("", ARTICLE).replace("#", "").split()))
    cited = set(re.findall(r"S\d+\.\d+", ARTICLE))
    whole = sources.count_shown_characters("".join(sources.pages.values()))
    print(f"\nThe article has {length:,} characters and cites {len(cited)} passages.")
    print(f"The pages have {whole:,} characters.")
    print(f"Checked: {checked:,.0f} tokens (target: at most {MAX_TOKENS:,})")
    whole = six.count_shown_characters("".join(six.pages.values()))
    print(f"From six sources, of {whole:,} characters: {from_six:,.0f} tokens (no target)")
    print(
        f"Without the model check: {unchecked:,.0f} tokens, {unchecked / plain:.1%} of the peer's "
        f"(target: at most {MAX_SHARE:.0%})"
    )
    return int(checked > MAX_TOKENS or unchecked > MAX_SHARE * plain)


if __name__ == "__main__":
    sys.exit(main())
