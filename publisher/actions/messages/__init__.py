"""Tells the editors what waits for them. The news is read off the database, and sent once."""
