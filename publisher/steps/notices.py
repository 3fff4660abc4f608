"""The true statement of who made an article, which Chinese law requires when a model did."""

from collections.abc import Sequence
from itertools import groupby

from publisher.config.workflow import WorkflowSettings
from publisher.domain.articles import Origin, Revision
from publisher.domain.text import Language

AUTHORS = {Origin.MODEL: "writer agent", Origin.DIGEST: "digest"}

_NOTICES = {
    "zh": {
        "written": "本文由 AI 根据所列来源撰写。",
        "directed": "本文由 AI 根据所列来源和编辑的意见撰写。",
        "edited": "本文由 AI 根据所列来源起草，并经编辑修改。",
        "assisted": "本文由编辑撰写，并经 AI 修改。",
    },
    "en": {
        "written": "This article was written by AI from the sources listed.",
        "directed": "This article was written by AI from the sources listed, at an editor's "
        "direction.",
        "edited": "This article was drafted by AI from the sources listed, and revised by an "
        "editor.",
        "assisted": "This article was written by an editor, and revised by AI.",
    },
}


def hands_on(revisions: Sequence[Revision], markdown: str, by: Origin) -> list[Origin]:
    """Who has written or changed the body, once `by` has made it `markdown`."""
    texts = [(each.content.markdown, each.origin) for each in revisions] + [(markdown, by)]
    return [next(same)[1] for _, same in groupby(texts, key=lambda pair: pair[0])]


def notice_of(
    settings: WorkflowSettings, language: Language, hands: Sequence[Origin], directed: bool
) -> str:
    """`hands` are those that wrote or changed the body, the first one first."""
    if Origin.MODEL not in hands or not settings.ai_notice:
        return ""
    if hands[0] is not Origin.MODEL:
        return _NOTICES[language]["assisted"]
    how = "edited" if Origin.EDITOR in hands else "directed" if directed else "written"
    return _NOTICES[language][how]
