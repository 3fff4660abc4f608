"""Flags Python, JSON and YAML samples that don't parse. None is run, nor built into values."""

import ast
import json
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import CollectionEndEvent, CollectionStartEvent

from publisher.checks.contract import CheckInput
from publisher.checks.sentences import RawMarkdown
from publisher.domain.flags import UNCHECKED, Flag
from publisher.i18n import msg
from publisher.render.markdown import code_language, parse_blocks

_MAX_LENGTH = 50_000
_MAX_DEPTH = 100
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_DOTS = r"(?:\.\.\.|…+)"
_TEMPLATE = r"\$?\{\{[^{}\n]{0,200}+\}\}|\$\{[^{}\n]{1,200}+\}|<[^\W\d][\w -]{0,60}+>"
_TEMPLATE_LINE = re.compile(r"^[ \t]*+(?:\{%.*%\}|\{\{[^{}\n]*+\}\})[ \t]*$", re.MULTILINE)
_PROMPT = re.compile(r" *+(?:>>>|In \[\d+\]:)(?: |$)")
_CONTINUATION = re.compile(r" *+\.\.\.:?(?: |$)")


@dataclass(frozen=True)
class _SyntaxProblem:
    """A syntax error in a code sample."""

    line: int  # from 1; each rewriting of a sample keeps its lines in place
    message: str


def check_code_samples(article: CheckInput) -> Iterator[Flag]:
    """Flag each Python, JSON or YAML code block that has a syntax error."""
    raw_markdown = RawMarkdown(article.content.markdown)
    for node in parse_blocks(article.content.markdown):
        tag = code_language(node).lower() if node.type == "fence" else ""
        if tag not in _PARSERS or not node.map:
            continue
        name, find_error = _PARSERS[tag]
        lines = [raw_markdown.line(number) for number in range(*node.map)]
        try:
            if len(node.content) > _MAX_LENGTH:
                raise MemoryError
            problem = find_error(textwrap.dedent(node.content))
        except (RecursionError, MemoryError):
            reason = msg(
                "This {language} sample is too long or too deeply nested to check.", language=name
            )
            yield Flag(UNCHECKED, next(filter(None, lines[1:])), reason, tag)
            continue
        if problem:
            number = min(problem.line, len(node.content.rstrip().split("\n")))
            line = next(filter(None, reversed(lines[: number + 1])))
            reason = msg(
                "This {language} sample does not parse at line {number}: {problem}.",
                language=name,
                number=number,
                problem=problem.message,
            )
            yield Flag("code", line, reason, line)


def _python_error(code: str) -> _SyntaxProblem | None:
    """Return a Python sample's syntax error, if any, allowing prompts, ellipses and templates."""
    if _PROMPT.match(code.lstrip("\n")) or re.search(r"(?m)^>>> ", code):
        code = "\n".join(_input_lines(code))
    if not _strict_python_error(code):
        return None
    code = re.sub(
        r"(?m)^([ \t]*+)(?:[!%]%?[a-z].*|…+|(?:#|\.\.\.) *+(?:\.\.\.|…).*)$", r"\1...", code
    )
    code = re.sub(r"(?m)^([ \t]*+)\.\.\. *+[(（]?\w.*$", r"\1...", code)
    code = re.sub(_TEMPLATE, "_", _TEMPLATE_LINE.sub("", code))
    if not _strict_python_error(code):
        return None
    return _strict_python_error(re.sub(rf"(?<=[,{{(])(\s*+){_DOTS},?", r"\1", code))


def _input_lines(transcript: str) -> Iterator[str]:
    """Yield the code on each line of an interactive session, and "" for each line of output."""
    is_input = False
    for line in transcript.split("\n"):
        prompt = _PROMPT.match(line) or (_CONTINUATION.match(line) if is_input else None)
        is_input = bool(prompt)
        yield line[prompt.end() :] if prompt else ""


def _strict_python_error(code: str) -> _SyntaxProblem | None:
    """Return the syntax error in Python code exactly as given, if there is one."""
    try:
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            ast.parse(code)
    except SyntaxError as error:
        return _SyntaxProblem(error.lineno or 1, error.msg)
    return None


def _replace_outside_strings(pattern: str, replacement: str, code: str) -> str:
    """Replace a pattern wherever it is not in a JSON string, keeping the number of lines."""

    def substitute(found: re.Match[str]) -> str:
        return found[1] or replacement + "\n" * found[0].count("\n")

    return re.sub(f"({_STRING})|{pattern}", substitute, code)


def _json_error(code: str) -> _SyntaxProblem | None:
    """Return a JSON sample's syntax error, if any, allowing ellipses, templates and JSON Lines."""
    code = _replace_outside_strings(_TEMPLATE, "0", _TEMPLATE_LINE.sub("", code))
    code = _replace_outside_strings(rf"//[ \t]*+{_DOTS}[^\n]*|/\* *+{_DOTS} *+\*/", "...", code)
    code = _replace_outside_strings(rf":[ \t]*+{_DOTS}", ":0", code)
    code = _replace_outside_strings(rf",\s*+{_DOTS}(?=\s*+[\]}}])|{_DOTS},?", "", code)
    if re.match(rf"\s*+{_STRING}\s*+:", code):  # Some members of a larger object.
        code = "{" + code.rstrip().removesuffix(",") + "}"
    code = _replace_outside_strings(r"NaN|Infinity", "?", code)  # Only Python's parser takes these.
    decoder, position = json.JSONDecoder(parse_int=str), 0
    try:
        while value := re.compile(r"\S").search(code, position):  # JSON Lines hold several.
            position = decoder.raw_decode(code, value.start())[1]
    except json.JSONDecodeError as error:
        return _SyntaxProblem(error.lineno, error.msg.removesuffix(" at"))
    return None


def _jsonc_error(code: str) -> _SyntaxProblem | None:
    """Return a JSON sample's syntax error, if any, also allowing comments and trailing commas."""
    code = _replace_outside_strings(r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)", "", code)
    return _json_error(_replace_outside_strings(r",(?=\s*+[\]}])", "", code))


def _yaml_error(code: str) -> _SyntaxProblem | None:
    """Return a YAML sample's syntax error, if any, allowing ellipses and templates."""
    if not _strict_yaml_error(code):
        return None
    code = re.sub(rf"(?m)^[ \t]*+{_DOTS}[ \t]*$", "", _TEMPLATE_LINE.sub("", code))
    return _strict_yaml_error(re.sub(_TEMPLATE, "x", code))


def _strict_yaml_error(code: str) -> _SyntaxProblem | None:
    """Return the syntax error in YAML exactly as given, if there is one.

    Reads events only, so aliases are never expanded and tags never obeyed.
    """
    depth = 0
    try:
        for event in YAML(typ="safe", pure=True).parse(code):
            depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
            if depth > _MAX_DEPTH:
                raise RecursionError
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        message = getattr(error, "problem", None) or msg("it has a character that YAML forbids")
        return _SyntaxProblem(mark.line + 1 if mark else 1, message)
    return None


_PARSERS: dict[str, tuple[str, Callable[[str], _SyntaxProblem | None]]] = {
    **dict.fromkeys(
        ("python", "python3", "py", "py3", "pycon", "ipython"), ("Python", _python_error)
    ),
    **dict.fromkeys(("json", "jsonl", "ndjson"), ("JSON", _json_error)),
    "jsonc": ("JSON", _jsonc_error),
    **dict.fromkeys(("yaml", "yml"), ("YAML", _yaml_error)),
}
