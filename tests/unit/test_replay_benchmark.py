import json
import math
import random
import sys
from dataclasses import replace
from statistics import fmean

import pytest

from benchmarks import replay


@pytest.fixture
def rows():
    """Forty days, on which one subject in five gets four times the reads."""
    chance = random.Random(0)
    subjects = chance.choices(["robots", "trains", "drones", "lasers", "quilts"], k=800)
    return [
        replay.TableRow(
            str(n), f"New {each}", "", chance.randint(50, 150) * (1 + 3 * (each == "robots"))
        )
        for n, each in enumerate(subjects)
    ]


def test_the_command_prints_each_days_picks_and_their_lift(rows, tmp_path, monkeypatch, capsys):
    table = tmp_path / "table.csv"
    lines = (f"{row.id},{row.title},{row.source},{row.reads}\n" for row in rows)
    table.write_text("id,title,source,reads\n" + "".join(lines))
    monkeypatch.setattr(sys, "argv", ["replay.py", str(table), "--seed", "3", "--json"])
    replay.main()
    printed = json.loads(capsys.readouterr().out)

    assert [{int(n) // 20 for n in day} for day in printed["picks"]] == [{n} for n in range(40)]
    assert {len(set(day)) for day in printed["picks"]} == {3}
    picks = fmean(math.log(1 + rows[int(n)].reads) for day in printed["picks"][30:] for n in day)
    offered = fmean(math.log(1 + row.reads) for row in rows[600:])
    assert printed["lift"] == pytest.approx(math.exp(picks - offered))
    assert printed["lift"] > 2


def test_only_the_reads_of_earlier_picks_bear_on_a_pick(rows):
    def picks(table):
        return [
            [row.id for row in day] for day in replay.replay(replay.split_into_days(table[:400]), 1)
        ]

    def with_only(known):
        return [row if row.id in known else replace(row, reads=10**6 / row.reads) for row in rows]

    honest = picks(rows)
    revealed = {n for day in honest[:-1] for n in day}
    assert picks(with_only(revealed)) == honest
    assert picks(with_only(())) != honest
