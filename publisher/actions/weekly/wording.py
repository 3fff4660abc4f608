"""Puts a week's summary into words, which chat, the desk and `metrics week` all show."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import exp

from publisher.actions.weekly.edits import Edits
from publisher.actions.weekly.summary import WeekSummary
from publisher.domain.readings import PostResult
from publisher.domain.text import one_line, shorten
from publisher.i18n import join, msg, plural

_MAX_TITLE_LENGTH, _MAX_SUBJECT_LENGTH = 70, 30


@dataclass(frozen=True)
class WeekLine:
    """One line of the summary."""

    text: str
    optional: bool = False  # a chat message that is too long does without it


@dataclass(frozen=True)
class WeekSection:
    """One part of the summary, under its heading."""

    heading: str
    lines: list[WeekLine]


def describe_period(week: WeekSummary) -> str:
    """Return the summary's title, which names its first and last days."""
    since, until = (f"{day:%m-%d}" for day in (week.since, week.until))
    return msg("The week of {since} to {until}", since=since, until=until)


def describe_week(week: WeekSummary) -> list[WeekSection]:
    """Say what did well, what was learnt, how the drafts fared and what it all cost."""
    return [
        WeekSection(msg("What did well"), list(_describe_reads(week))),
        WeekSection(msg("What was learnt"), list(_describe_learning(week))),
        WeekSection(msg("How the drafts fared"), list(map(WeekLine, _describe_drafts(week)))),
        WeekSection(msg("What it cost"), [WeekLine(_describe_cost(week))]),
    ]


def _describe_reads(week: WeekSummary) -> Iterator[WeekLine]:
    """Yield the week's total reads, and its best posts."""
    if week.reads is not None:
        total = plural(
            "{count} post has had {reads:,} reads so far.",
            "{count} posts have had {reads:,} reads so far.",
            week.posts,
            reads=week.reads,
        )
    elif week.best:
        total = msg("No reads are known for this week's posts. The best of the week before:")
    else:
        total = msg("No reads are known for these days.")
    yield WeekLine(total)
    for place, post in enumerate(week.best):
        yield WeekLine(_describe_post(post), optional=place > 0)


def _describe_post(post: PostResult) -> str:
    """Give a post's title and reads, and how those compare with the usual if that is known."""
    facts = {"title": shorten(one_line(post.title), _MAX_TITLE_LENGTH), "reads": post.reads}
    if post.score is None:
        return msg("“{title}”: {reads:,} reads.", **facts)
    return msg(
        "“{title}”: {reads:,} reads, {times:.1f}× the usual.", times=exp(post.score), **facts
    )


def _describe_learning(week: WeekSummary) -> Iterator[WeekLine]:
    """Yield the new lessons, the subjects that clearly matter, and the verdict on predictions."""
    for place, lesson in enumerate(week.lessons):
        yield WeekLine(msg("New lesson: {lesson}", lesson=lesson), optional=place > 0)
    for each in week.subjects:
        record = msg(
            "In the last 90 days, {count} articles on “{name}” had {times:.1f}× the usual reads.",
            count=each.articles,
            name=shorten(each.name, _MAX_SUBJECT_LENGTH),
            times=each.times_usual,
        )
        yield WeekLine(record, optional=True)
    yield WeekLine(week.predictions.describe())


def _describe_drafts(week: WeekSummary) -> Iterator[str]:
    """Yield what became of the drafts, how much was changed in them, and any faults."""
    yield msg(
        "Articles: {approved} approved, {rejected} rejected, {waiting} waiting.",
        approved=week.approved,
        rejected=week.rejected,
        waiting=week.waiting,
    )
    if edits := week.edits:
        now = msg(
            "Approved untouched: {untouched} of {drafts} ({share:.0%}). Text changed: {changed}.",
            untouched=edits.untouched,
            drafts=edits.drafts,
            share=edits.untouched_share,
            changed=_format_changed_share(edits),
        )
        before = week.edits_before and msg(
            "The week before: {share:.0%} untouched, {changed} changed.",
            share=week.edits_before.untouched_share,
            changed=_format_changed_share(week.edits_before),
        )
        yield join(" ", [now, before or ""])
    if week.faulty_runs:
        yield plural("{count} run had a fault.", "{count} runs had a fault.", week.faulty_runs)


def _format_changed_share(edits: Edits) -> str:
    """Format the share of text changed, so that a small change is not shown as none."""
    share = edits.changed_share
    return f"{max(share, 0.001):.1%}" if 0 < share < 0.01 else f"{share:.0%}"


def _describe_cost(week: WeekSummary) -> str:
    """Say what the models cost, in all and for each approved article, as far as that is known."""
    usd, unpriced = week.cost.usd, week.cost.unpriced_calls
    if unpriced and not usd:
        return msg("The cost is unknown, since no price is set for the model.")
    if unpriced:
        return msg("Models cost at least {usd}. Some have no price set.", usd=_format_usd(usd))
    if not usd:
        return msg("Nothing was spent on models.")
    if not week.approved:
        return msg("Models cost {usd}.", usd=_format_usd(usd))
    return msg(
        "Models cost {usd}, or {each} for each approved article.",
        usd=_format_usd(usd),
        each=_format_usd(usd / week.approved),
    )


def _format_usd(usd: float) -> str:
    """Format dollars, with more places for a sum that cents would show as nothing."""
    return f"${usd:,.2f}" if usd >= 0.01 else f"${usd:.4f}"
