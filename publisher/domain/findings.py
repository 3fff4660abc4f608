"""What `doctor` reports."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """The result of one of `doctor`'s checks."""

    status: Literal["ok", "limited", "failed"]  # limited: it works, but cannot do this
    message: str  # with the fix, unless it is ok
