"""What a type of source provides, and the payload that it parses. Fetching is shared."""

import codecs
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from email.message import Message
from zoneinfo import ZoneInfo

import webencodings
from charset_normalizer.utils import any_specified_encoding

from publisher.domain.errors import PermanentError
from publisher.domain.stories import Listing
from publisher.text.decoding import USUAL_ENCODINGS, decode

MAX_TITLE_LENGTH = 500  # of an item or a listing
HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")
# A .doc is listed so that it is refused with advice, and not passed over in silence.
DOCUMENT_SUFFIXES = (".md", ".markdown", ".txt", ".pdf", ".docx", ".doc", *HTML_SUFFIXES)
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")


@dataclass(frozen=True)
class Payload:
    """The bytes of a source, and what is needed to make sense of them."""

    body: bytes
    origin: str  # the web address after any redirects, or the file's path
    content_type: str = ""
    read_at: datetime | None = None  # None for a file


@dataclass(frozen=True)
class SourceType:
    """Describes how to request and parse one type of source, such as a feed or a hot list."""

    # A module-level function with no I/O, so that it can run in another process. The zone is
    # that of dates which name none. It raises `UnexpectedFormat` for what it does not recognise.
    parse: Callable[[Payload, ZoneInfo], Listing]
    default_url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    advice: Mapping[int, str] = field(default_factory=dict)  # by HTTP status
    post: Callable[[datetime], object] | None = None  # makes the JSON body, if it is asked by POST
    # The address to ask, from the source's `url` and `list`, if that is not the `url` itself.
    address: Callable[[str, str | None], str] | None = None
    # Made for people and not for programs: robots.txt applies, and it may list years of articles.
    is_page: bool = False


class UnexpectedFormat(PermanentError):
    """The reply is not in the format that this type of source gives."""

    kind = "wrong_shape"


_SUPERSETS = {"gbk": "gb18030"}  # Sites that declare GBK use its successor's characters.
_WEB_ENCODINGS = ("utf_8", *USUAL_ENCODINGS, "big5")


def decode_payload(payload: Payload) -> str:
    """Decode a feed or a page. A damaged byte costs only its own character."""
    encodings = find_declared_encodings(payload.body, payload.content_type) or _WEB_ENCODINGS
    return decode(payload.body, encodings, errors="replace")


def find_declared_encodings(document: bytes, content_type: str = "") -> list[str]:
    """List the encodings that a `Content-Type` header and an XML or HTML document name."""
    header = Message()
    header["content-type"] = content_type
    stated = any_specified_encoding(document)
    labels = (header.get_content_charset(), stated and codecs.lookup(stated).name.replace("_", "-"))
    known = filter(None, (webencodings.lookup(label) for label in labels if label))
    return [_SUPERSETS.get(each.name, each.codec_info.name) for each in known]
