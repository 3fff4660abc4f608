"""Logs the events that a program which uses the library can hear, through standard logging."""

import json
import logging

from publisher.domain.secrets import redact_error
from publisher.domain.text import escape_controls

# Not structlog: in a program that has not set it up, it prints, local variables and all.
_log = logging.getLogger("publisher")


def log_event(event: str, level: int = logging.INFO, **fields: str | float | None) -> None:
    """Log an event, as in `step.done task="page" seconds=0.2`. An error gets its traceback.

    The record also has `event` and `fields` as attributes, for handlers that write JSON.
    """
    if not _log.isEnabledFor(level):
        return
    known = {
        name: redact_error(value) if isinstance(value, str) else value
        for name, value in fields.items()
        if value is not None
    }
    pairs = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in known.items())
    line = escape_controls(" ".join([event, *pairs]))
    extra = {"event": event, "fields": known}
    _log.log(level, "%s", line, exc_info=level >= logging.ERROR, extra=extra, stacklevel=2)
