"""Several articles in one draft, since an account can notify its followers only once a day."""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256

from publisher.destinations.wechat import notes
from publisher.destinations.wechat.articles import DraftArticle
from publisher.destinations.wechat.client import AccountStore
from publisher.destinations.wechat.drafts import DraftBox, describe_article, get_delivery_key
from publisher.domain.errors import NeedsAPerson, PermanentError
from publisher.domain.posts import Remote
from publisher.i18n import msg

MAX_ARTICLES = 8


class Bundler:
    """Merges articles' drafts into one multi-article draft."""

    def __init__(self, box: DraftBox, store: AccountStore) -> None:
        self._box = box
        self._store = store

    def join(self, remotes: Sequence[Remote], dropped: Sequence[Remote]) -> list[Remote]:
        """Create one draft of these articles, and return each article's new `Remote`.

        The intent is stored first, so that `find` can recognize the draft if the reply is lost.
        """
        if not 1 <= len(remotes) <= MAX_ARTICLES:
            raise PermanentError(
                msg(
                    "A WeChat draft holds 1 to {limit} articles, not {count}.",
                    limit=MAX_ARTICLES,
                    count=len(remotes),
                ),
                kind="limits",
            )
        sent = self._collect_articles(remotes, dropped)
        intent = {
            "articles": [[article["thumb_media_id"], article["title"]] for article in sent],
            # An old draft of the same articles looks just like the new one.
            "old": [old for remote in (*remotes, *dropped) for old in _list_draft_ids(remote)],
        }
        self._store.put("join", _hash_members(remotes), intent)
        media_id = self._box.add(sent)
        joined = [
            describe_article(_move_into_bundle(remote, media_id, remotes), sent, at)
            for at, remote in enumerate(remotes)
        ]
        items = self._box.read_back(media_id) or []
        return [self._refresh(remote, items) for remote in joined]

    def find(self, remotes: Sequence[Remote]) -> list[Remote] | None:
        """Find the draft that an earlier `join` of these articles made, or return None."""
        if not (intent := self._store.get("join", _hash_members(remotes))):
            return None
        for media_id, bare in self._box.list_drafts():
            if media_id not in intent["old"] and _contains_articles(bare, intent["articles"]):
                moved = [_move_into_bundle(remote, media_id, remotes) for remote in remotes]
                if not (items := self._box.get(media_id)):
                    return moved  # Sent a moment ago is still made.
                return [
                    describe_article(remote, items, self._box.require_index(remote, items))
                    for remote in moved
                ]
        return None

    def _collect_articles(
        self, remotes: Sequence[Remote], dropped: Sequence[Remote]
    ) -> list[DraftArticle]:
        """Copy each article from its draft. Raise if a draft holds one that is in neither list."""
        drafts = {id_: self._box.require(r) for id_, r in {r.id: r for r in remotes}.items()}
        for media_id in {remote.id for remote in dropped} - drafts.keys():
            drafts[media_id] = self._box.get(media_id) or []
        places = [
            (remote.id, self._box.require_index(remote, drafts[remote.id])) for remote in remotes
        ]
        left = [(remote.id, self._box.find_index(remote, drafts[remote.id])) for remote in dropped]
        if len(set(places) - set(left)) < len(places):
            raise NeedsAPerson(
                msg(
                    "Two of these articles cannot be told apart in WeChat's draft box (草稿箱), "
                    "so nothing was bundled. Look at them there."
                )
            )
        for media_id, items in drafts.items():
            foreign = [a for at, a in enumerate(items) if (media_id, at) not in (*places, *left)]
            if foreign:
                raise NeedsAPerson(
                    msg(
                        "One of these WeChat drafts also holds {titles}, which would be lost. "
                        "Include it, or move it out in the draft box (草稿箱).",
                        titles=notes.quote_titles(foreign),
                    )
                )
        for remote, (media_id, at) in zip((*remotes, *dropped), (*places, *left), strict=True):
            if at is not None:  # By this the old drafts are known to be all ours, and removed.
                self._box.save_marks(get_delivery_key(remote), drafts[media_id], at)
        return [self._box.copy_article(drafts[media_id][at]) for media_id, at in places]

    def _refresh(self, remote: Remote, items: Sequence[DraftArticle]) -> Remote:
        """Update a remote from its article in the draft that was read back, if it is there."""
        place = self._box.find_index(remote, items)
        return remote if place is None else describe_article(remote, items, place)


def _move_into_bundle(remote: Remote, media_id: str, members: Sequence[Remote]) -> Remote:
    """Return a remote that points at its place in a new bundle, and lists its former drafts."""
    details = {
        **remote.details,
        "index": str(members.index(remote)),
        "articles": str(len(members)),
        "members": " ".join(map(get_delivery_key, members)),
        "former": " ".join(_list_draft_ids(remote)),
    }
    return notes.refresh_checklist(replace(remote, id=media_id, details=details))


def _list_draft_ids(remote: Remote) -> list[str]:
    """Return the ids of every draft that an article has been in, the present one last."""
    return [*remote.details.get("former", "").split(), remote.id]


def _hash_members(remotes: Sequence[Remote]) -> str:
    """Return the hash under which the intent to bundle these articles is stored."""
    return sha256(" ".join(f"{r.id}/{get_delivery_key(r)}" for r in remotes).encode()).hexdigest()[
        :24
    ]


def _contains_articles(items: Sequence[DraftArticle], sought: Sequence[Sequence[str]]) -> bool:
    """Return whether a draft has the articles sought, each given as its cover and title.

    They may be in any order, and with a title or all but one cover changed.
    """
    covers = {article.get("thumb_media_id") for article in items}
    titles = {article.get("title") for article in items}
    return (
        len(items) >= len(sought)
        and any(cover in covers for cover, _ in sought)
        and all(cover in covers or title in titles for cover, title in sought)
    )
