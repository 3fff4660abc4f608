"""Decodes the bytes of a feed or a page."""

import codecs
from email.message import Message

import webencodings
from charset_normalizer.utils import any_specified_encoding

from publisher.sources.contract import Payload
from publisher.text.decoding import USUAL_ENCODINGS, decode

_SUPERSETS = {"gbk": "gb18030"}  # Sites that declare GBK use its successor's characters.
_WEB_ENCODINGS = ("utf_8", *USUAL_ENCODINGS, "big5")


def decode_payload(payload: Payload) -> str:
    """Decode a feed or a page. A damaged byte costs only its own character."""
    encodings = declared_encodings(payload.body, payload.content_type) or _WEB_ENCODINGS
    return decode(payload.body, encodings, errors="replace")


def declared_encodings(document: bytes, content_type: str = "") -> list[str]:
    """List the encodings that a `Content-Type` header and an XML or HTML document name."""
    header = Message()
    header["content-type"] = content_type
    stated = any_specified_encoding(document)
    labels = (header.get_content_charset(), stated and codecs.lookup(stated).name.replace("_", "-"))
    known = filter(None, (webencodings.lookup(label) for label in labels if label))
    return [_SUPERSETS.get(each.name, each.codec_info.name) for each in known]
