"""Connects WeChat's statistics to the account's API."""

from zoneinfo import ZoneInfo

from publisher.config.destinations import WeChatSettings
from publisher.destinations.contract import DestinationContext
from publisher.destinations.wechat.api import Api
from publisher.readership.contract import Provider
from publisher.readership.wechat import WeChatStatistics


def wechat_readership(
    settings: WeChatSettings, context: DestinationContext, zone: ZoneInfo
) -> Provider:
    """Create the readership provider that reads a WeChat account's statistics."""
    return WeChatStatistics(Api(settings, context).read, context.clock)
