"""Collects and compares the counts of how many people read each article."""
