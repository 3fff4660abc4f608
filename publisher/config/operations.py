"""The types of the settings for logs, the heartbeat and backups."""

from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr

from publisher.config.fields import Secret, web_address


def _require_web_address(value: SecretStr) -> SecretStr:
    web_address(value.get_secret_value())
    return value


Heartbeat = Annotated[Secret, AfterValidator(_require_web_address)]
BackupCount = Annotated[int, Field(ge=0, le=365)]
