"""Reminds the editor of read counts that are missing or in doubt, after several commands."""

from publisher.actions.missing_reads import list_articles_without_reads
from publisher.actions.read_questions import list_questions
from publisher.app import Services
from publisher.cli.invocation import Invocation
from publisher.i18n import join, msg

_MAX_POSTS = 5


def print_readership_reminders(
    invocation: Invocation, services: Services, workflow: str | None
) -> None:
    """Remind the editor of readership matches in doubt, and of week-old posts with no reads."""
    if found := list_questions(services, workflow):
        invocation.tell(
            msg(
                "{count} row(s) of readership may be articles written here. Settle them: "
                "`publisher metrics matches`.",
                count=len(found),
            )
        )
    if unread := list_articles_without_reads(services, workflow):
        invocation.tell(
            msg(
                "{count} article(s) went out over a week ago, and have no reads yet:",
                count=len(unread),
            )
        )
        for each in unread[:_MAX_POSTS]:
            invocation.tell(
                "  "
                + msg(
                    "{article} at {destination}: {title}",
                    article=each.id,
                    destination=join(", ", (post.destination for post in each.posts)),
                    title=each.title,
                )
            )
        if len(unread) > _MAX_POSTS:
            invocation.tell("  " + msg("and {count} more", count=len(unread) - _MAX_POSTS))
        invocation.tell(
            msg("Use `publisher metrics set ID READS`, or `publisher metrics import FILE`.")
        )
