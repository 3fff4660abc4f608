"""The state of one run of a command: its common options, and how it prints."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar
from unicodedata import combining, east_asian_width

import click

from publisher.cli.language import read_home_language, read_locale_language
from publisher.domain.errors import Fault
from publisher.domain.text import Language, escape_controls, one_line, strip_controls
from publisher.i18n import msg, translate

F = TypeVar("F", bound=Callable[..., Any])

_YES_OR_NO = {"y": True, "yes": True, "是": True, "n": False, "no": False, "否": False}


@dataclass
class Invocation:
    """The common options and the output of one run of a command.

    Results go to standard output, as text or as one JSON object; all else to standard error.
    Messages are translated as they are printed.
    """

    home: Path | None = None
    as_json: bool = False
    language: Language = "en"
    result: dict[str, object] = field(default_factory=dict)
    handed_over: bool = False  # it has said that another process does its work

    @classmethod
    def from_arguments(cls, arguments: Sequence[str]) -> "Invocation":
        """Choose the output's form and language before click parses, for its help and errors."""
        invocation = cls(as_json="--json" in arguments)
        words = [word for argument in arguments for word in argument.split("=", 1)]
        homes = [value for flag, value in pairwise(words) if flag == "--home"]
        home = Path(homes[-1] if homes else os.environ.get("PUBLISHER_HOME") or ".")
        invocation.choose_language(read_locale_language() or read_home_language(home))
        return invocation

    def choose_language(self, home_language: Language) -> None:
        """Print in the locale's language, else in the home's. With `--json`, stay in English."""
        self.language = "en" if self.as_json else read_locale_language() or home_language

    def translate(self, text: str) -> str:
        """Return a message in this command's language, with nothing that a terminal would obey."""
        return strip_controls(translate(text, self.language))

    def say(self, *lines: str) -> None:
        """Print lines of a result, or else a blank one, unless JSON was asked for."""
        if not self.as_json:
            click.echo("\n".join(map(self.translate, lines)))

    def tell(self, text: str) -> None:
        """Print progress or a warning to standard error."""
        click.echo(self.translate(text), err=True)

    def table(self, headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        """Print the rows as aligned columns, unless JSON was asked for.

        The last column is never cut, and may wrap.
        """
        lines = [
            [one_line("-" if cell is None else self.translate(str(cell))) for cell in row]
            for row in (headings, *rows)
        ]
        widths = [max(map(_count_columns, column)) for column in zip(*lines, strict=True)]
        for line in lines:
            padded = (c + " " * (w - _count_columns(c)) for c, w in zip(line, widths, strict=True))
            self.say("  ".join(padded).rstrip())

    def finish(self, fault: Fault | None, *, told: bool = False) -> None:
        """Print the error, unless already `told`, and then the JSON result if it was asked for."""
        if fault and not told:
            self.tell(msg("Error: {message}", message=fault.message))
        if self.as_json and (fault or self.result):
            result = self.result | ({"error": vars(fault)} if fault else {})
            click.echo(escape_controls(json.dumps(result, ensure_ascii=False, indent=2)))


def _count_columns(text: str) -> int:
    """Count the terminal's columns that a text fills: a Chinese character takes two."""
    return sum(1 + (east_asian_width(each) in "WF") for each in text if not combining(each))


def prompt(question: str, default: object = None, *, err: bool = True, **options: Any) -> Any:
    """Ask a question in the running command's language, and return the answer.

    The options are those of `click.prompt`, but it asks on standard error unless told otherwise.
    """
    invocation = click.get_current_context().ensure_object(Invocation)
    suffix = "：" if invocation.language == "zh" else ": "
    return click.prompt(
        invocation.translate(question), default, err=err, prompt_suffix=suffix, **options
    )


def confirm(question: str, default: bool = False, *, err: bool = True) -> bool:
    """Ask a yes-or-no question in the running command's language, and return the answer."""
    invocation = click.get_current_context().ensure_object(Invocation)
    answers = _YES_OR_NO | {"": default}
    asked = question + " " + ("[Y/n]" if default else "[y/N]")
    while (typed := prompt(asked, "", err=err, show_default=False).strip().lower()) not in answers:
        click.echo(invocation.translate(msg("Error: invalid input")), err=err)
    return answers[typed]


def _set_home(context: click.Context, _: click.Parameter, value: Path | None) -> None:
    """Store the `--home` option's value on the invocation."""
    if value:
        context.ensure_object(Invocation).home = value


def common_options(function: F) -> F:
    """Add `--home` and `--json` to a command or group.

    They are accepted both before and after a command's name.
    """
    home = click.option(
        "--home",
        type=click.Path(path_type=Path),
        callback=_set_home,
        expose_value=False,
        help="The home folder. Default: PUBLISHER_HOME, else the current folder.",
    )
    as_json = click.option("--json", is_flag=True, expose_value=False, help="Print JSON.")
    return home(as_json(function))


def pass_invocation(function: F) -> Callable[..., Any]:
    """Give a command the common options, and the `Invocation` as its first argument."""
    return common_options(click.pass_obj(function))


workflow_option = click.option(
    "--workflow", metavar="NAME", help="Needed only when the home has several."
)
all_workflows_option = click.option("--workflow", metavar="NAME", help="Default: every workflow.")
ID = click.IntRange(1, 2**31 - 1)
ID.name = "id"

id_argument = click.argument("article_id", metavar="ID", type=ID)


input_option = click.option(
    "--input",
    "inputs",
    multiple=True,
    metavar="NAME=VALUE",
    help="One of the inputs that the workflow declares. Repeatable.",
)
