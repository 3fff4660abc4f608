"""The loop and the engine for a program of one's own, with no home and no daemon."""
