"""A source: a project's releases, from a JSON list such as GitHub's."""

import json
from collections.abc import Iterator

from publisher import Item, Options, source


class Wanted(Options):
    prereleases: bool = False


@source
def releases(page: bytes, options: Wanted) -> Iterator[Item]:
    for each in json.loads(page):
        if options.prereleases or not each["prerelease"]:
            yield Item(each["name"], each["html_url"], each["body"] or "", each["published_at"])
