"""The desk's settings."""

from urllib.parse import urlsplit

from pydantic import field_validator

from publisher.config.fields import Section, WebAddress


class DeskSettings(Section):
    public_url: WebAddress | None = None  # as an editor's phone reaches the desk

    @field_validator("public_url")
    @classmethod
    def _require_plain_url(cls, given: str | None) -> str | None:
        """Refuse a URL that has a query, a fragment or a login."""
        parts = urlsplit(given or "")
        if parts.query or parts.fragment or parts.username:
            raise ValueError("give only the desk's own address, as in https://desk.example.com.")
        return given
