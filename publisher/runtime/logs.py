"""Logs: one JSON object a line on standard error, with secrets masked."""

import json
import logging
import sys
from typing import Any

import structlog

from publisher.domain.secrets import redact


def log_to_console(level: int) -> None:
    """`level` applies to our own records. Libraries are heard only when they fail."""
    context: list[Any] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.ExtraAdder(["task", "error"]),
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="at"),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*context, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=lambda *_: logging.getLogger("publisher"),
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(processor=_as_line, foreign_pre_chain=context)
    )
    logging.basicConfig(handlers=[handler], level=max(level, logging.ERROR), force=True)
    logging.captureWarnings(True)
    logging.getLogger("publisher").setLevel(level)
    # It logs an error for every page without an article, which we report in our own words.
    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)


def _as_line(_logger: object, _method: str, record: Any) -> str:
    known = {key: value for key, value in record.items() if value is not None}
    masked = {key: redact(v) if isinstance(v, str) else v for key, v in known.items()}
    return json.dumps(masked, ensure_ascii=False, default=lambda value: redact(str(value)))
