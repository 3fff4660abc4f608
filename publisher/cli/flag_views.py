"""Formats an article's flags as JSON and as lines of text."""

from publisher.domain.flags import Flag, Report
from publisher.domain.text import one_line


def flag_to_json(flag: Flag) -> dict[str, object]:
    return {
        "sentence": flag.sentence,
        "kind": flag.kind,
        "reason": flag.reason,
        "doubted": flag.doubted,
        "citation": flag.citation,
        "passage": flag.passage,
        "accepted_by": flag.accepted_by,
    }


def _format_reason(flag: Flag) -> str:
    """Return the flag's reason on one line, with who accepted it if anyone did."""
    return one_line(
        flag.reason + (f" (Accepted by {flag.accepted_by}.)" if flag.accepted_by else "")
    )


def format_report_lines(report: Report) -> list[str]:
    """Format a check report: each flagged sentence with its reasons, then the skipped checks."""
    by_sentence: dict[str, list[Flag]] = {}
    for flag in report.flags:
        by_sentence.setdefault(flag.sentence, []).append(flag)
    count = len(report.flags)
    lines = [f"{count} flag{'s' * (count > 1)}:" if count else "No flags."]
    for number, (sentence, flags) in enumerate(by_sentence.items(), 1):
        passages = {flag.citation: flag.passage for flag in flags if flag.passage}
        lines += ["", f"{number}. {one_line(sentence) or 'The whole article'}"]
        lines += [f"   {flag.kind}: {_format_reason(flag)}" for flag in flags]
        lines += [f"   [{citation}] {one_line(text)}" for citation, text in passages.items()]
    return [*lines, "", *report.skipped] if report.skipped else lines
