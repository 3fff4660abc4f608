"""A readership provider: counts each post's requests in a web server's log."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from publisher import Options, Reads, readership_provider


class Log(Options):
    file: Path


@readership_provider
def access_log(posts: dict[str, str | None], options: Log) -> Iterator[Reads]:
    log = options.file.read_text("utf-8", "replace")
    for id, url in posts.items():
        if url:
            yield Reads(log.count(f'"GET {urlsplit(url).path} '), id=id, url=url)
