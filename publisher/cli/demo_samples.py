"""Adds the demo's model-written samples: a finished article, a flawed one, and read counts.

Only their texts are samples. Flags, charts and layout are whatever the product makes of them.
"""

import shutil
from dataclasses import replace
from datetime import timedelta
from importlib.resources import as_file, files
from pathlib import Path

from publisher.actions import drafts, pictures
from publisher.actions.article_files import parse_article_file
from publisher.actions.memory import remember
from publisher.actions.read_counts import import_table
from publisher.app import Services
from publisher.articles.headlines import screen_headlines
from publisher.articles.house_style import build_styled_post
from publisher.articles.notices import AUTHORS
from publisher.articles.posts import build_route
from publisher.articles.reports import load_report_builder
from publisher.destinations import load_previews
from publisher.domain.articles import Origin
from publisher.domain.flags import Headline, Report
from publisher.domain.posts import Content
from publisher.domain.stories import Document
from publisher.domain.text import Language
from publisher.i18n import msg, translate
from publisher.readership.tables.table import read_table
from publisher.render.images import embed_images
from publisher.scaffold.files import render_scaffold, write_new
from publisher.sources.passages import split_passages
from publisher.storage.review import NewRevision

EDITOR = "demo"
DESTINATION = "files"
# How the addresses of the fictional items end: a report, and the original that it rests on.
_REPORTS = {"en": "/port-merrow", "zh": "/yuanting-funding"}
_ORIGINALS = {"en": "/harbour-trial", "zh": "/orchard-trial"}
_OTHER_HEADLINES = {
    "en": (
        "Port Merrow's electric ferries beat the car, until the waves get up",
        "What $12.5 million bought Port Merrow: four small, fast boats",
    ),
    "zh": (
        "远汀的采摘机比熟练工快，但手还是重了点",
        "每季 4.8 万元租一台摘苹果机，多大的果园才划算",
    ),
}


def add_finished_article(services: Services, language: Language) -> int:
    """Add the finished sample, fill each place with its best candidate, and return its id."""
    with as_file(files("publisher.cli") / "templates/demo-pictures" / language) as folder:
        shutil.copytree(folder, services.home.path / "pictures", copy_function=shutil.copyfile)
    content = _load_sample(f"demo-finished-{language}.md")
    offers = tuple(map(Headline, (content.title, *_OTHER_HEADLINES[language])))
    links = (_ORIGINALS[language], _REPORTS[language])
    number = _add_sample(services, language, content, links, offers)
    pictures.find_pictures(services, number)
    article = services.store.articles.get(number)
    board = pictures.load_board(services, article, services.store.articles.revision(number, 1))
    for place in board.places:
        pictures.place_candidate(services, number, place.slot.name, place.candidates[0].key, EDITOR)
    return number


def add_planted_article(services: Services, language: Language) -> int:
    """Add the sample that has deliberate errors, and return its id."""
    digest = translate(msg("Three things in it are wrong."), language)
    content = replace(_load_sample(f"demo-planted-{language}.md"), digest=digest, slug="planted")
    number = _add_sample(services, language, content, (_REPORTS[language],))
    if services.home.model:
        drafts.check_again(services, number, EDITOR)
    return number


def _load_sample(template: str) -> Content:
    """Read a sample article from its template."""
    return parse_article_file(render_scaffold(template), "The sample", Content("", ""))


def _add_sample(
    services: Services,
    language: Language,
    content: Content,
    links: tuple[str, ...],
    offers: tuple[Headline, ...] = (),
) -> int:
    """Put a sample in review, checked by code against the collected items with these links."""
    store, workflow = services.store, services.home.workflow()
    notice = translate(msg("This article was written by AI."), language)
    draft = NewRevision(content, AUTHORS[Origin.MODEL], Origin.MODEL, Report(), notice)
    number = store.review.add(workflow.name, language, draft, build_route(services, [DESTINATION]))
    items = store.items.of_sources(workflow.name, [each.key for each in workflow.settings.sources])
    for link in links:
        item = next(each for each in items if (each.url or "").endswith(link))
        passages = split_passages(store.items.get_body(item.id).text)
        source = Document(
            item.title, item.url, item.source_name, item.published, services.clock(), passages
        )
        store.articles.add_source(
            number, store.items.save_document(workflow.name, item.identity, source)
        )
    builder = load_report_builder(services, store.articles.get(number), workflow.settings, False)
    report = builder.build_report(content, Report(headlines=offers))
    store.review.save_report(number, 1, screen_headlines(builder, content, report, ()))
    return number


def write_phone_page(services: Services, number: int) -> Path:
    """Save an article as a page in the layout for phones, with its pictures inside it."""
    article = services.store.articles.get(number)
    post = build_styled_post(services, article, article.revision, DESTINATION)
    preview = next(each for each in load_previews().values() if each.on_phone)
    body = preview.render(post, embed_images(post))
    path = services.home.path / "finished.html"
    write_new(path, render_scaffold("demo-page.html", post=post, body=body))
    return path


def add_sample_readership(services: Services, language: Language) -> int:
    """Import the demo's sample read counts, add a sample note, and return the number of rows."""

    def days_ago(days: int) -> str:
        return (services.today - timedelta(days=days)).isoformat()

    path = services.home.path / "sample-reads.csv"
    write_new(path, render_scaffold("demo-reads.csv", language=language, days_ago=days_ago))
    table = read_table(path, services.today)
    import_table(services, None, table)
    note = [
        translate(each, language)
        for each in (msg("tone"), msg("Plain words, no exclamation marks"))
    ]
    remember(services, services.home.resolve_workflow_name(None), *note)
    return len(table.rows)
