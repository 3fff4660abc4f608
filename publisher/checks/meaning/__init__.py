"""Flags a sentence that is made of a source's names and figures, but says something else."""

from publisher.checks.meaning.check import check_meaning

__all__ = ["check_meaning"]
