"""The runs that need a person: those that ask, wait for the cap, back off or have failed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from publisher.actions.attention.entries import RECENT, Action, Kind, TodayEntry
from publisher.actions.run_control import can_retry, explain_superseded
from publisher.app import Services
from publisher.domain.articles import Article
from publisher.domain.cards import CARD_RUNS, CHECK_CARDS, MAKE_CARDS, SEND_CARDS
from publisher.domain.editions import CARRY_OVER, TRANSLATE
from publisher.domain.runs import Run, describe_interruption
from publisher.domain.states import OPEN, ArticleStatus, RunStatus
from publisher.i18n import join, msg, plural
from publisher.pipeline.learn import LEARN
from publisher.runs.daily_cap import reached_daily_cap, waits_for_cap

_FAILED_FOLLOW_UPS = {
    "revise": msg("The writer could not make the changes"),
    "check": msg("An edit could not be checked"),
    LEARN: msg("No lessons could be drawn"),
    TRANSLATE: msg("The translation failed"),
    CARRY_OVER: msg("The change could not be brought over"),
    MAKE_CARDS: msg("The cards could not be made"),
    CHECK_CARDS: msg("The cards could not be checked"),
    SEND_CARDS: msg("The cards could not be sent"),
}


def list_run_entries(services: Services) -> Iterator[TodayEntry]:
    """Yield the entries for runs that wait and for runs that have failed."""
    yield from _list_waiting(services)
    alike: dict[object, list[Run]] = defaultdict(list)
    failed = services.store.attention.list_failed_runs(services.clock() - RECENT)
    dismissed = services.store.attention.filter_dismissed(list(map(_make_key, failed)))
    for run in (each for each in failed if _make_key(each) not in dismissed):
        cause = run.fault and run.fault.kind
        alike[run.workflow, run.follow_up, run.article_id, run.status, cause].append(run)
    for runs in alike.values():
        if entry := _describe_failure(services, runs):
            yield entry


def _list_waiting(services: Services) -> Iterator[TodayEntry]:
    """Yield an entry for each open question and each back-off, and one for the daily cap."""
    store, capped = services.store, []
    questions = {each.run_id: each for each in store.confirmations.open()}
    for run in store.runs.unfinished():
        if asked := questions.get(run.id):
            entry = TodayEntry(Kind.QUESTION, msg("A run waits for your choice"), Action.ANSWER)
            yield _add_run(services, replace(entry, open_until=asked.expires_at), run)
        elif store.runs.is_interrupted(run):
            heading, why = msg("A run was interrupted"), describe_interruption(run.id)
            yield _add_run(
                services, TodayEntry(Kind.RUN_RETRYING, heading, Action.TRY_AGAIN, why), run
            )
        elif waits_for_cap(services, run):
            capped.append(run)
        elif run.fault and can_retry(run):
            heading = msg("A run is held up")
            entry = TodayEntry(Kind.RUN_RETRYING, heading, Action.RETRY_RUN, run.fault.message)
            yield _add_run(services, replace(entry, next_try=run.wake_at), run)
    if capped:
        yield _describe_cap(services, capped[0])


def _describe_cap(services: Services, run: Run) -> TodayEntry:
    """Return the entry for work that waits until midnight."""
    if cap := reached_daily_cap(services):
        heading = msg("The daily cap is reached")
        why = msg("Work waits until midnight, unless the cap of {cap} is raised.", cap=cap)
        return TodayEntry(Kind.CAP_REACHED, heading, Action.RAISE_CAP, why, run_id=run.id)
    why = msg("The daily cap has been raised, so it can go on.")
    return TodayEntry(
        Kind.CAP_REACHED, msg("A run is held up"), Action.TRY_AGAIN, why, run_id=run.id
    )


def _describe_failure(services: Services, runs: Sequence[Run]) -> TodayEntry | None:
    """Return one entry for runs that failed alike, newest first. None if nothing is lost by it."""
    run, earlier = runs[0], len(runs) - 1
    heading = msg("A run failed") if run.status is RunStatus.FAILED else msg("A run is partly done")
    repeats = plural("So did {count} earlier run.", "So did {count} earlier runs.", earlier)
    entry = TodayEntry(
        Kind.RUN_FAILED,
        _FAILED_FOLLOW_UPS.get(run.follow_up or "", heading),
        Action.RETRY_RUN if can_retry(run) else Action.DISMISS,
        join(" ", [run.fault.message if run.fault else "", repeats if earlier else ""]),
        since=run.finished_at,
        keys=tuple(map(_make_key, runs)),
    )
    entry = _add_run(services, entry, run)
    if not run.follow_up:
        return entry
    if not _is_still_wanted(services, run, entry.article):
        return None
    if run.follow_up in CARD_RUNS:
        return replace(entry, action=Action.OPEN_CARDS)
    if run.pruned or explain_superseded(services, run):
        # The article's page has the request, ready to be sent again.
        return replace(entry, action=Action.REVIEW) if run.follow_up == "revise" else None
    return entry


def _is_still_wanted(services: Services, run: Run, article: Article | None) -> bool:
    """Tell whether a follow-up run is the last of its kind, and is still of any use."""
    store = services.store
    if article is None:
        last = store.runs.last(run.workflow, follow_up=run.follow_up)
        return last is not None and last.id == run.id
    later = (each for each in store.runs.list_follow_ups(article.id) if each.id > run.id)
    if any(each.follow_up == run.follow_up for each in later):
        return False
    if run.follow_up in ("revise", "check"):
        return article.status is ArticleStatus.REVIEW
    if not article.revision:  # An edition that was never written.
        article = store.editions.find_other(article) or article
    return article.status in OPEN or run.follow_up == SEND_CARDS  # Those may have arrived.


def _add_run(services: Services, entry: TodayEntry, run: Run) -> TodayEntry:
    """Return the entry with the run's id, workflow and article."""
    article = services.store.articles.get(run.article_id) if run.article_id else None
    return replace(entry, run_id=run.id, workflow=run.workflow, article=article)


def _make_key(run: Run) -> str:
    """Return the key of one failure of a run. A retry raises its epoch."""
    return f"run/{run.id}/{run.epoch}"
