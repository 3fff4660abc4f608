"""Decodes the bytes of a feed or a page."""

import codecs
from email.message import Message

import webencodings
from charset_normalizer.utils import any_specified_encoding

from publisher.config.files import USUAL_ENCODINGS, best_decoding
from publisher.sources.contract import Payload

_SUPERSETS = {"gbk": "gb18030"}  # Sites that declare GBK use its successor's characters.


def text_of(payload: Payload) -> str:
    """Decode the body as UTF-8 if valid, else in the declared charset, else in a guessed one."""
    header = Message()
    header["content-type"] = payload.content_type
    stated = any_specified_encoding(payload.body)
    labels = (header.get_content_charset(), stated and codecs.lookup(stated).name.replace("_", "-"))
    known = filter(None, (webencodings.lookup(label) for label in labels if label))
    declared = [_SUPERSETS.get(each.name, each.codec_info.name) for each in known]
    encodings = ["utf_8", "utf_16", *declared] if declared else [*USUAL_ENCODINGS, "big5"]
    text = best_decoding(payload.body, encodings)
    if text is None:  # A few damaged bytes should cost only their own characters.
        return payload.body.decode(next(iter(declared), "utf_8"), "replace")
    return text
