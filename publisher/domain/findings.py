"""What `doctor` reports."""

from dataclasses import dataclass
from typing import Literal

from publisher.i18n import Text


@dataclass(frozen=True)
class Finding:
    """The result of one of `doctor`'s checks."""

    status: Literal["ok", "limited", "failed"]  # limited: it works, but cannot do this
    message: Text  # with the fix, unless it is ok
