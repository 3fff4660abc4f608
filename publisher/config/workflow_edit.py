"""Adds and removes sources in `workflow.yaml`, and leaves the rest as its author typed it.

Text is spliced in, or cut out, where the YAML parser says. Dumping the parsed document would
re-indent it, and put new entries below the comment that heads the next setting.
"""

import codecs
import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import reduce
from pathlib import Path

from filelock import FileLock, Timeout
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.tokens import BlockEntryToken, FlowEntryToken

from publisher.config.fields import normalize_key
from publisher.config.files import MAX_TEXT_BYTES, read_text, write_atomically
from publisher.config.home import Home
from publisher.config.sources import SourceSettings
from publisher.config.workflow import WorkflowSettings
from publisher.config.yaml_file import YamlFile, format_yaml_value
from publisher.domain.errors import Refused, SettingsError, describe_os_error
from publisher.domain.text import one_line
from publisher.i18n import msg

SourceEntry = Mapping[str, object]  # one source's settings, as they are to be written

_LOCK_SECONDS = 60
_BLANK_OR_COMMENT = re.compile(r"\s*(#.*)?")
_GAP = "[ \t\xa0\u3000]"
# What a cut, marked by zeros, takes with it: the first of these that fits.
_CUTS = (
    (rf"(?m)^{_GAP}*\0(?:{_GAP}|\0)*\n", ""),  # a line with nothing else
    (rf"(?m)^({_GAP}*)\0(?:{_GAP}|\0)*", r"\1"),  # the start of a line, but not its indent
    (rf"(?m)(?:{_GAP}*\0)+(?={_GAP}+#|{_GAP}*$)", ""),  # its end, but not a comment's space
    (rf"\0(?:{_GAP}|\0)*", ""),
)


def escape_variables(text: str) -> str:
    """Put outside text on one line, and break up any `${` so that it is not read as a variable."""
    return one_line(text).replace("${", "$ {")


def escape_url_variables(url: str) -> str:
    """Percent-encode the braces of any `${…}` in a URL, so that it is not read as a variable."""
    return re.sub(r"\$\{([^}]*)\}", r"$%7B\1%7D", url)


def parse_source_entry(entry: SourceEntry, home: Home) -> SourceSettings:
    """Validate an entry into the source that it will be when read back from the file."""
    typed = YamlFile(msg("The source"), json.dumps(entry, ensure_ascii=False), home.variables)
    return SourceSettings.model_validate(typed.data, context=home.validation_context)


def source_identity(source: SourceSettings) -> tuple[str, str | None, str]:
    """Return a key that is equal for two spellings of one source."""
    host, _, path = re.sub("(?i)^https?://", "", source.url or "").partition("/")
    return source.type, source.list, f"{host.lower()}/{path.rstrip('/')}"


def read_raw_source_values(home: Home, workflow: str) -> set[str]:
    """Return the sources' values as typed in the file, with no variable from `.env` expanded."""
    path = home.workflow_file(workflow)
    data = YamlFile(str(path), _read_or_empty(path)).data
    listed = next((value for key, value in data.items() if normalize_key(key) == "sources"), None)
    entries = listed if isinstance(listed, list) else [listed]
    values = (v for each in entries for v in (each.values() if isinstance(each, dict) else [each]))
    return {value.strip().strip("“”‘’") for value in values if isinstance(value, str)}


def add_sources(home: Home, workflow: str, entries: Sequence[SourceEntry]) -> list[SourceEntry]:
    """Add to the workflow's file the sources that it lacks, all or none, and return those."""
    path = home.workflow_file(workflow)
    with _lock_settings(path, home):
        text = _read_or_empty(path)
        before = _parse_settings(text, path, home)
        new = _new_entries(before.sources, entries, home)
        if new:
            wanted = (*before.sources, *(source for _, source in new))
            expected = before.model_copy(update={"sources": wanted})
            _save(path, _text_with_sources(text, [entry for entry, _ in new], expected, path, home))
    return [entry for entry, _ in new]


def remove_source(home: Home, workflow: str, key: str) -> None:
    """Remove every source with that key from the workflow's file. Their comments stay."""
    path = home.workflow_file(workflow)
    with _lock_settings(path, home):
        text = _read_or_empty(path)
        before = _parse_settings(text, path, home)
        places = [place for place, source in enumerate(before.sources) if source.key == key]
        if places:
            kept = tuple(source for source in before.sources if source.key != key)
            expected = before.model_copy(update={"sources": kept})
            _save(path, _text_without_sources(text, places, expected, path, home))


@contextmanager
def _lock_settings(path: Path, home: Home) -> Iterator[None]:
    """Hold the home's lock on settings files, turning a timeout or `OSError` into our errors."""
    try:
        home.data.mkdir(parents=True, exist_ok=True)
        with FileLock(home.data / "settings.lock", timeout=_LOCK_SECONDS):
            yield
    except Timeout:
        raise Refused(
            msg("Another command is still changing {path}. Try again.", path=path)
        ) from None
    except OSError as error:
        raise SettingsError(
            msg(
                "Cannot write {path}: {reason}.",
                path=error.filename or path,
                reason=describe_os_error(error),
            )
        ) from None


def _read_or_empty(path: Path) -> str:
    """Return a file's text, or "" if it does not exist."""
    return read_text(path, SettingsError) if path.exists() else ""


def _parse_settings(text: str, path: Path, home: Home) -> WorkflowSettings:
    """Parse and validate the text of a workflow's file."""
    return YamlFile(str(path), text, home.variables).validate_as(
        WorkflowSettings, **home.validation_context
    )


def _new_entries(
    present: Sequence[SourceSettings], entries: Sequence[SourceEntry], home: Home
) -> list[tuple[SourceEntry, SourceSettings]]:
    """Return the entries that are not among the `present` sources, each with its parsed source."""
    seen = set(map(source_identity, present))
    new = []
    for entry in entries:
        source = parse_source_entry(entry, home)
        if source_identity(source) not in seen:
            seen.add(source_identity(source))
            new.append((entry, source))
    return new


def _text_with_sources(
    text: str, entries: list[SourceEntry], expected: WorkflowSettings, path: Path, home: Home
) -> str:
    """Return the YAML text with these entries added, or raise unless it parses as `expected`."""
    with suppress(YAMLError, SettingsError):
        edited = _insert_entries(_with_final_newline(text), entries)
        if len(edited.encode()) + edited.count("\n") > MAX_TEXT_BYTES:
            raise Refused(
                msg(
                    "{path} would be over {size:g} MB. Add fewer sources.",
                    path=path,
                    size=MAX_TEXT_BYTES / 1000000.0,
                )
            )
        if _parse_settings(edited, path, home) == expected:
            return edited
    raise SettingsError(
        msg(
            "{path}: sources: nothing can be added to the list as it is written, so the file is "
            "unchanged. Write it without anchors, each entry on a line that starts with '- '.",
            path=path,
        )
    )


def _text_without_sources(
    text: str, places: list[int], expected: WorkflowSettings, path: Path, home: Home
) -> str:
    """Return the YAML text less the sources at these indexes, if it parses as `expected`."""
    with suppress(YAMLError, SettingsError):
        edited = reduce(_cut_entry, reversed(places), _with_final_newline(text))
        if _parse_settings(edited, path, home) == expected:
            return edited
    raise SettingsError(
        msg(
            "{path}: sources: it cannot be taken out of the list as that is written, so the file "
            "is unchanged. Delete the entry in the file.",
            path=path,
        )
    )


def _with_final_newline(text: str) -> str:
    return text if text.endswith("\n") or not text else text + "\n"


def _neutralize_pasted_text(text: str) -> str:
    """Turn code fences into comments and odd spaces into plain ones, moving no character."""
    return re.sub("(?m)^```", "###", re.sub("[\xa0\u3000]", " ", text))


def _yaml_parser() -> YAML:
    yaml = YAML(typ="safe", pure=True)
    yaml.composer.warn_double_anchors = False
    return yaml


def _find_sources_nodes(root: MappingNode) -> tuple[Node, Node] | None:
    """Return the YAML nodes of the `sources` key and its value, or None."""
    return next((pair for pair in root.value if normalize_key(pair[0].value) == "sources"), None)


def _is_null(node: Node) -> bool:
    return str(node.tag).endswith(":null")


def _cut_entry(text: str, place: int) -> str:
    """Remove the source at one index from the YAML text, leaving its comments."""
    tidy = _neutralize_pasted_text(text)
    found = _find_sources_nodes(_yaml_parser().compose(tidy))
    if not found:  # They are merged in, by `<<`.
        return text
    listed = found[1].value if isinstance(found[1], SequenceNode) else [found[1]]
    entry = [node for node in listed if not _is_null(node)][place]
    tokens = [
        each for each in _yaml_parser().scan(tidy) if each.end_mark.index > each.start_mark.index
    ]
    starts = [each.start_mark.index for each in tokens]
    first, end = (bisect_left(starts, mark.index) for mark in (entry.start_mark, entry.end_mark))
    if entry is not found[1]:  # Its dash goes too, or one comma.
        if end < len(tokens) and isinstance(tokens[end], FlowEntryToken):
            end += 1
        elif isinstance(tokens[first - 1], BlockEntryToken | FlowEntryToken):
            first -= 1
    for token in tokens[first:end]:
        start, stop = token.start_mark.index, token.end_mark.index
        text = text[:start] + re.sub(".", "\0", text[start:stop]) + text[stop:]
    for pattern, left in _CUTS:
        text = re.sub(pattern, left, text)
    return text


def _insert_entries(text: str, entries: list[SourceEntry]) -> str:
    """Insert entries into the YAML text, adding a `sources` key if it has none."""
    tidy = _neutralize_pasted_text(text)
    root = _yaml_parser().compose(tidy)
    if not isinstance(root, MappingNode):
        return f"{text}sources:\n{_block_yaml(entries, 2)}"
    if found := _find_sources_nodes(root):
        return _extend_sources(
            text, tidy, found[0], found[1], entries, in_braces=bool(root.flow_style)
        )
    if root.flow_style:
        at = root.value[-1][1].end_mark.index if root.value else root.start_mark.index + 1
        added = f'{"," if root.value else ""}\n  "sources": [{_flow_yaml(entries, 4)}]'
    else:
        at, indent = root.end_mark.index, root.start_mark.column
        added = f"{' ' * indent}sources:\n{_block_yaml(entries, indent + 2)}"
    return text[:at] + added + text[at:]


def _extend_sources(
    text: str, tidy: str, key: Node, value: Node, entries: list[SourceEntry], *, in_braces: bool
) -> str:
    """Append entries to an existing `sources` value, in the style in which it is written."""
    indent = key.start_mark.column + 2
    start, end = value.start_mark.index, value.end_mark.index
    if isinstance(value, SequenceNode) and not value.flow_style:
        lines = tidy[:end].split("\n")
        while _BLANK_OR_COMMENT.fullmatch(lines[-1]):
            lines.pop()
        at = tidy.index("\n", len("\n".join(lines))) + 1
        dash = re.search(r"(?m)^( *)-\s", tidy[key.end_mark.index :])
        return text[:at] + _block_yaml(entries, len(dash[1]) if dash else indent) + text[at:]
    if isinstance(value, SequenceNode) and value.value:
        last = value.value[-1]
        at, indent = last.end_mark.index, max(indent, last.start_mark.column)
        one_row = value.start_mark.line == value.end_mark.line and len(entries) == 1
        gap = " " if one_row else "\n" + " " * indent
        return f"{text[:at]},{gap}{_flow_yaml(entries, indent)}{text[at:]}"
    if isinstance(value, ScalarNode) and not _is_null(value):
        only = json.dumps(value.value, ensure_ascii=False)
        return f"{text[:start]}[{only}, {_flow_yaml(entries, indent)}]{text[end:]}"
    if start == end:  # A value left out has no place of its own.
        start = end = tidy.index(":", key.end_mark.index) + 1
    if in_braces:
        return f"{text[:start].rstrip(' ')} [{_flow_yaml(entries, indent)}]{text[end:]}"
    at = text.index("\n", end) + 1
    return text[:start].rstrip(" ") + text[end:at] + _block_yaml(entries, indent) + text[at:]


def _block_yaml(entries: list[SourceEntry], indent: int) -> str:
    """Format entries as the lines of a YAML block list."""
    margin = " " * indent
    written = []
    for entry in entries:
        pairs = f"\n{margin}  ".join(
            f"{key}: {format_yaml_value(value)}" for key, value in entry.items()
        )
        written.append(
            f"{margin}- {format_yaml_value(entry['url']) if list(entry) == ['url'] else pairs}\n"
        )
    return "".join(written)


def _flow_yaml(entries: list[SourceEntry], indent: int) -> str:
    """Format entries as the comma-separated items of a YAML flow list."""
    short = (entry["url"] if list(entry) == ["url"] else entry for entry in entries)
    return f",\n{' ' * indent}".join(json.dumps(each, ensure_ascii=False) for each in short)


def _save(path: Path, text: str) -> None:
    """Write a file atomically, keeping its byte-order mark and line endings."""
    path = path.resolve()  # A link stays a link.
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.read_bytes() if path.exists() else b""
    encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
    ending = "\r\n" if b"\r" in old else "\n"
    write_atomically(path, text.replace("\n", ending).encode(encoding))
