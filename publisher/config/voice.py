"""Reads the sample articles that show the writer a workflow's voice."""

import re
from collections.abc import Sequence
from pathlib import Path

from publisher.config.files import read_text
from publisher.domain.errors import SettingsError
from publisher.domain.text import detect_language, shorten, strip_controls

# Of all samples together: they are sent with every article.
_CHARACTERS = {"zh": 900, "en": 3000}
_FRONT_MATTER = re.compile(r"\A\s*---\n.*?\n---\n", re.DOTALL)


def read_samples(paths: Sequence[Path]) -> tuple[str, ...]:
    """Read the voice samples without their front matter, cut to share one length limit."""
    samples = []
    for path in paths:
        text = _FRONT_MATTER.sub("", strip_controls(read_text(path, SettingsError))).strip()
        if not text:
            raise SettingsError(f"voice_samples: {path} is empty. Put one of your articles in it.")
        samples.append(shorten(text, _CHARACTERS[detect_language(text)] // len(paths)))
    return tuple(samples)
