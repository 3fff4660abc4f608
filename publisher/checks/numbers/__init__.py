"""Checks an article's numbers, amounts, versions and dates against its sources."""

from publisher.checks.numbers.check import unsupported_numbers

__all__ = ["unsupported_numbers"]
