"""A restored database has forgotten what was written after its backup, so a person must look."""

from dataclasses import replace
from datetime import timedelta

from publisher.domain.articles import Article
from publisher.domain.flags import Flag, Report
from publisher.domain.runs import RESTORED
from publisher.steps.services import Services
from publisher.storage.catching_up import restored_at

_UNDATED_FOR = timedelta(days=7)  # so long, an item with no date may be from before the restore


def with_doubt_of_a_repeat(services: Services, article: Article, report: Report) -> Report:
    """Flags an article whose story was already news when the database was restored."""
    restored, topic = restored_at(services.store.database), article.topic
    if restored is None or topic is None or topic.ordered:
        return report
    dates = (services.store.items.document(each).published for each in topic.documents)
    if all((dated or article.created_at - _UNDATED_FOR) > restored for dated in dates):
        return report
    reason = (
        "The database was restored from a backup, and may have forgotten an article on this "
        "story. Make sure that it has not been posted already."
    )
    return replace(report, flags=(Flag(RESTORED, "", reason, sticky=True), *report.flags))
