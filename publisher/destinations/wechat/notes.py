"""What the editor is told, with the labels that WeChat's website uses."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta, timezone

from publisher.destinations.wechat.articles import Article
from publisher.domain.posts import Post, Remote
from publisher.domain.states import DeliveryStatus

BEIJING = timezone(timedelta(hours=8))

BUNDLED = (
    "It shares its draft with other articles, and they all go out together. "
    "Send the draft only when all of them are approved."
)
NOT_LIVE_YET = "It was handed to WeChat for publishing, and is not live yet."
IN_DOUBT = (
    "It is not known to be live yet: WeChat's reply to the request to publish was lost. "
    "It is being looked for, so don't send it yourself."
)
NEVER_ARRIVED = "The request to publish it never took effect. It is still a draft."
OUT_OF_LOOKS = "Today's quota for asking WeChat about it is used. The next look is tomorrow."
PUBLISHED = (
    "Followers were not notified: publishing by API only gives the article a permanent link.",
    "The API cannot declare AI content (创作来源) or mark an article as original (原创), "
    "so neither was done.",
)
TAKEN_DOWN = "It was deleted from WeChat, which cannot bring it back."
_UNEDITED = (
    "No editor has changed its body or given a view. WeChat's operating rule 3.27 bans "
    "AI-written content with no real author's input, and can limit or ban an account for it."
)
_OPEN = "Sign in at mp.weixin.qq.com and open "


def checklist(remote: Remote, post: Post, at: datetime | None) -> tuple[str, ...]:
    """Return the steps by which a person sends or schedules a draft on WeChat's website."""
    send = "send it (发表)"
    if at:
        send = f"schedule it (定时发表) for {at.astimezone(BEIJING):%Y-%m-%d %H:%M} Beijing time"
    return (
        _first_step(remote),
        *reminders(post),
        "If AI wrote any of it, declare that under 创作来源 (content source): choose 内容由AI生成.",
        "Mark it as original (原创) only if it is.",
        f"Preview it (预览), then {send}, with 群发通知 on to notify followers.",
    )


def reminders(post: Post) -> tuple[str, ...]:
    """Return the warning about WeChat's rule on AI content, if no editor has had a hand in it."""
    return (_UNEDITED,) if post.unedited else ()


def with_reminders(draft: Remote, post: Post) -> Remote:
    """Add the warning about unedited AI content to a draft's notes, if it applies.

    It goes on the draft, since after an approval that publishes it would come too late.
    """
    return replace(draft, notes=(*reminders(post), *draft.notes))


def without_reminders(edited: Remote) -> Remote:
    """Remove the warning about unedited AI content from a remote's notes."""
    return replace(edited, notes=tuple(note for note in edited.notes if note != _UNEDITED))


def brought_up_to_date(remote: Remote) -> Remote:
    """Update a manual draft's checklist with its present title, and a warning if it is bundled."""
    if remote.status is not DeliveryStatus.MANUAL:
        return remote
    steps = [
        _first_step(remote) if n.startswith(_OPEN) else n for n in remote.notes if n != BUNDLED
    ]
    return replace(remote, notes=(*steps, BUNDLED) if is_bundled(remote) else tuple(steps))


def is_bundled(remote: Remote) -> bool:
    """Return whether the article shares its draft with other articles."""
    return remote.details.get("articles", "1") != "1"


def named(remote: Remote) -> str:
    """Return the article's title in quotation marks for a message, or "The article"."""
    return f"“{title}”" if (title := remote.details.get("title")) else "The article"


def titles(held: Sequence[Article]) -> str:
    """Return these articles' titles in quotation marks, joined by commas."""
    return ", ".join(f"“{article.get('title', '')}”" for article in held)


def _first_step(remote: Remote) -> str:
    """Return the checklist's first step, which is to open the draft on WeChat's website."""
    return f"{_OPEN}{named(remote)} in the draft box (草稿箱). Followers can't see it yet."
