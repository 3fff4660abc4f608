"""Parses tables of reads, as people export and save them. Start with `table`."""
