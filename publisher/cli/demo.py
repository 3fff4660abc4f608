"""`demo`: the real pipeline on fictional feeds, in a folder of its own."""

import logging
import os
import shlex
import shutil
import sys
import tempfile
from datetime import timedelta
from email.utils import format_datetime
from pathlib import Path

import click

from publisher.actions.runs import start_run
from publisher.cli.init_answers import LANGUAGE, language_of_the_terminal
from publisher.cli.invocation import Invocation, invoked
from publisher.cli.run import raise_for_runs, see_through
from publisher.cli.scaffold import rendered, write_new
from publisher.cli.wiring import services_of
from publisher.config.environment import read_variables
from publisher.config.home import Home
from publisher.domain.clock import system_clock
from publisher.domain.errors import UsageError
from publisher.domain.text import Language
from publisher.runtime.logs import log_to_console

_MARKER, _EARLIER = ".demo", "earlier"
_WORKFLOW = """\
# The feeds are fictional, so their links lead nowhere and no page is read.
language: {language}
sources:
  - {{url: feeds/zh.xml, read_pages: false}}
  - {{url: feeds/en.xml, read_pages: false}}
"""


@click.command()
@click.option("--language", type=LANGUAGE, help="Of the articles. Default: the terminal's.")
@invoked
def demo(invocation: Invocation, language: Language | None) -> None:
    """Run the whole job in ./publisher-demo, on fictional feeds, with the model if one is set."""
    log_to_console(logging.ERROR)
    path = invocation.home or Path("publisher-demo")
    variables = read_variables(Path(".env"), os.environ)
    _start_afresh(invocation, path)
    _write_home(path, language or language_of_the_terminal())
    model_only = {name: value for name, value in variables.items() if name.startswith("LLM_")}
    services = services_of(Home.at(path, model_only))
    run = see_through(invocation, services, start_run(services, None))
    raise_for_runs([run])
    written = [each for each in services.store.articles.of_run(run.id) if each.revision]
    program = _as_invoked()
    at_home = f"{program} --home {shlex.quote(str(path))}"
    invocation.say("\nNext:")
    for article in written[:1]:
        invocation.say(f"  {at_home} drafts show {article.id}     # read it")
        invocation.say(f"  {at_home} drafts approve {article.id}  # release it to the folder")
    invocation.say(f"  {at_home} runs show {run.id}       # see what each step did")
    invocation.say(f"  {program} init --home ~/newsroom   # your own feeds and destinations")
    if services.home.model is None:
        invocation.say("Set LLM_BASE_URL, LLM_API_KEY and LLM_MODEL, and the demo writes articles.")


def _start_afresh(invocation: Invocation, path: Path) -> None:
    if path.exists() and not (path / _MARKER).exists() and (path.is_file() or any(path.iterdir())):
        raise UsageError(f"{path} is in use, and is not a demo. Name an empty folder with --home.")
    write_new(path / _MARKER, "Each `publisher demo` moves what it finds here into earlier/.\n")
    if used := [each for each in path.iterdir() if each.name not in (_MARKER, _EARLIER)]:
        (path / _EARLIER).mkdir(exist_ok=True)
        aside = tempfile.mkdtemp(prefix=f"{system_clock():%Y-%m-%d-}", dir=path / _EARLIER)
        for each in used:
            shutil.move(each, aside)
        invocation.tell(f"The last demo was moved to {aside}.")


def _write_home(path: Path, language: Language) -> None:
    def hours_ago(hours: int) -> str:
        return format_datetime(system_clock() - timedelta(hours=hours))

    for name in ("zh", "en"):
        write_new(path / "feeds" / f"{name}.xml", rendered(f"demo-{name}.xml", hours_ago=hours_ago))
    write_new(path / "workflows/daily/workflow.yaml", _WORKFLOW.format(language=language))


def _as_invoked() -> str:
    """After `make demo`, the program is not on the PATH."""
    program = Path(sys.argv[0])
    if program.suffix == ".py":
        return f"{shlex.quote(sys.executable)} -m publisher"
    on_path = shutil.which(program.name)
    return program.name if on_path and program.samefile(on_path) else shlex.quote(str(program))
