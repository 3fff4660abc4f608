"""Counts tokens roughly, with no tokenizer: each provider has its own."""

import json
import re

from publisher.domain.text import HAN


def estimate_tokens(value: object) -> int:
    """Estimate the tokens in a value's JSON: one for each Chinese character or four others."""
    others, han = re.subn(f"[{HAN}]", "", json.dumps(value, ensure_ascii=False))
    return han + len(others) // 4 + 1
