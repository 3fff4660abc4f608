"""A WordPress site as a destination."""

from publisher.destinations.wordpress.destination import WordPress

__all__ = ["WordPress"]
