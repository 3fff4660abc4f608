"""The settings of a WordPress site."""

import re
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, field_validator

from publisher.config.destinations import SiteSettings, host_and_port
from publisher.config.fields import Secret, WebAddress, normalize_keyword
from publisher.config.views import AnyViews, ViewsSettings


class WordPressSettings(SiteSettings):
    """A site's address and login, which API to use, and what counts its views."""

    type: str = "wordpress"
    url: WebAddress
    user: str
    password: Secret
    transport: Annotated[Literal["rest", "xmlrpc"], BeforeValidator(normalize_keyword)] = "rest"
    featured_image: bool = True
    views: AnyViews = Field(default_factory=ViewsSettings)

    @field_validator("url")
    @classmethod
    def _strip_admin_path(cls, given: str) -> str:
        """Cut `/wp-admin` or `/wp-login.php` and what follows from the site's URL.

        People copy the address of the page on which they made the password.
        """
        return re.sub(r"(?<!/)/wp-(?:admin|login\.php)(?:[/?#].*)?$", "", given)

    def identity(self, home: Path) -> str:
        """Return the site's host and path, without its scheme or login."""
        return host_and_port(self.url) + urlsplit(self.url).path

    @property
    def posts_url(self) -> str:
        """The site's own address."""
        return self.url
