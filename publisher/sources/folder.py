"""Reads a folder of documents, or one document, as a source."""

import os
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from zoneinfo import ZoneInfo

import structlog

from publisher.domain import credits
from publisher.domain.errors import PermanentError, PublisherError, describe_os_error
from publisher.domain.stories import Listing, SourceItem
from publisher.domain.text import detect_language
from publisher.i18n import keeps_translation, msg, translate
from publisher.sources.contract import DOCUMENT_SUFFIXES
from publisher.sources.documents.cache import DocumentCache
from publisher.sources.documents.isolation import build_refusal
from publisher.sources.documents.reader import DocumentText

_MAX_FILES = 5_000
_MAX_NAMES = 100_000  # of any kind: a tree with few documents can still take long to walk
_MAX_BYTES = 100_000_000
_FOLDERS_OF_HOMES = (Path("/home"), Path("/Users"))
# Hidden files, Office's lock and temporary files, and what Windows and macOS leave in folders.
_CLUTTER = re.compile(
    r"\.|~\$|(?:~.*\.tmp|thumbs\.db|desktop\.ini|__macosx|\$recycle\.bin|icon\r)$", re.IGNORECASE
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
    files = list_documents(path, _log_skipped) if is_folder else [path]
    cache = _get_cache(path)
    cache.keep_only(files)
    for file in files:
        try:
            key = escape_file_name(file.relative_to(root).as_posix())
            item = _build_item(file, key, cache.read(file, zone))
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
    return Listing(credit_files(" ".join(item.title for item in items)), tuple(items))


def is_root_or_home(folder: Path) -> bool:
    """Return whether a resolved path is a file system's root, a home or a folder of homes."""
    own = Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111  (`Path.home` can raise)
    wide = (Path(folder.anchor), Path("/root"), own, *own.parents, *_FOLDERS_OF_HOMES)
    return folder in wide or folder.parent in _FOLDERS_OF_HOMES


def _log_skipped(path: Path, reason: str) -> None:
    """Log a folder that was skipped. Skipped files are not logged."""
    if os.path.isdir(path):  # noqa: PTH112  (Pictures and the like beside the documents are usual.)
        log.warning("source.file_skipped", reason=escape_file_name(reason))


def list_documents(
    folder: Path, skip: SkipCallback, suffixes: tuple[str, ...] = DOCUMENT_SUFFIXES
) -> list[Path]:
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
    files = sorted(islice(_walk_documents(folder, skip, suffixes), _MAX_FILES + 1))
    if len(files) > _MAX_FILES:
        raise PermanentError(
            msg(
                "{folder} holds over {limit:,} files. Name a smaller folder.",
                folder=folder,
                limit=_MAX_FILES,
            )
        )
    return files


def _walk_documents(folder: Path, skip: SkipCallback, suffixes: tuple[str, ...]) -> Iterator[Path]:
    """Yield the documents under a folder, without hidden files and those that programs leave."""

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
        folders[:] = [name for name in folders if not _CLUTTER.match(name)]
        for link in filter(os.path.islink, (Path(parent, name) for name in folders)):
            skip(link, msg("{file} is not a file inside the folder.", file=link))
        for file in (Path(parent, name) for name in names if not _CLUTTER.match(name)):
            if not file.name.lower().endswith(suffixes):
                skip(file, build_refusal("not_docx", str(file)).args[0])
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


@lru_cache(maxsize=64)
def _get_cache(_source: Path) -> DocumentCache:
    return DocumentCache()


def _build_item(file: Path, key: str, read: DocumentText) -> SourceItem:
    """Turn a document into an item. Only its key, which is hashed, tells of the file's name."""
    if not read.text:
        raise PermanentError(msg("{name} has no text.", name=file))
    return SourceItem(
        key,
        read.title,
        read.url,
        read.published,
        text=read.text,
        has_page=False,
        omissions=read.omissions,
    )


def credit_files(text: str) -> str:
    """Return how files are credited to readers unless their source has a `name`."""
    return translate(credits.FOLDER, detect_language(text[:2000]))


@keeps_translation
def escape_file_name(name: str) -> str:
    """Replace the undecodable bytes in a file's name with backslash escapes.

    A file's name may be in another encoding than the system's, as after unzipping.
    """
    return os.fsencode(name).decode(errors="backslashreplace")
