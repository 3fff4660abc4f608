"""A real model that is far too small for the job must never look as if it had done it."""

import socket
import subprocess

import pytest

from tests.support.harness import HEADLINES, NewsFeed
from tests.support.prerequisites import ROOT, skip_for_lack_of

SCRIPT = ROOT / "scripts" / "llm-up"


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llm")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    try:
        started = subprocess.run(
            [SCRIPT, folder, port], capture_output=True, text=True, timeout=180
        )
        if "not installed" in started.stderr:
            skip_for_lack_of("a tiny language model", "on Linux, run `scripts/llm-up --install`")
        assert started.returncode == 0, started.stderr
        yield {"model": "smollm2", "base_url": started.stdout.strip()}
    finally:
        subprocess.run([SCRIPT, "--stop", folder], check=True, timeout=60)


def steps(max_tokens):
    bounded = [
        {"name": name, "max_tokens": max_tokens, "temperature": 0}
        for name in ("pick", "write", "prepare", "check")
    ]
    return ["collect", *bounded, "deliver"]


# A topic of the editor's own takes the run past the topic agent, to the writer.
@pytest.mark.parametrize("order", [(), ("--topic", "Quillon database")], ids=["picks", "writes"])
def test_a_run_ends_in_a_flagged_draft_or_a_clear_failure(home, site, tiny_model, order):
    news = NewsFeed(site, headlines=HEADLINES[:1])
    home.settings(models={"tiny": tiny_model})
    home.workflow(language="en", sources=[news.url], topics=1, length=100, steps=steps(60))

    ended = home.run("run", *order, "--json", code=None)

    result = ended.json
    drafts = [each for each in result["articles"] if each["status"] != "failed"]
    for draft in drafts:
        assert home.json("drafts", "show", draft["id"])["flags"]
    if not drafts:
        assert (ended.code, result["status"]) == (1, "failed")
        assert result["error"]["kind"] in ("bad_answer", "loop", "limit")
        assert f"The {'writer' if order else 'topic'} agent" in result["error"]["message"]
        assert home.markdown_files == []
