"""Immutable values, states and errors. Nothing here does I/O."""
