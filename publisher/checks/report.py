"""Runs every check that needs no model."""

from collections.abc import Mapping
from itertools import islice

from publisher.checks.citations import check_citations
from publisher.checks.contract import Check, CheckInput
from publisher.checks.copying import check_copying
from publisher.checks.cut_off import check_ending
from publisher.checks.language import check_language
from publisher.checks.links import check_links
from publisher.checks.names import check_names
from publisher.checks.numbers import check_numbers
from publisher.checks.quotes import check_quotes
from publisher.checks.samples import check_code_samples
from publisher.checks.unwanted_text import (
    check_banned_words,
    check_personal_numbers,
    check_placeholders,
    check_stock_phrases,
)
from publisher.domain.errors import Fault
from publisher.domain.flags import UNCHECKED, Flag, Report
from publisher.domain.text import one_line, shorten

MAX_FLAGS = 200  # from one check

# Each by what it looks at, in the editor's words.
_AGAINST_SOURCES: dict[str, Check] = {
    "numbers": check_numbers,
    "quotations": check_quotes,
    "links": check_links,
    "names": check_names,
    "copying": check_copying,
}
_ALWAYS: dict[str, Check] = {
    "citations": check_citations,
    "placeholders": check_placeholders,
    "stock phrases": check_stock_phrases,
    "banned words": check_banned_words,
    "personal numbers": check_personal_numbers,
    "language": check_language,
    "the ending": check_ending,
    "code samples": check_code_samples,
}
_NO_SOURCES = (
    "Numbers, quotations, links, names and copying were not checked: the article has no sources."
)


def run_code_checks(
    article: CheckInput, plugin_checks: Mapping[str, Check] | None = None
) -> Report:
    """Run every check that needs no model, with plugins' checks in `plugin_checks`, and report.

    Flags come in the article's order, after any about the whole article.
    """
    always = _ALWAYS | {f"plugin {name}": check for name, check in (plugin_checks or {}).items()}
    if article.sources:
        return Report(run_checks(article, _AGAINST_SOURCES | always))
    return Report(run_checks(article, always), (_NO_SOURCES,))


def run_checks(article: CheckInput, checks: Mapping[str, Check]) -> tuple[Flag, ...]:
    """Run the checks and return their distinct flags, in the article's order.

    A check that raises, or gives too many flags, adds a flag that says so.
    """
    flags: list[Flag] = []
    for name, check in checks.items():
        try:
            found = iter(check(article))
            flags.extend(islice(found, MAX_FLAGS))
            if next(found, None):
                reason = f"The check of {name} stopped after {MAX_FLAGS} flags."
                flags.append(Flag(UNCHECKED, "", reason, name))
        except Exception as error:  # noqa: BLE001  (a check that breaks must not read as a pass)
            cause = shorten(one_line(Fault.of(error).message), 200)
            reason = f"The check of {name} failed ({cause}). Look at this yourself."
            flags.append(Flag(UNCHECKED, "", reason, name))
    distinct: dict[tuple[str, str, str], Flag] = {}
    for flag in flags:
        distinct.setdefault((flag.kind, flag.sentence, flag.doubted or flag.reason), flag)
    places = {text: _sentence_position(article, text) for text in {flag.sentence for flag in flags}}
    return tuple(sorted(distinct.values(), key=lambda flag: places[flag.sentence]))


def _sentence_position(article: CheckInput, sentence: str) -> int:
    """Return a sentence's offset in the body; negative for the title, digest or whole article."""
    content = article.content
    opening = ("", content.title, content.digest)
    if sentence in opening:
        return opening.index(sentence) - len(opening)
    return content.markdown.find(sentence)
