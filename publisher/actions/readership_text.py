"""Describes imports, decisions and questions about read counts, for commands and the desk."""

from collections.abc import Sequence
from itertools import groupby

from publisher.actions.read_counts import TableImport
from publisher.actions.read_imports import Outcome
from publisher.actions.read_questions import Question
from publisher.domain.observations import Origin, ReadsEntry, Verdict
from publisher.domain.readings import QuestionKind, ReadsRow
from publisher.domain.text import shorten
from publisher.i18n import join, msg, plural
from publisher.readership.tables.table import SkippedRow, describe_row

# What most deserves a look comes first.
NOTABLE_OUTCOMES = (
    *(Outcome.LOWER, Outcome.ASKED, Outcome.DOUBLE),
    *(Outcome.ELSEWHERE, Outcome.IGNORED, Outcome.NO_READS),
)
OUTCOMES = (*NOTABLE_OUTCOMES, Outcome.CHANGED, Outcome.ADDED, Outcome.UNCHANGED)
_MAX_TITLES_NAMED, _MAX_TITLE_LENGTH = 3, 40


def describe_outcome(outcome: Outcome, count: int) -> str:
    """Say what an import does to so many posts, in words that also suit its preview."""
    return {
        Outcome.ADDED: plural("{count:,} count is new.", "{count:,} counts are new.", count),
        Outcome.CHANGED: plural("{count:,} count changes.", "{count:,} counts change.", count),
        Outcome.UNCHANGED: plural(
            "{count:,} count stays as it is.", "{count:,} counts stay as they are.", count
        ),
        Outcome.LOWER: plural(
            "{count:,} figure is lower than the stored count, and is offered as a correction.",
            "{count:,} figures are lower than the stored counts, and are offered as corrections.",
            count,
        ),
        Outcome.ASKED: plural(
            "{count:,} post is not counted until you answer a question.",
            "{count:,} posts are not counted until you answer a question.",
            count,
        ),
        Outcome.DOUBLE: plural(
            "{count:,} post may be a stored one under another date. It counts once until you say.",
            "{count:,} posts may be stored ones under other dates. Each counts once until you say.",
            count,
        ),
        Outcome.ELSEWHERE: plural(
            "{count:,} post is another workflow's. Import the table there too.",
            "{count:,} posts are another workflow's. Import the table there too.",
            count,
        ),
        Outcome.NO_READS: plural(
            "{count:,} post has no reads in the table.",
            "{count:,} posts have no reads in the table.",
            count,
        ),
        Outcome.IGNORED: plural(
            "{count:,} post is left out, as an editor said never to count it.",
            "{count:,} posts are left out, as an editor said never to count them.",
            count,
        ),
    }[outcome]


def describe_outcomes(done: TableImport, outcomes: Sequence[Outcome] = OUTCOMES) -> list[str]:
    """Return a sentence for each thing that an import does to its posts."""
    counts = ((outcome, len(done.having(outcome))) for outcome in outcomes)
    return [describe_outcome(outcome, count) for outcome, count in counts if count]


def describe_total(done: TableImport) -> str:
    """Say what an import does to its workflow's total of reads."""
    totals = {"workflow": done.workflow, "before": done.total_before, "after": done.total_after}
    if done.total_before == done.total_after:
        return msg("All the reads of workflow {workflow} stay at {after:,}.", **totals)
    return msg("All the reads of workflow {workflow} go from {before:,} to {after:,}.", **totals)


def describe_odd_rows(done: TableImport) -> list[str]:
    """Return a warning for each kind of row that is imported, but may not be as was meant."""
    warnings = []
    if repeats := len(done.rows) - len(done.posts):
        warnings.append(
            plural(
                "{count:,} row is about the same post as another. Each post counts once.",
                "{count:,} rows are about the same posts as others. Each post counts once.",
                repeats,
            )
        )
    if overruled := done.overruled:
        warnings.append(
            plural(
                "{count:,} figure was marked wrong earlier, and does not count: {titles}. "
                "If it is right, type it in.",
                "{count:,} figures were marked wrong earlier, and do not count: {titles}. "
                "If one is right, type it in.",
                len(overruled),
                titles=_quote_titles([post.title for post in overruled]),
            )
        )
    if done.undated:
        warnings.append(
            plural(
                "{count:,} row has no date: {titles}. A post with no known date is in no period.",
                "{count:,} rows have no date: {titles}. A post with no known date is in no period.",
                len(done.undated),
                titles=_name_rows(done.undated),
            )
        )
    if done.future:
        warnings.append(
            plural(
                "{count:,} row is dated in the future: {titles}. Check its date.",
                "{count:,} rows are dated in the future: {titles}. Check their dates.",
                len(done.future),
                titles=_name_rows(done.future),
            )
        )
    return list(warnings)


def _name_rows(rows: Sequence[ReadsRow]) -> str:
    return _quote_titles([row.title or row.url or "" for row in rows])


def _quote_titles(titles: Sequence[str]) -> str:
    """Quote the first few titles."""
    quoted = [f"“{shorten(title, _MAX_TITLE_LENGTH)}”" for title in titles[:_MAX_TITLES_NAMED]]
    return " ".join(quoted + ["…"] * (len(titles) > len(quoted)))


def name_skipped_rows(skipped: Sequence[SkippedRow]) -> str:
    """Name the rows by number, sheet by sheet, such as "row 3, 7-9"."""
    sheets: dict[str | None, set[int]] = {}
    for each in skipped:
        sheets.setdefault(each.sheet, set()).add(each.row)
    return join("; ", (describe_row(sheet, _join_runs(rows)) for sheet, rows in sheets.items()))


def _join_runs(numbers: set[int]) -> str:
    """Write numbers in order, with consecutive ones as a range."""
    runs = groupby(enumerate(sorted(numbers)), key=lambda pair: pair[1] - pair[0])
    listed = ([number for _, number in run] for _, run in runs)
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in listed)


def describe_entry(entry: ReadsEntry) -> str:
    """Say what an import or a decision was."""
    if entry.decision:
        what = _describe_verdict(entry.decision, entry.destination)
        if entry.posts > 1:
            return msg("{what}: {count:,} posts", what=what, count=entry.posts)
        return msg("{what}: {title}", what=what, title=entry.name)
    if entry.origin == Origin.FILE:
        return msg("File {name}", name=entry.name) if entry.name else msg("A file")
    if entry.origin == Origin.TYPED:
        return msg("{what}: {title}", what=msg("Typed in"), title=entry.name)
    if entry.origin == Origin.SYNC:
        return msg("Fetched from {destination}", destination=entry.destination)
    return msg("Stored before the upgrade")


def _describe_verdict(verdict: Verdict, destination: str) -> str:
    placed = msg("Counted for {destination}", destination=destination)
    return {
        Verdict.MATCH: msg("Matched to an article"),
        Verdict.NO_MATCH: msg("Not that article"),
        Verdict.SAME_POST: msg("Merged as one post"),
        Verdict.TWO_POSTS: msg("Kept as separate posts"),
        Verdict.DESTINATION: placed if destination else msg("Counted for no destination"),
        Verdict.WRONG_READS: msg("Wrong figures removed"),
        Verdict.LOWER_READS: msg("Corrected to the lower figures"),
        Verdict.KEEP_READS: msg("Higher figures kept"),
        Verdict.IGNORE: msg("Never to be counted"),
    }[verdict]


def describe_question(question: Question) -> str:
    """Put a question about read counts into words."""
    source = describe_entry(question.entry) if question.entry else question.reading.title
    if question.kind == QuestionKind.DESTINATION:
        return plural(
            "{source}: where was this post read?",
            "{source}: where were these {count:,} posts read?",
            question.count,
            source=source,
        )
    if question.kind == QuestionKind.LOWER:
        return plural(
            "{source} gives a lower figure. Is it a correction?",
            "{source} gives {count:,} lower figures. Are they corrections?",
            question.count,
            source=source,
        )
    if question.kind == QuestionKind.SAME_POST:
        return msg("Is this one post, counted twice?")
    return msg("Is this an article of yours?")


def describe_open_questions(count: int) -> str:
    """Say how many questions wait."""
    return plural(
        "{count} question about reads waits for an answer",
        "{count} questions about reads wait for answers",
        count,
    )
