"""A step that changes each article: it adds a closing line."""

from dataclasses import replace

from publisher import Content, Options, step


class Closing(Options):
    line: str


@step
def sign_off(article: Content, options: Closing) -> Content:
    return replace(article, markdown=f"{article.markdown.rstrip()}\n\n{options.line}")
