"""What the demo adds to its run: an article with planted errors, and a readership."""

from datetime import timedelta

from publisher.actions import drafts
from publisher.actions.article_files import parse_article_file
from publisher.actions.memory import remember
from publisher.actions.read_counts import import_table
from publisher.app import Services
from publisher.articles.reports import report_builder_for
from publisher.cli.scaffold import render_scaffold, write_new
from publisher.domain.flags import Report
from publisher.domain.posts import Content
from publisher.domain.stories import Document
from publisher.domain.text import Language
from publisher.readership.tables.table import read_table
from publisher.sources.passages import passages_of

EDITOR = "demo"
_SOURCE_URL_SUFFIX = {"en": "/port-merrow", "zh": "/yuanting-funding"}
_NOTE = {"en": ("tone", "Plain words, no exclamation marks"), "zh": ("语气", "平实，不用感叹号")}


def add_planted_article(services: Services, language: Language) -> int:
    """Add and check the demo's sample article, which has deliberate errors. Return its id.

    Only the text is a sample: its flags are whatever the checks find in it.
    """
    store, workflow = services.store, services.home.workflow()
    content = parse_article_file(
        render_scaffold(f"demo-planted-{language}.md"), "The sample", Content("", "")
    )
    digest = {"en": "Three things in it are wrong.", "zh": "文中有三处是错的。"}[language]
    content = Content(content.title, content.markdown, digest)
    article = store.articles.get(drafts.add(services, None, content, EDITOR).article_id)
    items = store.items.of_sources(workflow.name, [each.key for each in workflow.settings.sources])
    item = next(each for each in items if (each.url or "").endswith(_SOURCE_URL_SUFFIX[language]))
    passages = passages_of(store.items.text_of(item.id))
    source = Document(
        item.title, item.url, item.source_name, item.published, services.clock(), passages
    )
    store.articles.add_source(
        article.id, store.items.save_document(workflow.name, item.identity, source)
    )
    report_builder = report_builder_for(
        services, article, workflow.settings, services.home.model is not None
    )
    store.review.save_report(article.id, article.revision, report_builder.report(content, Report()))
    if services.home.model:
        drafts.check_again(services, article.id, EDITOR)
    return article.id


def add_readership(services: Services, language: Language) -> int:
    """Import the demo's sample read counts, add a sample note, and return the number of rows."""

    def days_ago(days: int) -> str:
        return (services.today - timedelta(days=days)).isoformat()

    path = services.home.path / "sample-reads.csv"
    write_new(path, render_scaffold("demo-reads.csv", language=language, days_ago=days_ago))
    table = read_table(path)
    import_table(services, None, table)
    remember(services, services.home.workflow_name(None), *_NOTE[language])
    return len(table.rows)
