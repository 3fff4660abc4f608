"""Connects a site's view counter to its REST API."""

from functools import partial
from zoneinfo import ZoneInfo

from publisher.config.views import JetpackSettings, UmamiSettings
from publisher.destinations.contract import DestinationContext
from publisher.destinations.wordpress.rest_reading import RestReader
from publisher.destinations.wordpress.settings import WordPressSettings
from publisher.readership import view_plugins
from publisher.readership.contract import Provider
from publisher.readership.umami import Umami
from publisher.readership.wordpress import ViewCounter, WordPressStatistics


def build_statistics(
    settings: WordPressSettings, context: DestinationContext, zone: ZoneInfo
) -> Provider:
    """Create the readership provider for a site, using the view counter that its settings name."""
    rest, views = RestReader(settings, context.http), settings.views
    counter: ViewCounter
    if isinstance(views, UmamiSettings):
        counter = Umami(views, context.http, context.clock)
    elif isinstance(views, JetpackSettings):
        counter = partial(view_plugins.jetpack, rest, views.site_id)
    elif views.type == "wp-postviews":
        counter = view_plugins.wp_postviews
    elif views.type == "post-views-counter":
        counter = partial(view_plugins.post_views_counter, rest)
    else:
        counter = partial(view_plugins.whichever_is_installed, rest)
    return WordPressStatistics(rest, counter, zone, context.clock)
