"""Reminds the editor of read counts that are missing or in doubt, after several commands."""

from collections.abc import Iterator, Sequence

from publisher.actions.missing_reads import UncountedArticle, list_articles_without_reads
from publisher.actions.read_questions import count_questions
from publisher.actions.readership_text import describe_open_questions
from publisher.app import Services
from publisher.cli.formats import format_iso_time
from publisher.cli.invocation import Invocation
from publisher.i18n import join, msg

_MAX_POSTS = 5


def print_readership_reminders(
    invocation: Invocation, services: Services, workflow: str | None
) -> None:
    """Remind the editor of questions about reads, and of week-old posts with no reads."""
    counts = count_questions(services)
    if count := counts[workflow] if workflow else counts.total():
        questions = describe_open_questions(count)
        invocation.tell(msg("{questions}: `publisher metrics matches`.", questions=questions))
    for line in format_unread_lines(list_articles_without_reads(services, workflow)):
        invocation.tell(line)


def format_unread_lines(unread: Sequence[UncountedArticle]) -> Iterator[str]:
    """Yield the lines that ask for these articles' reads, if there are any."""
    if not unread:
        return
    yield msg(
        "{count} article(s) went out over a week ago, and have no reads yet:", count=len(unread)
    )
    for each in unread[:_MAX_POSTS]:
        yield "  " + msg(
            "{article} at {destination}: {title}",
            article=each.id,
            destination=join(", ", (post.destination for post in each.posts)),
            title=each.title,
        )
    if len(unread) > _MAX_POSTS:
        yield "  " + msg("and {count} more", count=len(unread) - _MAX_POSTS)
    yield msg("Use `publisher metrics set ID READS`, or `publisher metrics import FILE`.")


def unread_posts_to_json(
    services: Services, unread: Sequence[UncountedArticle]
) -> list[dict[str, object]]:
    """Return the posts that have no read count as JSON."""
    return [
        {
            "id": str(each.article_id),
            "title": each.title,
            "destination": each.destination,
            "since": format_iso_time(services, each.out_at),
        }
        for article in unread
        for each in article.posts
    ]
