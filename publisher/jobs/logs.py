"""Logs: one JSON object a line, with secrets masked, on standard error and perhaps in a file."""

import json
import logging
import sys
from pathlib import Path
from typing import Any

import structlog

from publisher.domain.errors import SettingsError, describe_os_error
from publisher.domain.secrets import redact_error
from publisher.domain.text import escape_controls
from publisher.i18n import msg

MAX_FILE_BYTES = 10_000_000
MAX_OLD_FILES = 5
_CONTEXT: list[Any] = [
    structlog.contextvars.merge_contextvars,
    structlog.stdlib.add_log_level,
    structlog.processors.TimeStamper(fmt="iso", key="at"),
    structlog.processors.format_exc_info,
]
_handlers: dict[str, logging.Handler] = {}


def log_to_console(level: int) -> None:
    """Set up logging as JSON lines on standard error.

    `level` applies to our own records. Libraries are heard only when they fail.
    """
    structlog.configure(
        processors=[*_CONTEXT, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=lambda *_: logging.getLogger("publisher"),
    )
    _install_handler("console", logging.StreamHandler(sys.stderr), level)
    logging.getLogger().setLevel(logging.ERROR)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # A full disk would add a traceback to every line.
    logging.getLogger("publisher").setLevel(logging.INFO)
    # It logs an error for every page without an article, which we report in our own words.
    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)


def log_to_file(path: Path) -> None:
    """Also log to a rotating file, which several processes may share."""
    # The standard handler loses lines when two processes share a file and one rotates it.
    from concurrent_log_handler import ConcurrentRotatingFileHandler

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("a").close()
    except OSError as error:
        raise SettingsError(
            msg(
                "publisher.yaml: log_file: cannot write to {path}: {reason}.",
                path=path,
                reason=describe_os_error(error),
            )
        ) from None
    handler = ConcurrentRotatingFileHandler(
        path, maxBytes=MAX_FILE_BYTES, backupCount=MAX_OLD_FILES, encoding="utf-8"
    )
    _install_handler("file", handler, logging.INFO)


def _install_handler(name: str, handler: logging.Handler, level: int) -> None:
    """Install a handler that writes JSON lines, replacing any earlier one of that name."""
    handler.setLevel(level)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processor=_format_line, foreign_pre_chain=[_add_event_fields, *_CONTEXT]
        )
    )
    _handlers[name] = handler
    logging.getLogger().handlers = list(_handlers.values())


def _add_event_fields(_logger: object, _method: str, record: Any) -> Any:
    """Give a record made by `log_event` its bare event, and a key for each of its fields."""
    source = record["_record"]
    if source.name == "publisher" and hasattr(source, "fields"):
        record.update(source.fields, event=source.event)
    return record


def _format_line(_logger: object, _method: str, record: Any) -> str:
    """Format a log record as one line of JSON, with secrets masked and None values dropped."""
    known = {key: value for key, value in record.items() if value is not None}
    masked = {key: redact_error(v) if isinstance(v, str) else v for key, v in known.items()}
    line = json.dumps(masked, ensure_ascii=False, default=lambda value: redact_error(str(value)))
    return escape_controls(line)
