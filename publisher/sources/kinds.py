"""Every type of source that is read as one document."""

from publisher.sources.contract import Kind
from publisher.sources.feed import FEED
from publisher.sources.weibo import WEIBO

KINDS: dict[str, Kind] = {"feed": FEED, "weibo": WEIBO}
