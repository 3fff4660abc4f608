"""Checks an article against its sources, by code alone. `report` lists every check."""
