"""Notifies editors of what waits for them. News is derived from the database, and sent once."""
