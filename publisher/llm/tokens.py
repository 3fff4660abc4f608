"""Counts tokens roughly, with no tokenizer: each provider has its own."""

import json
import re

from publisher.domain.text import HAN


def estimate_tokens(value: object) -> int:
    """About a token for each Chinese character, and for four of any other."""
    others, han = re.subn(f"[{HAN}]", "", json.dumps(value, ensure_ascii=False))
    return han + len(others) // 4 + 1
