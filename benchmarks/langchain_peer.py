"""The peer in `tokens.py`: a fetcher, a writer and a publisher on LangChain's `create_agent`."""

import json
from collections.abc import Callable, Sequence

import feedparser
import lxml.html
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

SUMMARY_CHARACTERS = 200
ARTICLE_ID = "a1"
FETCHER = "你是选题编辑。读取所有订阅源，选出 3 个选题，用 JSON 给出各自的角度、理由和来源链接。"
WRITER = "你是撰稿人。先读取选题的所有来源，再写一篇 1500 字左右的中文文章，用 Markdown，不要编造。"
PUBLISHER = "你是发布编辑。为文章拟好标题、摘要和标签，发布到 WordPress 和微信公众号。"


def parse_entries(feed: bytes) -> list[dict[str, str]]:
    """Return the title, link and shortened summary of each entry of a feed."""

    def summary(html: str) -> str:
        text = lxml.html.fragment_fromstring(html, create_parent=True).text_content()
        return " ".join(text.split())[:SUMMARY_CHARACTERS]

    return [
        {"title": entry.title, "link": entry.link, "summary": summary(entry.get("summary", ""))}
        for entry in feedparser.parse(feed).entries
    ]


def run_pipeline(
    model: ChatOpenAI, feeds: dict[str, bytes], read: Callable[[str], str]
) -> list[str]:
    """Take the first topic through the three agents, and return the texts that were published."""
    published: list[str] = []
    articles: dict[str, str] = {}  # The tools take an id, so that no model retypes an article.

    def fetch_feed(url: str) -> str:
        """Get a feed's titles, links and summaries."""
        return json.dumps(parse_entries(feeds[url]), ensure_ascii=False)

    def fetch_page(url: str) -> str:
        """Get a page's main text."""
        return read(url)

    def publish_wordpress(
        article_id: str, title: str, digest: str, tags: list[str], category: str, slug: str
    ) -> str:
        """Create a WordPress draft."""
        published.append(articles[article_id])
        return "ok"

    def publish_wechat(article_id: str, title: str, digest: str) -> str:
        """Create a WeChat draft."""
        published.append(articles[article_id])
        return "ok"

    def ask(instructions: str, tools: Sequence[Callable[..., str]], task: str) -> str:
        agent = create_agent(model, tools, system_prompt=instructions)
        return agent.invoke({"messages": [{"role": "user", "content": task}]})["messages"][-1].text

    topics = json.loads(ask(FETCHER, [fetch_feed], "\n".join(feeds)))["topics"]
    article = ask(WRITER, [fetch_page], json.dumps(topics[0], ensure_ascii=False))
    articles[ARTICLE_ID] = article.partition("\n\n")[2]
    ask(PUBLISHER, [publish_wordpress, publish_wechat], f"article_id: {ARTICLE_ID}\n\n{article}")
    return published
