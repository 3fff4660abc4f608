"""Parsers for hot lists: sites' rankings of what is popular now."""
