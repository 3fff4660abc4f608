"""A check: no sentence may run on."""

from collections.abc import Iterator

from publisher import Doubt, Options, check


class Limit(Options):
    characters: int = 300


@check
def long_sentence(sentences: list[str], options: Limit) -> Iterator[Doubt]:
    for sentence in sentences:
        if len(sentence) > options.characters:
            yield Doubt(f"It has {len(sentence)} characters. Split it.", sentence)
