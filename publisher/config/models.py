"""The settings of a language model."""

from datetime import timedelta

from publisher.config.fields import Duration, Secret, Section, WebAddress


class ModelSettings(Section):
    model: str
    base_url: WebAddress = "https://api.openai.com/v1"
    api_key: Secret | None = None  # local servers need none
    timeout: Duration = timedelta(minutes=3)
