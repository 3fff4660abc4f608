"""Every error that a user can be shown. Messages say what failed, where, and what to do."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from publisher.domain.secrets import redact_error
from publisher.i18n import Text, msg

if TYPE_CHECKING:
    from publisher.agent.thought_log import ThoughtLog


class PublisherError(Exception):
    """The root. `kind` is a stable word that scripts may test."""

    kind = "error"

    def __init__(self, message: str, *, kind: str | None = None) -> None:
        super().__init__(redact_error(message))
        if kind:
            self.kind = kind

    @cached_property
    def steps(self) -> "ThoughtLog":
        """What a library agent did before it failed with this error. Otherwise it is empty."""
        from publisher.agent.thought_log import ThoughtLog

        return ThoughtLog()


class UsageError(PublisherError):
    """The command, or a file given to it, is wrong."""

    kind = "usage"


class SettingsError(UsageError):
    """A settings file or variable is wrong."""

    kind = "settings"


class NotFound(UsageError):
    """No article, run or note has that id."""

    kind = "not_found"


class Refused(PublisherError):
    """The request makes sense, but the present state does not allow it."""

    kind = "refused"


class StorageError(PublisherError):
    """The database failed. Work stops where it is, as after a kill, and is resumed later."""

    kind = "storage"


class OutsideError(PublisherError):
    """Another service failed. Always raised as one of the three classes below."""


class TransientError(OutsideError):
    """Nothing was changed, and trying again later may work."""

    kind = "transient"

    def __init__(
        self, message: str, *, kind: str | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(message, kind=kind)
        self.retry_after = retry_after


class PermanentError(OutsideError):
    """Nothing was changed, and trying again is useless until a person fixes the cause."""

    kind = "permanent"


class UnknownOutcome(OutsideError):
    """The request may have taken effect. Look before sending it again."""

    kind = "unknown_outcome"


class CredentialsError(PermanentError):
    """A key, password or secret was rejected."""

    kind = "credentials"


class NeedsAPerson(PermanentError):
    """Only a person can find out, or do, what comes next. The delivery is held for them."""

    kind = "needs_a_person"


class Unreachable(TransientError):
    """No connection could be made, so the request never left."""

    kind = "unreachable"


@dataclass(frozen=True)
class Fault:
    """An error as it is stored and reported."""

    kind: str
    message: Text

    @classmethod
    def from_error(cls, error: BaseException) -> "Fault":
        """Convert an exception into a fault. An unexpected one gets the kind "internal"."""
        if isinstance(error, PublisherError):
            return cls(error.kind, str(error))
        return cls("internal", redact_error(f"{type(error).__name__}: {error}"))


def describe_os_error(error: OSError) -> str:
    """Return the system's reason for a failure, as a translatable message if it is a common one."""
    common = (
        msg("No such file or directory"),
        msg("Permission denied"),
        msg("Is a directory"),
        msg("Not a directory"),
        msg("No space left on device"),
        msg("Read-only file system"),
        msg("Connection refused"),
        msg("Connection reset by peer"),
        msg("Network is unreachable"),
        msg("No route to host"),
    )
    reason = error.strerror or str(error)
    return next((message for message in common if message == reason), reason)
