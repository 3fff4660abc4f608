"""Tries `report` with a real model on ten mixed files, one of them 50,000 words long.

    python -m benchmarks.judged.mixed_folder OUT --model-url URL

The handbook says in passing that hauliers are paid within a fortnight, and a workbook gives road
freight 45 days. Two closing times of one reception, and one lift's load in two units, are decoys.
It runs the report, runs it again, changes one file and runs it a third time.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random

from ruamel.yaml import YAML

from tests.support.documents import draw, heading, make_docx, make_pdf, make_workbook
from tests.support.prerequisites import ROOT

TEXTS = YAML(typ="safe").load(ROOT / "benchmarks/data/mixed_folder/texts.yaml")
PLANTED_IN = ("Farleigh", "The yard")


def write_handbook() -> Iterator[str]:
    """Yield the blocks of a handbook with a section on each subject for each depot."""
    random = Random(1)
    yield heading("Depot handbook", 1)
    for depot in TEXTS["depots"]:
        yield heading(f"{depot} depot", 2)
        for subject, (things, rule, least) in TEXTS["subjects"].items():
            sentences = []
            for frame in random.sample(TEXTS["sentences"], 13):
                slots = {name: random.choice(each) for name, each in TEXTS["slots"].items()}
                a, b = random.sample(things, 2)
                sentences.append(frame.format(depot=depot, a=a, b=b, **slots))
            stated = rule.format(depot=depot, n=random.randint(least, 2 * least))
            sentences.insert(random.randrange(13), stated)
            if (depot, subject) == PLANTED_IN:
                sentences.insert(7, TEXTS["planted"])
            yield heading(f"{subject} at {depot}", 3)
            yield from (" ".join(sentences[start : start + 5]) for start in (0, 5, 10))


def write_folder(folder: Path) -> None:
    """Write the ten files."""
    files = {name: text.encode() for name, text in TEXTS["text"].items()}
    files["depot-handbook.docx"] = make_docx(*write_handbook())
    for name, pages in TEXTS["pdf"].items():
        drawn = ("".join(draw(line, 600 - 40 * n) for n, line in enumerate(p)) for p in pages)
        files[name] = make_pdf(*drawn)
    for name, sheets in TEXTS["workbooks"].items():
        files[name] = make_workbook(sheets, is_old=name.endswith(".xls"))
    folder.mkdir(exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)


def main() -> None:
    """Make a home, and print what each of the three runs cost."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--model-url", required=True)
    options = parser.parse_args()
    home = options.out

    def run(*arguments: str) -> None:
        subprocess.run([sys.executable, "-m", "publisher", *arguments], cwd=home, check=True)

    home.mkdir(parents=True)
    run("init", "--starter", "report", "--language", "en")
    model = {"model": "capable", "base_url": options.model_url, "timeout": "30m"}
    (home / "publisher.yaml").write_text(json.dumps({"models": {"capable": model}}))
    write_folder(home / "documents")
    run("run", "report")
    run("run", "report")
    minutes = home / "documents/board-minutes.md"
    minutes.write_text(minutes.read_text("utf-8").replace("6 April", "19 April"), "utf-8")
    run("run", "report")


if __name__ == "__main__":
    main()
