"""`sources test` on real feeds, against a second reading of their bytes with none of our code."""

import html
import json
import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.parse import urljoin
from zoneinfo import ZoneInfo

from lxml import etree

from tests.support.source_command import list_source_items

SHANGHAI = ZoneInfo("Asia/Shanghai")
FORMATS = ("%Y-%m-%d %H:%M:%S", "%Y/%m/%d %H:%M:%S", "%a, %b %d %Y %I:%M:%S %p")
DATE_TAGS = ("pubdate", "published", "issued", "date", "updated", "modified", "created")


def moment(written):
    written = written.strip().replace(" CST", "").replace(" -0000", " +0000")
    written = re.sub(r"(?<=\d)([+-]\d{4})$", r" \1", written)
    readers = [lambda text, form=form: datetime.strptime(text, form) for form in FORMATS]  # noqa: DTZ007
    for reader in (datetime.fromisoformat, *readers, parsedate_to_datetime):
        try:
            found = reader(written)
        except ValueError:
            continue
        found = found if found.tzinfo else found.replace(tzinfo=SHANGHAI)
        return found if found.astimezone(UTC).year > 1970 else None
    raise AssertionError(f"Teach this test to read {written!r}")


def tree(body, origin):
    declared = re.search(rb'encoding=["\']([\w-]+)', body[:200])
    encoding = declared[1].decode().lower().replace("gb2312", "gb18030") if declared else "utf-8"
    try:
        text = body.decode(encoding)
    except UnicodeDecodeError:
        text = body.decode("cp1252")
    parser = etree.XMLParser(recover=True, encoding="utf-8")
    return etree.fromstring(text.strip().encode(), parser, base_url=origin)


def xml_entries(body, origin):
    for entry in tree(body, origin).iter("{*}item", "{*}entry"):
        fields = {}
        for child in entry.iterchildren(etree.Element):
            if child.get("rel", "alternate") == "alternate" and child.prefix != "media":
                fields.setdefault(etree.QName(child).localname.lower(), child)
        text = {name: "".join(child.itertext()).strip() for name, child in fields.items()}
        title = text.get("title", "")
        if title and fields["title"].get("type") == "html":
            title = re.sub(r"</?\w+>", "", title)
        link = fields["link"].get("href", text["link"]) if "link" in fields else ""
        link = urljoin(fields["link"].base, link) if link else text.get("guid", "")
        written = next((text[name] for name in DATE_TAGS if text.get(name)), None)
        yield title, link if link.startswith("http") else None, written


def json_entries(body, origin):
    for entry in json.loads(body)["items"]:
        yield entry.get("title", ""), urljoin(origin, entry["url"]), entry["date_published"]


def test_every_entry_of_every_feed_has_its_title_link_and_time(real_data, site, home):
    paths, wrong = sorted((real_data / "feeds").glob("*.*")), []
    assert paths
    for path in paths:
        body = path.read_bytes()
        origin = site.serve("/blog/feed", body)
        entries = list((json_entries if path.suffix == ".json" else xml_entries)(body, origin))
        items = list_source_items(home, origin, "--timezone", SHANGHAI.key)
        assert len(items) == len(entries) > 0, path.name
        for item, (title, link, written) in zip(items, entries, strict=True):
            title = " ".join(html.unescape(title).split())
            time = written and moment(written)
            meant = (title or item.title, link, time and time.replace(microsecond=0))
            if not item.title or (item.title, item.url, item.published) != meant:
                wrong.append((path.name, item.title, item.url, item.published, meant))
    assert wrong == []
