"""Runs a graph of steps on a journal. It knows nothing of articles."""
