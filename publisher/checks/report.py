"""Runs every check that needs no model."""

from collections.abc import Mapping
from itertools import islice

from publisher.checks.banned import banned_words
from publisher.checks.citations import missing_citations
from publisher.checks.contract import Check, CheckInput
from publisher.checks.copying import copied_runs
from publisher.checks.cut_off import cut_off
from publisher.checks.language import wrong_language
from publisher.checks.links import unsupported_links
from publisher.checks.names import unsupported_names
from publisher.checks.numbers import unsupported_numbers
from publisher.checks.personal import personal_numbers
from publisher.checks.placeholders import leftover_placeholders
from publisher.checks.quotes import unsupported_quotes
from publisher.checks.samples import broken_samples
from publisher.checks.stock_phrases import stock_phrases
from publisher.domain.errors import Fault
from publisher.domain.flags import UNCHECKED, Flag, Report
from publisher.domain.text import one_line, shorten

MAX_FLAGS = 200  # from one check

# Each by what it looks at, in the editor's words.
_AGAINST_SOURCES: dict[str, Check] = {
    "numbers": unsupported_numbers,
    "quotations": unsupported_quotes,
    "links": unsupported_links,
    "names": unsupported_names,
    "copying": copied_runs,
}
_ALWAYS: dict[str, Check] = {
    "citations": missing_citations,
    "placeholders": leftover_placeholders,
    "stock phrases": stock_phrases,
    "banned words": banned_words,
    "personal numbers": personal_numbers,
    "language": wrong_language,
    "the ending": cut_off,
    "code samples": broken_samples,
}
_NO_SOURCES = (
    "Numbers, quotations, links, names and copying were not checked: the article has no sources."
)


def check_by_code(subject: CheckInput, added: Mapping[str, Check] | None = None) -> Report:
    """Run every check that needs no model, with plugins' checks in `added`, and report.

    Flags come in the article's order, after any about the whole article.
    """
    always = _ALWAYS | {f"plugin {name}": check for name, check in (added or {}).items()}
    if subject.sources:
        return Report(run_checks(subject, _AGAINST_SOURCES | always))
    return Report(run_checks(subject, always), (_NO_SOURCES,))


def run_checks(subject: CheckInput, checks: Mapping[str, Check]) -> tuple[Flag, ...]:
    """Run the checks and return their distinct flags, in the article's order.

    A check that raises, or gives too many flags, adds a flag that says so.
    """
    flags: list[Flag] = []
    for name, check in checks.items():
        try:
            found = iter(check(subject))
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
    places = {text: _sentence_position(subject, text) for text in {flag.sentence for flag in flags}}
    return tuple(sorted(distinct.values(), key=lambda flag: places[flag.sentence]))


def _sentence_position(subject: CheckInput, sentence: str) -> int:
    """Return a sentence's offset in the body; negative for the title, digest or whole article."""
    content = subject.content
    opening = ("", content.title, content.digest)
    if sentence in opening:
        return opening.index(sentence) - len(opening)
    return content.markdown.find(sentence)
