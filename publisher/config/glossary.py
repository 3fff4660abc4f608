"""Reads the glossary, from a YAML file, a sheet or a workflow's own list."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationInfo

from publisher.config.fields import normalize_key, resolve_in_home, split_list
from publisher.config.files import decode_file, read_bytes
from publisher.config.sheets import HeaderRule, parse_sheets
from publisher.config.yaml_file import YamlFile
from publisher.domain.errors import SettingsError, UsageError
from publisher.domain.glossary import Term
from publisher.domain.text import one_line
from publisher.i18n import msg

MAX_TERMS = 5000
MAX_GLOSSARY_BYTES = 2_000_000
MAX_FORM_LENGTH = 100
MAX_NOTE_LENGTH = 200
_HEADINGS = {
    "zh": ("zh", "chinese", "中文", "中文名", "中文写法", "译名"),
    "en": ("en", "english", "英文", "英文名", "英文写法"),
    "avoid": ("avoid", "避免", "不用", "禁用", "错误写法"),
    "allow": ("allow", "例外", "允许"),
    "note": ("note", "notes", "备注", "说明"),
}
_FIELD_BY_HEADING = {name: field for field, names in _HEADINGS.items() for name in names}


class _EntryList:
    """Collects a glossary's entries, and refuses one that is wrong or contradicts another."""

    def __init__(self) -> None:
        self.terms: dict[Term, None] = {}
        self._avoided: dict[str, Term] = {}

    def add(self, given: object) -> None:
        """Add an entry as it was typed, or raise `ValueError`."""
        term = parse_term(given)
        for form in term.avoid:
            other = self._avoided.setdefault(form, term)
            if any(a and b and a != b for a, b in ((term.zh, other.zh), (term.en, other.en))):
                raise ValueError(
                    msg(
                        "“{form}” is already to be written as “{preferred}”. Keep one entry.",
                        form=form,
                        preferred=other.forms[0],
                    )
                )
        self.terms[term] = None
        if len(self.terms) > MAX_TERMS:
            raise ValueError(msg("a glossary holds at most {count} entries.", count=MAX_TERMS))


def parse_term(given: object) -> Term:
    """Turn one typed entry into a term, or raise `ValueError`."""
    if not isinstance(given, Mapping):
        raise ValueError(msg("write each entry as “- zh: 英伟达”, with “en: Nvidia” under it."))
    typed: dict[str, Any] = {}
    for key, value in given.items():
        if not (field := _FIELD_BY_HEADING.get(normalize_key(str(key)))):
            raise ValueError(
                msg("an entry takes zh, en, avoid, allow and note, but not {key}.", key=repr(key))
            )
        typed[field] = value or ""
    zh, en = (_parse_text(typed.get(name, ""), MAX_FORM_LENGTH) for name in ("zh", "en"))
    if not (zh or en):
        raise ValueError(msg("an entry needs the form to use, under zh or en."))
    avoid, allow = (_parse_forms(typed.get(name, "")) for name in ("avoid", "allow"))
    return Term(zh, en, avoid, allow, _parse_text(typed.get("note", ""), MAX_NOTE_LENGTH))


def _parse_forms(given: object) -> tuple[str, ...]:
    """Parse a list of forms, in which any of the usual marks may part one from the next."""
    parts: Iterable[object] = given if isinstance(given, list | tuple) else [given]
    texts = (each for part in parts for each in _split_forms(part))
    return tuple(dict.fromkeys(filter(None, (_parse_text(t, MAX_FORM_LENGTH) for t in texts))))


def _split_forms(part: object) -> list[object]:
    return split_list(part) if isinstance(part, str) else [part]


def _parse_text(given: object, limit: int) -> str:
    """Put a value on one line, or raise `ValueError` if it is no text or too long."""
    if not isinstance(given, str) or len(text := one_line(given)) > limit:
        raise ValueError(msg("give one text of at most {limit} characters.", limit=limit))
    return text


def is_sheet(path: Path) -> bool:
    """Tell whether a glossary's file is a table, and not YAML."""
    return path.suffix.lower() not in (".yaml", ".yml")


def read_glossary(path: Path) -> tuple[Term, ...]:
    """Read a glossary's file, or raise a `SettingsError` that names the line of its mistake."""
    return parse_glossary(read_bytes(path, SettingsError, limit=MAX_GLOSSARY_BYTES), path)


@lru_cache(maxsize=8)  # A workflow is loaded for every page of the desk.
def parse_glossary(data: bytes, path: Path) -> tuple[Term, ...]:
    """Parse the bytes of a glossary's file."""
    if is_sheet(path):
        return _parse_sheet(data, str(path))
    text = decode_file(data, str(path), SettingsError, advice=msg("Save it as UTF-8 text."))
    file, entries = YamlFile(str(path), text), _EntryList()
    typed: Any = file.data
    for index, entry in enumerate(typed if isinstance(typed, list) or not typed else [typed]):
        try:
            entries.add(entry)
        except ValueError as error:
            raise file.error((index,), error.args[0]) from None
    return tuple(entries.terms)


def _list_fields(header: Sequence[str]) -> list[str | None]:
    """Name the field that each column of a sheet holds, or None for a column of the editor's."""
    return [_FIELD_BY_HEADING.get(normalize_key(cell)) for cell in header]


def _parse_sheet(data: bytes, name: str) -> tuple[Term, ...]:
    """Parse a table with one entry in each row."""
    rule = HeaderRule(
        lambda cells: not {"zh", "en"}.isdisjoint(_list_fields(cells)),
        msg("Head one column zh (中文) or en (英文), and another avoid (避免)."),
    )
    try:
        sheets = parse_sheets(data, name, rule)
    except UsageError as error:
        raise SettingsError(str(error)) from None
    entries = _EntryList()
    for sheet in sheets:
        fields = _list_fields(sheet.header.cells)
        for row in sheet.body:
            try:
                if _list_fields(row.cells) != fields and (entry := _read_row(fields, row.cells)):
                    entries.add(entry)
            except ValueError as error:
                place = f"{name} ({sheet.name})" if sheet.name else name
                raise SettingsError(
                    msg("{file}, row {row}: {problem}", file=place, row=row.number, problem=error)
                ) from None
    return tuple(entries.terms)


def _read_row(fields: Sequence[str | None], cells: Sequence[str]) -> dict[str, str]:
    """Return a row's values by field, or none for a remark. Raises `ValueError`."""
    if len(cells) == 1 < len(fields) and cells[0].startswith(("#", "```")):
        return {}
    if any(cells[len(fields) :]):
        raise ValueError(msg("it has more cells than the header. Put quotes around a list."))
    entry: dict[str, str] = {}
    for field, cell in zip(fields, cells, strict=False):
        if not (field and cell):
            continue
        if field in ("zh", "en") and entry.get(field, cell) != cell:
            raise ValueError(msg("two columns give the form to use. Keep one."))
        entry[field] = f"{entry[field]}, {cell}" if entry.get(field, cell) != cell else cell
    return entry


def _load_setting(given: Any, info: ValidationInfo) -> tuple[Term, ...]:
    """Return the entries of a `glossary` setting, which names a file or lists them itself."""
    if isinstance(given, str):
        path = resolve_in_home(Path(given), info)
        (info.context or {}).get("files_read", []).append(path)
        return read_glossary(path)
    entries = _EntryList()
    for entry in given if isinstance(given, list | tuple) else [given]:
        entries.add(vars(entry) if isinstance(entry, Term) else entry)
    return tuple(entries.terms)


GlossaryField = Annotated[tuple[Term, ...], BeforeValidator(_load_setting)]
