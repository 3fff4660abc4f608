"""Reads and writes the database. No other package has any SQL."""
