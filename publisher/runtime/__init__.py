"""The daemon, its schedule and its executor."""
