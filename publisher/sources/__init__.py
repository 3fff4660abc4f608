"""Feeds, hot lists and the pages they point to."""
