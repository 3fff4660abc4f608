"""Tables of reads, as people export and save them. `table` is the way in."""
