"""The whole job, installed outside the checkout, on real feeds and real WordPress."""

from tests.support.agents import Agents, get_task, parse_stories
from tests.support.feeds import serve_real_feed


def test_from_real_feeds_to_a_live_post_and_back_into_the_prompt(
    installed, home, site, model, wordpress, wechat, real_data
):
    home.program = [installed]
    feeds = [serve_real_feed(site, real_data / f"feeds/zh_{n}.xml") for n in ("ifanr", "geekpark")]
    hot_list = real_data / "hotlists/excerpts/weibo_ajax_hotSearch_with_ads_2026-10.json"
    weibo = {"type": "weibo", "url": site.serve("/weibo", hot_list.read_bytes())}
    home.settings(destinations={"blog": wordpress.settings(), "mp": wechat.settings()})
    home.workflow(language="zh", sources=[*feeds, weibo])
    home.use(model)
    agents = Agents(model)
    package = agents.publisher
    agents.publisher = lambda chat: package(chat) | {"digest": "事情的经过，以及它为何重要。"}

    first = home.json("run")

    assert first["status"] == "done"
    titles = sorted(article["title"] for article in first["articles"])
    assert [post["status"] for post in wordpress.posts()] == ["draft"] * 3
    assert sorted(post["title"]["raw"] for post in wordpress.posts()) == titles
    assert sorted(draft[0]["title"] for draft in wechat.drafts.values()) == titles
    assert "MONA L05" not in get_task(agents.chats("topic")[0])  # an advertisement

    chosen = first["articles"][1]
    approval = home.run("drafts", "approve", chosen["id"])

    [live] = [post for post in wordpress.posts() if post["status"] == "publish"]
    assert live["title"]["raw"] == chosen["title"]
    assert live["link"] in approval.out and "草稿箱" in approval.out
    assert len(wordpress.posts()) == len(wechat.drafts) == 3

    home.write("reads.csv", f'标题,阅读人数\r\n"{chosen["title"]}","12,345"\r\n'.encode("gb18030"))
    home.run("metrics", "import", "reads.csv", "--destination", "mp")
    model.chats.clear()
    second = home.json("run")

    prompt = agents.chats("topic")[0]
    assert f"{chosen['title']}（阅读 12345）" in get_task(prompt)
    assert not any(line.startswith(tuple(titles)) for line in parse_stories(prompt).values())
    assert len(second["articles"]) == 3
    assert not {article["title"] for article in second["articles"]} & set(titles)
