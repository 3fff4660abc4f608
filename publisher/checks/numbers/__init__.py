"""Checks an article's numbers, amounts, versions and dates against its sources."""

from publisher.checks.numbers.check import check_numbers

__all__ = ["check_numbers"]
