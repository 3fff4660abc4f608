"""Brings each remote post into line with its article, once, and never over a person's work."""
