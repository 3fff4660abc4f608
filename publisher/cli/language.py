"""Chooses the language of a command's output, and makes click's help and errors follow it."""

import gettext
import inspect
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import click

from publisher.domain.errors import UsageError
from publisher.domain.text import Language, parse_language
from publisher.i18n import msg, translate
from publisher.i18n.catalogue import lookup

_LOCALE_VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
_LANGUAGE_SETTING = re.compile(r"""^(?: *"language"|language) *[:：]\s*["'“]?(\w+)""", re.I | re.M)


def read_locale_language() -> Language | None:
    """Return the language that the locale asks for, or None if it is unset, C or POSIX.

    Any language but Chinese gives English. LANGUAGE may list several, as in `fr:zh_CN:en`.
    """
    locale = next(filter(None, map(os.environ.get, _LOCALE_VARIABLES)), "C")
    codes = [re.split(r"[-_.@]", each)[0] for each in locale.lower().split(":")]
    if set(codes) <= {"c", "posix", ""}:
        return None
    return "zh" if next((code for code in codes if code in ("zh", "en")), None) == "zh" else "en"


def read_home_language(home: Path) -> Language:
    """Return Chinese if the home's workflows name it and no other language, and else English.

    The files are searched and not parsed, so that a mistake in them is told in their language.
    """
    named = set()
    with suppress(OSError, RuntimeError):  # Opening the home reports a folder that is unusable.
        for path in home.expanduser().glob("workflows/*/workflow.y*ml"):
            named |= _find_language_settings(path)
    return "zh" if named == {"zh"} else "en"


def _find_language_settings(workflow_file: Path) -> set[str]:
    """Return the codes of the languages that a workflow's file sets: none if it is unreadable."""
    from publisher.config.files import read_text  # Outside a home, `--help` does without it.

    try:
        return set(map(parse_language, _LANGUAGE_SETTING.findall(read_text(workflow_file))))
    except UsageError:
        return set()


def translate_click(language: Callable[[], Language]) -> None:
    """Make click take its own words, such as those of usage errors, from our catalogue.

    click asks `gettext`, which would follow only the locale and read only compiled catalogues.
    """

    class Template(str):
        def format(self, *_: object, **values: object) -> str:
            if "range" in values and language() == "zh":
                values["range"] = _describe_range(str(values["range"]))
            ours = {k: translate(v, language()) for k, v in values.items() if isinstance(v, str)}
            return super().format(**values | ours)

    def find(domain: str, message: str) -> str:
        return Template(lookup(message, language()) or message)

    if language() == "zh":
        click.Context.formatter_class = _ChineseHelpFormatter
    gettext.dgettext = find
    gettext.dngettext = lambda domain, one, many, n: find(domain, one if n == 1 else many)  # type: ignore[assignment]


def _describe_range(formula: str) -> str:
    """Put into words a range that click writes as `1<=x<=9` or `x>=1`."""
    if found := re.fullmatch(r"(.+)<=x<=(.+)", formula):
        return msg("{low} to {high}", low=found[1], high=found[2])
    return msg("{low} or more", low=formula[3:]) if formula.startswith("x>=") else formula


class _ChineseHelpFormatter(click.HelpFormatter):
    """Lays out help with Chinese punctuation where click has the English built in."""

    def write_usage(self, prog: str, args: str = "", prefix: str | None = None) -> None:
        super().write_usage(prog, args, prefix or lookup("Usage:", "zh"))

    def write_heading(self, heading: str) -> None:
        self.write(f"{'':>{self.current_indent}}{heading}：\n")


def show_click_error(error: click.ClickException, language: Language) -> None:
    """Print a usage error. In Chinese, mend the full stops and spaces that click puts in itself."""
    mended = (click.MissingParameter, click.NoSuchOption, click.NoSuchCommand)
    if language == "zh" and isinstance(error, mended):
        error = click.UsageError(
            re.sub(r"(?:(?<=')\.|。)(?: |$)", "。", error.format_message()), error.ctx
        )
    error.show()


def translate_help(command: click.Command, language: Language) -> None:
    """Translate the help of a command, of its options and of its subcommands, in place.

    The English text, which for a command is its docstring, is the id in the catalogue.
    """
    for each in (command, *command.params):
        if isinstance(each, click.Command | click.Option) and each.help:
            each.help = lookup(inspect.cleandoc(each.help), language) or each.help
    for subcommand in command.commands.values() if isinstance(command, click.Group) else ():
        translate_help(subcommand, language)
