"""Reads a folder of Markdown, text and HTML files, or one such file, as a source."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from zoneinfo import ZoneInfo

import structlog

from publisher.config.files import read_text
from publisher.domain.errors import PermanentError, PublisherError, describe_os_error
from publisher.domain.stories import Listing, SourceItem
from publisher.domain.text import one_line, shorten
from publisher.i18n import keeps_translation, msg
from publisher.sources.contract import DOCUMENT_SUFFIXES, HTML_SUFFIXES, MAX_TITLE_LENGTH, Payload
from publisher.sources.dates import parse_date
from publisher.sources.html_text import html_to_text, tidy_text
from publisher.sources.pages import parse_page
from publisher.sources.urls import resolve_web_url
from publisher.text.front_matter import parse_front_matter, split_front_matter

_MAX_FILES = 5_000
_MAX_NAMES = 100_000  # of any kind: a tree with few documents can still take long to walk
_MAX_BYTES = 100_000_000
_FOLDERS_OF_HOMES = (Path("/home"), Path("/Users"))
_MAX_FRONT_MATTER_LENGTH = 20_000
_CODE_OR_HEADING = re.compile(
    r"^(`{3,}+|~{3,}+)(?s:.*?)(?:^\1|\Z)|^#{1,6} +(?P<hashed>.+)|^(?P<ruled>\S.*)\n={3,}$",
    re.MULTILINE,
)

# Told of a file or folder that is passed over, and why.
SkipCallback = Callable[[Path, str], None]

log = structlog.get_logger()


def read_folder(path: Path, zone: ZoneInfo) -> Listing:
    """Read each document in a folder, or one file, into a listing.

    A file that cannot be read is logged and left out, unless none can be read.
    """
    is_folder = os.path.isdir(path)  # noqa: PTH112  (`Path.is_dir` raises if access is denied)
    root = path if is_folder else path.parent
    items, problems, size = [], [], 0
    for file in list_documents(path, _log_skipped) if is_folder else [path]:
        try:
            item = read_document(file, escape_file_name(file.relative_to(root).as_posix()), zone)
        except PublisherError as problem:
            problems.append(escape_file_name(str(problem)))
            log.warning("source.file_skipped", reason=problems[-1])
            continue
        if (size := size + len(item.text.encode())) > _MAX_BYTES:
            raise PermanentError(
                msg(
                    "{path} holds over {limit:g} MB of text. Name a smaller folder.",
                    path=path,
                    limit=_MAX_BYTES / 1e6,
                )
            )
        items.append(item)
    if problems and not items:
        raise PermanentError(problems[0])
    return Listing(escape_file_name(path.name if is_folder else path.stem), tuple(items))


def is_root_or_home(folder: Path) -> bool:
    """Return whether a resolved path is a file system's root, a home or a folder of homes."""
    own = Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111  (`Path.home` can raise)
    wide = (Path(folder.anchor), Path("/root"), own, *own.parents, *_FOLDERS_OF_HOMES)
    return folder in wide or folder.parent in _FOLDERS_OF_HOMES


def _log_skipped(path: Path, reason: str) -> None:
    """Log a folder that was skipped. Skipped files are not logged."""
    if os.path.isdir(path):  # noqa: PTH112  (Pictures and the like beside the documents are usual.)
        log.warning("source.file_skipped", reason=escape_file_name(reason))


def list_documents(folder: Path, skip: SkipCallback) -> list[Path]:
    """Return the sorted paths of the documents under a folder, calling `skip` for the rest.

    Raises if the folder is a root or a home, or holds too many files.
    """
    if is_root_or_home(resolved := folder.resolve()):
        raise PermanentError(
            msg(
                "{folder} is a whole disk or a user's home, so private files could end up in "
                "articles. Name the folder that holds the documents.",
                folder=resolved,
            )
        )
    files = sorted(islice(_walk_documents(folder, skip), _MAX_FILES + 1))
    if len(files) > _MAX_FILES:
        raise PermanentError(
            msg(
                "{folder} holds over {limit:,} files. Name a smaller folder.",
                folder=folder,
                limit=_MAX_FILES,
            )
        )
    return files


def _walk_documents(folder: Path, skip: SkipCallback) -> Iterator[Path]:
    """Yield the Markdown, text and HTML files under a folder, leaving out hidden ones."""

    def on_error(error: OSError) -> None:
        reason = msg(
            "Cannot read {path}: {reason}. Check its permissions.",
            path=error.filename,
            reason=describe_os_error(error),
        )
        if Path(error.filename) == folder:
            raise PermanentError(reason)
        skip(Path(error.filename), reason)

    seen = 0
    for parent, folders, names in os.walk(folder, onerror=on_error):
        if (seen := seen + len(folders) + len(names)) > _MAX_NAMES:
            raise PermanentError(
                msg(
                    "{folder} holds over {limit:,} files and folders. Name a smaller folder.",
                    folder=folder,
                    limit=_MAX_NAMES,
                )
            )
        folders[:] = [name for name in folders if not name.startswith(".")]
        for file in (Path(parent, name) for name in names if not name.startswith((".", "~$"))):
            if not file.name.lower().endswith(DOCUMENT_SUFFIXES):
                skip(file, msg("{file} is not Markdown, text or HTML.", file=file))
            elif _is_a_file_in(folder, file):
                yield file
            else:
                skip(file, msg("{file} is not a file inside the folder.", file=file))


def _is_a_file_in(folder: Path, file: Path) -> bool:
    """Return whether `file` is a regular file that is really inside `folder`.

    A pipe would never end, and a link could lead out of the folder.
    """
    is_inside = Path(os.path.realpath(file)).is_relative_to(folder.resolve())
    return is_inside and os.path.isfile(file)  # noqa: PTH113


def read_document(file: Path, key: str, zone: ZoneInfo) -> SourceItem:
    """Read a Markdown, text or HTML file into an item, with its title, date and text."""
    text = read_text(file)
    fields: dict[str, str] = {}
    if file.suffix.lower() in HTML_SUFFIXES:
        page = parse_page(Payload(text.encode(), str(file), "text/html; charset=utf-8"), zone)
        heading, text, published = page.title, page.text or html_to_text(text), page.published
    else:
        fields, text = _read_front_matter(tidy_text(text), key)
        heading, published = _find_first_heading(text), parse_date(fields.get("date", ""), zone)
    title = one_line(fields.get("title", "")) or one_line(heading) or escape_file_name(file.stem)
    return SourceItem(
        key,
        shorten(title, MAX_TITLE_LENGTH),
        resolve_web_url(fields.get("url", "")),
        published,
        text=text.strip("\n"),
        has_page=False,
    )


def _read_front_matter(text: str, name: str) -> tuple[dict[str, str], str]:
    """Return the string fields of the YAML front matter, and the text that follows it."""
    front, body = split_front_matter(text)
    if not front:
        return {}, body
    fields = parse_front_matter(front) if len(front) <= _MAX_FRONT_MATTER_LENGTH else None
    if fields is None:
        log.warning("source.front_matter_ignored", file=name, reason="It is not valid YAML.")
        return {}, text
    return {key: value for key, value in fields.items() if isinstance(value, str)}, body


def _find_first_heading(text: str) -> str:
    """Return the first Markdown heading outside code blocks, or "" if there is none."""
    for found in _CODE_OR_HEADING.finditer(text):
        if heading := found["hashed"] or found["ruled"]:
            return re.sub(r" #+$", "", heading).strip("*")
    return ""


@keeps_translation
def escape_file_name(name: str) -> str:
    """Replace the undecodable bytes in a file's name with backslash escapes.

    A file's name may be in another encoding than the system's, as after unzipping.
    """
    return os.fsencode(name).decode(errors="backslashreplace")
