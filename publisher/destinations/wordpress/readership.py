"""Connects a site's view counter to its REST API."""

from functools import partial
from zoneinfo import ZoneInfo

from publisher.config.views import JetpackSettings, UmamiSettings
from publisher.destinations.contract import DestinationContext
from publisher.destinations.wordpress.rest_responses import RestReader
from publisher.destinations.wordpress.settings import WordPressSettings
from publisher.readership.contract import ReadershipProvider
from publisher.readership.umami import UmamiViewCounter
from publisher.readership.wordpress import (
    ViewCounter,
    WordPressStatistics,
    fetch_jetpack_views,
    fetch_post_views_counter,
    read_views_from_any_plugin,
    read_wp_postviews,
)


def build_statistics(
    settings: WordPressSettings, context: DestinationContext, zone: ZoneInfo
) -> ReadershipProvider:
    """Create the readership provider for a site, using the view counter that its settings name."""
    rest, views = RestReader(settings, context.http), settings.views
    counter: ViewCounter
    if isinstance(views, UmamiSettings):
        counter = UmamiViewCounter(views, context.http, context.clock)
    elif isinstance(views, JetpackSettings):
        counter = partial(fetch_jetpack_views, rest, views.site_id)
    elif views.type == "wp-postviews":
        counter = read_wp_postviews
    elif views.type == "post-views-counter":
        counter = partial(fetch_post_views_counter, rest)
    else:
        counter = partial(read_views_from_any_plugin, rest)
    return WordPressStatistics(rest, counter, zone, context.clock)
