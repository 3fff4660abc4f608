"""Turns the bytes of a file, a feed or a page into text."""

import math
from collections.abc import Sequence

from charset_normalizer import from_bytes

# With every encoding on offer, a short GBK file is taken for Big5, Korean or Japanese.
USUAL_ENCODINGS = ("gb18030", "cp1252")


def decode(data: bytes, encodings: Sequence[str] = USUAL_ENCODINGS, errors: str = "strict") -> str:
    """Decode bytes as UTF-8 or UTF-16, or else in the likeliest of `encodings`.

    `errors` is as for `bytes.decode`, and applies in the first of `encodings` when none fits.
    """
    matches = from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", *encodings],
        threshold=math.inf,  # However odd the text looks, it is not refused.
        preemptive_behaviour=False,
        language_threshold=1,  # Or English keys make a few words of GBK pass for cp1252.
    )
    # The best come first, but rare characters in UTF-8 can score worse than their bytes in cp1252.
    best = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    return data.decode(best.encoding if best else encodings[0], errors).lstrip("\ufeff")
