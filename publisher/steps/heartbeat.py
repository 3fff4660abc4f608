"""Tells an outside monitor that a scheduled run went well. Its silence is the alarm."""

import structlog

from publisher.domain.errors import OutsideError
from publisher.steps.services import Services

_SECONDS = 10

log = structlog.get_logger()


def send_heartbeat(services: Services) -> None:
    if (address := services.home.settings.heartbeat) is None:
        return
    try:
        status = services.http.send("GET", address.get_secret_value(), seconds=_SECONDS).status
    except OutsideError as error:
        log.warning("heartbeat.failed", error=str(error))
        return
    if 200 <= status < 300:
        log.info("heartbeat.sent")
    else:
        log.warning("heartbeat.failed", error=f"The monitor answered {status}. Check heartbeat.")
