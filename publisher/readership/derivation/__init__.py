"""Derives readings from observations, decisions and our articles. No I/O; start at `derive.py`."""
