"""Maps each type of source that is fetched as one document to its request and parser."""

from publisher.sources.contract import Kind
from publisher.sources.feed import FEED
from publisher.sources.hot_lists.aggregators import DAILYHOT, NEWSNOW
from publisher.sources.hot_lists.developers import GITHUB, HACKERNEWS, JUEJIN, V2EX
from publisher.sources.hot_lists.news import BAIDU, KR36, TOUTIAO, ZHIHU
from publisher.sources.hot_lists.weibo import WEIBO
from publisher.sources.link import LINK

KINDS: dict[str, Kind] = {
    "feed": FEED,
    "link": LINK,
    "weibo": WEIBO,
    "zhihu": ZHIHU,
    "baidu": BAIDU,
    "toutiao": TOUTIAO,
    "juejin": JUEJIN,
    "v2ex": V2EX,
    "36kr": KR36,
    "hackernews": HACKERNEWS,
    "github": GITHUB,
    "dailyhot": DAILYHOT,
    "newsnow": NEWSNOW,
}
