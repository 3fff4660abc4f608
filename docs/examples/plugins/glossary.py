"""A tool: looks a term up in a CSV file of terms and meanings."""

import csv
from pathlib import Path

from publisher import Options, tool


class Glossary(Options):
    file: Path = Path("glossary.csv")


@tool
def define(term: str, options: Glossary) -> str:
    """Give the team's own definition of a term."""
    with options.file.open(encoding="utf-8-sig", newline="") as file:
        meanings = {row[0].casefold(): row[1] for row in csv.reader(file) if row}
    return meanings.get(term.casefold(), "It is not in the glossary.")
