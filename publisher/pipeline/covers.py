"""Generates an article's cover with an image model. Without one, it has the title card."""

from dataclasses import replace
from functools import partial

from publisher.config.models import CoverSettings
from publisher.domain.articles import Article, Origin
from publisher.domain.errors import PublisherError, Refused
from publisher.domain.journal import Journal
from publisher.domain.posts import Content
from publisher.domain.secrets import redact
from publisher.domain.text import one_line
from publisher.engine.graph import Task
from publisher.i18n import msg
from publisher.llm.images import generate_image
from publisher.pipeline.context import StepContext
from publisher.render.images import load_image
from publisher.runs.daily_cap import reached_daily_cap
from publisher.storage.spending import LedgerEntry

_PROMPT = """A wide cover picture for an article. Style: {style}.
Show one simple subject in the very middle: the edges will be cut off, at times to a square.
Show no letters, numbers or logos and no real person, and do not imitate a news photograph.
The article's title: {title}
Its summary: {digest}"""


def add_generated_cover(
    context: StepContext, task: Task, article: Article, content: Content
) -> Content:
    """Add a generated cover to a model's article that has none, if covers are set up.

    If that fails, the content is left with no cover, and the journal says why.
    """
    settings = context.services.home.settings.covers
    if settings is None or article.origin is not Origin.MODEL or content.cover:
        return content
    journal = task.journal.within(f"cover {article.id}")

    def try_generate() -> str:
        """Return the id of a newly generated cover, or "" after noting why there is none."""
        try:
            _check_budget(context, settings)
            return _generate_cover(context, journal, settings, article, content)
        except PublisherError as error:
            journal.note(
                "title card",
                msg(
                    "“{title}” has a title card as its cover. {error}",
                    title=content.title,
                    error=error,
                ),
            )
            return ""

    return replace(content, cover=journal.once("picture", "cover", str, try_generate) or None)


def _check_budget(context: StepContext, settings: CoverSettings) -> None:
    """Raise `Refused` if the daily cap is reached, or cannot count a picture's price."""
    if reached := reached_daily_cap(context.services):
        raise Refused(msg("The daily cap of {cap} is reached.", cap=reached))
    if context.services.home.settings.daily_cap.usd is not None and settings.price is None:
        raise Refused(
            msg("daily_cap.usd cannot count pictures. Set covers.price in publisher.yaml.")
        )


def _generate_cover(
    context: StepContext,
    journal: Journal,
    settings: CoverSettings,
    article: Article,
    content: Content,
) -> str:
    """Order a cover from the image model, record its cost, store it, and return its id.

    An order that was interrupted is not repeated, since it may have been billed.
    """
    if journal.read("asked"):
        raise Refused(
            msg("The run stopped while a picture was on order, and it may have been billed.")
        )
    title, digest = one_line(content.title), one_line(content.digest or content.title)
    prompt = _PROMPT.format(style=settings.style, title=title, digest=digest)
    journal.write("asked", "cover", prompt)
    record = context.store.spending.record
    call = partial(
        LedgerEntry, context.run.id, journal.path, settings.model, redact(settings.base_url)
    )
    try:
        generated_image = generate_image(settings, prompt)
    except PublisherError as error:
        record(call(0, 0, None, article.id, error.kind, billed=False))
        raise
    record(
        call(
            generated_image.input_tokens, generated_image.output_tokens, settings.price, article.id
        )
    )
    image = load_image(
        generated_image.fetch_bytes(context.services.http.trusting([settings.base_url]))
    )
    context.store.articles.save_image(image)
    return image.id
