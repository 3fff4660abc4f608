import subprocess
import sys

from tests.support.home import clean_environment
from tests.support.prerequisites import ROOT


def test_the_benchmarks_go_on_past_a_failure_and_sum_up(tmp_path):
    (tmp_path / "engagement").mkdir()
    (tmp_path / "engagement/table.csv").write_text("no_title\n1\n")
    command = [sys.executable, "-m", "benchmarks", "grouping", "poll"]
    environment = clean_environment() | {"PUBLISHER_TEST_DATA": str(tmp_path)}

    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)

    grouping, poll = done.stdout.partition("== Summary\n")[2].splitlines()
    assert done.returncode == 1 and "failed (exit 1)" in grouping
    assert f"not run: there is no {tmp_path / 'feeds'}" in poll
