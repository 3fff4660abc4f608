import json
import math
import random
import sys
from dataclasses import replace
from datetime import date, timedelta
from statistics import fmean

import pytest

from benchmarks import learning, replay


@pytest.fixture
def rows():
    """Forty rounds, four a day, in which one subject in five gets four times the reads."""
    chance = random.Random(0)
    subjects = chance.choices(["robots", "trains", "drones", "lasers", "quilts"], k=800)
    return [
        replay.TableRow(
            str(n),
            f"New {each}",
            "",
            chance.randint(50, 150) * (1 + 3 * (each == "robots")),
            replay.START + n * timedelta(minutes=18),
        )
        for n, each in enumerate(subjects)
    ]


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys):
    def run(heading, lines):
        table = tmp_path / "table.csv"
        table.write_text("\n".join([heading, *lines]))
        monkeypatch.setattr(sys, "argv", ["replay.py", str(table), "--seed", "3", "--json"])
        replay.main()
        return json.loads(capsys.readouterr().out)

    return run


def list_picks(rows, archive=()):
    picked = replay.replay(replay.split_into_rounds(rows), 1, archive)
    return [[row.id for row in each] for each in picked]


def invert_reads(rows, but=()):
    return [row if row.id in but else replace(row, reads=10**6 / row.reads) for row in rows]


@pytest.mark.parametrize("is_dated", [False, True])
def test_the_command_prints_each_rounds_picks_and_their_lift(rows, run_command, is_dated):
    lines = [f"{row.id},{row.title},{row.source},{row.reads}" for row in rows]
    if is_dated:
        dated = [f"{line},{row.published}" for line, row in zip(lines, rows, strict=True)]
        printed = run_command("id,title,source,reads,published", reversed(dated))
    else:
        printed = run_command("id,title,source,reads", lines)

    assert [{int(n) // 20 for n in each} for each in printed["picks"]] == [{n} for n in range(40)]
    assert {len(set(each)) for each in printed["picks"]} == {3}
    picks = fmean(math.log1p(rows[int(n)].reads) for each in printed["picks"][30:] for n in each)
    offered = fmean(math.log1p(row.reads) for row in rows[600:])
    assert printed["lift"] == pytest.approx(math.exp(picks - offered))
    assert printed["lift"] > 2


def test_a_bad_time_is_refused_with_its_line(run_command, capsys):
    with pytest.raises(SystemExit):
        run_command("id,title,reads,published", ["1,Robots,5,2026-08-12", "2,Trains,5,Monday"])
    assert "line 3 has 'Monday' for a time" in capsys.readouterr().err


def test_only_the_reads_of_picks_two_days_old_bear_on_a_pick(rows):
    rows = rows[:400]
    honest = list_picks(rows)
    known = {n for each in honest[:-8] for n in each}
    assert list_picks(invert_reads(rows, but=known)) == honest
    blind = list_picks(invert_reads(rows))
    assert blind[:8] == honest[:8]
    assert blind[8:] != honest[8:]


def test_an_archive_teaches_at_once_but_for_its_last_two_days(rows):
    archive, later = rows[:400], rows[400:420]
    [picks] = list_picks(later, archive)
    assert {rows[int(n)].title for n in picks} == {"New robots"}

    account = replay.SimulatedAccount()
    account.publish(archive, imported=True)
    account.sync(later[-1].published)
    assert (len(account.results), account.topics) == (420 - 160, {})


def test_the_baseline_is_chosen_on_the_earlier_half_of_the_days(rows, monkeypatch):
    monkeypatch.setattr(learning, "RULE_SEEDS", range(1))
    sized = [replace(row, title="x" * (1 + n % 7), reads=1 + n % 7) for n, row in enumerate(rows)]
    parts = learning.Parts.split([*sized[:400], *invert_reads(sized[400:])])
    assert (len(parts.tuning), parts.days[0]) == (20, date(2026, 1, 6))
    assert parts.best_rule == "longest titles"
    assert learning.find_best_rule(parts.held_back) == "shortest titles"


def test_the_interval_holds_the_truth_even_with_six_days_of_like_rounds(monkeypatch):
    monkeypatch.setattr(learning, "RESAMPLES", 100)
    chance, held = random.Random(0), 0
    days = [date(2026, 1, 1 + n // 12) for n in range(72)]
    for _ in range(100):
        luck = {day: chance.gauss(0, 1) for day in days}
        low, high = learning.estimate_interval([luck[d] + chance.gauss(0, 1) for d in days], days)
        held += low < 1 < high
    assert 90 <= held <= 99
