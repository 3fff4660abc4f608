"""Keeps the manual true to the commands, the settings and itself."""

import re
import shlex
from itertools import product
from typing import get_args

import click
import pytest
from pydantic import BaseModel

import publisher
from publisher.cli import publisher as program
from publisher.config.settings import Settings
from publisher.config.workflow import WorkflowSettings
from publisher.destinations import load_types
from tests.support.prerequisites import ROOT

PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)
CONTEXT = click.Context(program)
by_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands(group=program, path=()):
    for name in group.list_commands(CONTEXT):
        command = group.get_command(CONTEXT, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))
        elif not command.hidden:
            yield " ".join((*path, name)), command


def flags_of(command):
    options = (each for each in command.params if isinstance(each, click.Option))
    return {flag for each in options for flag in (*each.opts, *each.secondary_opts)}


def flags_in(text):
    return set(re.findall(r"--[a-z][a-z-]*", text))


def described_flags(page, names):
    """With their command: that of their table row, or else the first that their section shows."""
    command = re.compile(rf"(?m)(?:^publisher |`(?:publisher )?)({'|'.join(names)})(?![\w-])")
    for section in re.findall(r"(?ms)(?:^```.*?^```\n|^(?!#)[^\n]*\n)+", page):
        # A table headed with a group of commands leaves the group's name out of its rows.
        if group := re.search(r"(?m)^\| `publisher (\w+)` \|", section):
            section = re.sub(r"(?m)^\| `", f"| `{group[1]} ", section)
        rest = []
        for line in section.splitlines():
            own = command.findall(line.split("|")[1]) if line.startswith("|") else []
            yield from product(own, flags_in(line))
            rest += [] if own else [line]
        yield from product(command.findall("\n".join(rest))[:1], flags_in("\n".join(rest)))


def test_every_command_is_in_the_reference_and_every_flag_is_described_with_its_command():
    reference, known = (ROOT / "docs/commands.md").read_text(), dict(commands())
    of_every_command = flags_in(reference.partition("\n## ")[0])
    described = {pair for page in PAGES for pair in described_flags(page.read_text(), known)}

    assert [name for name in known if f"`{name}" not in reference] == []
    flags = {(name, flag) for name in known for flag in flags_of(known[name]) - of_every_command}
    assert sorted(flags - described) == []


def test_a_flag_described_with_another_command_does_not_count():
    page = (
        "# Runs\n| `run [--topic T]` | Unlike `serve` |\n| `serve` | Takes --port |\n"
        "# Asking\n`publisher ask` may `run`.\n\n| `--new` | Anew |\n# Else\nUse --force.\n"
    )

    assert set(described_flags(page, ["run", "serve", "ask"])) == {
        ("run", "--topic"),
        ("serve", "--port"),
        ("ask", "--new"),
    }


def keys_of(kind):
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        for name, field in kind.model_fields.items():
            yield name
            if field.annotation is not kind and kind not in get_args(field.annotation):
                yield from keys_of(field.annotation)
    for part in get_args(kind):
        yield from keys_of(part)


def test_every_setting_and_export_is_in_the_manual():
    kinds = Settings, WorkflowSettings, *(each.settings for each in load_types().values())
    names = {key for kind in kinds for key in keys_of(kind)} | set(publisher.__all__)

    assert sorted(n for n in names if not re.search(rf"[`.@]{n}\b|\b{n}:", MANUAL)) == []


@by_page
def test_every_command_shown_exists_with_its_flags(page):
    known = dict(commands())
    for shown in re.findall(r"(?m)(?:^|`)publisher ([a-z][^`\n]*)", code_in(page.read_text())):
        words = shlex.split(shown, comments=True)
        name = next((n for n in (" ".join(words[:2]), words[0]) if n in known), None)
        assert name or (len(words) == 1 and words[0] in program.list_commands(CONTEXT)), shown
        used = {word.partition("=")[0] for word in words if re.match("--[a-z]", word)}
        assert not name or used <= flags_of(known[name]) | {"--help"}, shown


def code_in(text):
    blocks = re.findall(r"(?ms)^```sh\n(.*?)^```", text)
    return "\n".join([*blocks, *re.findall(r"`publisher [^`\n]*`", text)])


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.+)", re.sub(r"(?ms)^```.*?^```", "", page.read_text()))
    return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}


@by_page
def test_every_link_within_the_manual_leads_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_each_readme_lists_every_page():
    for readme in ROOT.glob("README*.md"):
        text = readme.read_text()
        assert [p.name for p in ROOT.glob("docs/*.md") if f"docs/{p.name}" not in text] == []
