"""`render`: a Markdown file as the HTML that a destination would get."""

from pathlib import Path
from typing import get_args

import click

from publisher.actions.article_files import parse_article_file
from publisher.cli.invocation import Invocation, pass_invocation
from publisher.config.destinations import Theme
from publisher.config.files import read_text
from publisher.domain.errors import UsageError
from publisher.domain.posts import Content, Post
from publisher.domain.text import detect_language
from publisher.domain.time import system_clock
from publisher.render.images import list_image_urls
from publisher.render.markdown import WEB_ADDRESS
from publisher.render.styles import read_stylesheet
from publisher.render.wechat import render_wechat_html
from publisher.render.wordpress import render_wordpress_html

_FILE = click.Path(path_type=Path)


@click.command()
@click.argument("file", type=_FILE)
@click.option(
    "--for",
    "destination",
    type=click.Choice(["wechat", "wordpress"], case_sensitive=False),
    required=True,
    help="Whose editor the HTML is for.",
)
@click.option(
    "--theme",
    type=click.Choice(get_args(Theme), case_sensitive=False),
    help="For WeChat. Default: plain.",
)
@click.option("--css", type=_FILE, metavar="FILE", help="For WeChat: laid over the theme.")
@pass_invocation
def render(
    invocation: Invocation, file: Path, destination: str, theme: str | None, css: Path | None
) -> None:
    """Print the HTML body of a Markdown file. Needs no home."""
    if destination == "wordpress" and (theme or css):
        raise UsageError("--theme and --css are for WeChat. A WordPress site has its own theme.")
    content = parse_article_file(read_text(file), str(file), Content("", ""))
    post = Post("", content, detect_language(content.markdown), system_clock())
    if destination == "wechat":
        html = render_wechat_html(post, theme=theme or "plain", css=read_stylesheet(css))
    else:
        html = render_wordpress_html(post)
    invocation.result = {"html": html}
    invocation.say(html)
    if not all(map(WEB_ADDRESS.match, list_image_urls(content.markdown))):
        invocation.tell("Its local images are not uploaded. `publisher drafts add` does that.")
