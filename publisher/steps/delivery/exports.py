"""Files to paste from, for a destination that stays down."""

from html import escape
from mimetypes import guess_extension
from pathlib import Path

from slugify import slugify

from publisher.render.markdown import escape_text, published_markdown
from publisher.steps.delivery.case import Case

_PAGE = """<!doctype html>
<html lang="{language}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<body style="max-width: 677px; margin: 2em auto; padding: 0 1em">
{body}
</body>
</html>
"""


def _stem(case: Case) -> Path:
    name = slugify(case.delivery.destination, allow_unicode=True)
    return case.services.home.path / "exports" / f"{case.article.id}-{name}"


def write_export(case: Case) -> Path:
    """The latest revision as a page, as Markdown, and its cover. Returns the page."""
    from publisher.render.cover import cover_of  # Pillow is slow to import.
    from publisher.render.images import embedded

    post, stem = case.post(case.article.revision), _stem(case)
    title, cover = post.content.title, cover_of(post)
    body = case.destination.html_to_paste(post)
    files = {
        ".html": _PAGE.format(language=post.language, title=escape(title), body=body).encode(),
        ".md": f"# {escape_text(title)}\n\n{published_markdown(post, embedded(post))}".encode(),
        f".cover{guess_extension(cover.media_type)}": cover.data,
    }
    stem.parent.mkdir(exist_ok=True)
    for ending, data in files.items():
        Path(f"{stem}{ending}").write_bytes(data)
    return Path(f"{stem}.html")


def remove_export(case: Case) -> None:
    for path in _stem(case).parent.glob(f"{_stem(case).name}.*"):
        path.unlink(missing_ok=True)
