"""What an editor does about a flagged sentence: accept, rewrite or drop it."""

from collections.abc import Collection

from publisher.actions.drafts import EditResult, edit, editable
from publisher.app import Services
from publisher.checks.rewriting import with_sentences
from publisher.domain.errors import Refused, UsageError
from publisher.domain.text import one_line

MAX_SENTENCE_LENGTH = 5000


def accept(services: Services, article_id: int, keys: Collection[str], editor: str) -> None:
    """Mark the article's flags with these keys as accepted by the editor.

    A key names the very sentence that the editor saw, so it holds in a later revision too.
    """
    services.store.review.accept_flags(editable(services, article_id), editor, keys)


def rewrite(services: Services, article_id: int, key: str, typed: str, editor: str) -> EditResult:
    """Replace a flagged sentence with the editor's text, saving a new revision."""
    if not 0 < len(text := one_line(typed)) <= MAX_SENTENCE_LENGTH:
        raise UsageError(f"A sentence takes 1 to {MAX_SENTENCE_LENGTH:,} characters.")
    return _replace_sentence(services, article_id, key, text, editor)


def drop(services: Services, article_id: int, key: str, editor: str) -> EditResult:
    """Delete a flagged sentence from the article, saving a new revision."""
    return _replace_sentence(services, article_id, key, "", editor)


def _replace_sentence(
    services: Services, article_id: int, key: str, text: str, editor: str
) -> EditResult:
    """Replace the sentence whose flag has this key with `text`, and save the edit."""
    article = editable(services, article_id)
    latest = services.store.articles.revision(article.id, article.revision)
    sentence = next((flag.sentence for flag in latest.report.flags if flag.key == key), None)
    if not sentence:
        raise Refused("Someone has changed that sentence in the meantime.", kind="changed")
    content = with_sentences(latest.content, {sentence: text})
    if content == latest.content and text != one_line(sentence):
        raise Refused("That cannot be changed from here. Edit the article instead.")
    if not content.markdown.strip():
        raise Refused("That would leave the article empty. Reject it instead.")
    return edit(services, article, content, editor)
