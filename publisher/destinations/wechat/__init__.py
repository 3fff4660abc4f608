"""The draft box of a WeChat Official Account."""

from publisher.destinations.wechat.destination import WeChat

__all__ = ["WeChat"]
