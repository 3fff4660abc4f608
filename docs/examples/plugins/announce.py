"""A step with side effects: it posts a message to a webhook."""

import requests
from pydantic import SecretStr

from publisher import Options, TransientError, step


class Hook(Options):
    url: SecretStr
    text: str


@step(side_effects=True, templates=["text"])
def announce(options: Hook, request_id: str) -> None:
    url, headers = options.url.get_secret_value(), {"Idempotency-Key": request_id}
    reply = requests.post(url, json={"text": options.text}, headers=headers, timeout=30)
    if reply.status_code == 429:
        raise TransientError("The webhook asks for fewer messages.")
    reply.raise_for_status()
