"""A WeChat Official Account: its draft box and, where it is allowed, publishing by API."""

from publisher.destinations.wechat.destination import WeChat

__all__ = ["WeChat"]
