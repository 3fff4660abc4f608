"""The schema of `publisher.yaml`."""

from pydantic import Field
from tzlocal import get_localzone

from publisher.config.destinations import AnyDestination
from publisher.config.fields import Section, Words, Zone


class Settings(Section):
    timezone: Zone = Field(default_factory=get_localzone)
    destinations: dict[str, AnyDestination] = Field(default_factory=dict)
    trusted_hosts: Words = ()  # private hosts that links in feeds may point to
