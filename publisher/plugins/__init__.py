"""Finds plugins, and fits what they add to the contracts of the built-in parts."""
