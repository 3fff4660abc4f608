"""Runs due work: the daemon, its schedule and maintenance, the executor and the worker."""
