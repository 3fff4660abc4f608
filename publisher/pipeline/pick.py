"""The pick step: the topic agent chooses among the shortlisted stories."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from publisher.domain.articles import Format, Origin, Sequel, Topic
from publisher.domain.errors import PermanentError
from publisher.domain.memories import Coverage
from publisher.domain.parallel import map_in_threads
from publisher.domain.stories import Story
from publisher.domain.text import one_line
from publisher.engine.graph import Task
from publisher.i18n import advice, join, msg
from publisher.pipeline.collect import Shortlist, parse_shortlist
from publisher.pipeline.confirmations import confirm_topics
from publisher.pipeline.context import StepContext
from publisher.pipeline.evidence import (
    MAX_DOCUMENTS,
    MAX_LINKS,
    Evidence,
    build_lead,
    gather_evidence,
    load_pasted_links,
    read_leads,
    search_for_evidence,
)
from publisher.pipeline.news_digest import build_digest_topic
from publisher.pipeline.our_week import build_week_topic
from publisher.pipeline.own_material import build_own_topic
from publisher.pipeline.reporting import MAX_DOCUMENTS_IN_ALL, follow_links, report_further
from publisher.pipeline.topic_agent import Pick, TopicChooser

MAX_ROUNDS = 3


def pick(context: StepContext, task: Task) -> list[Topic]:
    """Run the pick step: choose the topics, and have the editor confirm them if required."""
    if not context.step.confirm:
        return _choose_topics(context, task)
    topics = task.journal.once(
        "offered", "topics", list[Topic], partial(_choose_topics, context, task)
    )
    # The editor's own topic or link needs no confirming, and a digest takes no view.
    if (
        not topics
        or context.snapshot.topic
        or load_pasted_links(context)
        or not context.snapshot.uses_model
    ):
        return topics
    return confirm_topics(context, task, topics)


def _choose_topics(context: StepContext, task: Task) -> list[Topic]:
    """Return the editor's own topic, a digest if there is no model, or the topic agent's picks."""
    if context.snapshot.material:
        return [build_own_topic(context, task, context.snapshot.material)]
    shortlist = parse_shortlist(task)
    links = load_pasted_links(context)
    if context.snapshot.topic or (links and shortlist.candidates and context.snapshot.uses_model):
        return [_build_requested_topic(context, task, shortlist, links)]
    if shortlist.ours:
        return [_build_our_week(context, task, shortlist)]
    if not shortlist.candidates:
        why = msg("No topics today: the sources have no story left to cover.")
        if links:
            why = msg(
                "Nothing was written: that link's story already has an article. To write on it "
                "again, give a topic with it."
            )
        task.journal.note("nothing", why)
        return []
    if not context.snapshot.uses_model:
        return [build_digest_topic(context, shortlist)]
    topics, unreadable = _pick_readable_topics(context, task, shortlist)
    if unreadable and not topics:
        raise PermanentError(
            msg(
                "No article was written: no chosen story has a readable source. {problem}",
                problem=unreadable[0],
            ),
            kind="no_evidence",
        )
    if not topics:
        task.journal.note(
            "nothing", msg("No topics today: the topic agent found none worth writing.")
        )
    return topics


def _build_our_week(context: StepContext, task: Task, shortlist: Shortlist) -> Topic:
    """Build the roundup of our own articles, with any stories that they missed."""
    if not context.snapshot.uses_model:
        return build_digest_topic(context, shortlist)
    missed = _pick_readable_topics(context, task, shortlist)[0] if shortlist.candidates else []
    return build_week_topic(shortlist.ours, next(iter(missed), None), shortlist.language)


def _pick_readable_topics(
    context: StepContext, task: Task, shortlist: Shortlist
) -> tuple[list[Topic], list[str]]:
    """Have the agent pick topics and read their sources, picking again for any with none.

    Returns the topics, and a message for each pick that had nothing readable.
    """
    offered = {candidate.story.id: candidate for candidate in shortlist.candidates}
    earlier = {story_id: candidate.earlier for story_id, candidate in offered.items()}
    chooser = TopicChooser(
        context, task, shortlist.language, offered, shortlist.forecast, shortlist.ours
    )
    topics: list[Topic] = []
    unreadable: list[str] = []
    for attempt in range(1, MAX_ROUNDS + 1):
        chosen = [
            (each, [offered.pop(n).story for n in each.story_ids()])
            for each in chooser.choose(attempt, topics)
        ]
        found = map_in_threads(lambda pair: _read_sources(context, task, *pair), chosen)
        for (each, stories), evidence in zip(chosen, found, strict=True):
            taken = {identity for topic in topics for identity in topic.covers}
            if evidence.documents and taken.issuperset(evidence.identities):
                same = msg(
                    "“{title}” has the same sources as another topic.", title=stories[0].title
                )
                task.journal.note(f"same {each.story_id}", same)
            elif evidence.documents:
                topic = _build_topic(context, each, stories, evidence, shortlist)
                topics.append(replace(topic, follows=_earlier_article(each, topic.format, earlier)))
            else:
                problems = join(" ", evidence.problems)
                unreadable.append(join(": ", [f"“{stories[0].title}”", problems]))
                task.journal.note(
                    f"unreadable {each.story_id}", msg("Passed over {story}", story=unreadable[-1])
                )
        if not offered or all(evidence.documents for evidence in found):
            break
    return topics, unreadable


def _earlier_article(
    picked: Pick, form: Format, coverage: Mapping[int, Coverage | None]
) -> Sequel | None:
    """Return the earlier article that this pick follows up, with what is new, or None.

    By saying what is new, the agent confirms that a mere resemblance is the same story.
    """
    judged = one_line(picked.new or "")
    reports = [picked.story_id] if form is Format.ROUNDUP else picked.story_ids()
    found = filter(None, map(coverage.get, reports))
    earlier = max(found, key=lambda each: each.certain, default=None)
    if earlier is None or earlier.unpublished or not (earlier.certain or judged):
        return None
    new = (judged,) if judged else earlier.new
    return Sequel(
        earlier.article_id, earlier.title, earlier.day, earlier.said, new, earlier.post_id
    )


def _read_sources(context: StepContext, task: Task, picked: Pick, stories: list[Story]) -> Evidence:
    """Read and store the sources of one pick, or replay them from the journal."""

    def read_for_roundup(story: Story) -> Evidence:
        share = MAX_DOCUMENTS_IN_ALL // len(stories)
        return follow_links(context, gather_evidence(context, story, limit=1), share)

    def work() -> Evidence:
        if len(stories) > 1 and picked.choose_format(context.settings.formats) is Format.ROUNDUP:
            return sum(map_in_threads(read_for_roundup, stories), Evidence())
        story = _merge_stories(stories)
        evidence = gather_evidence(context, story, picked.search)
        return report_further(context, evidence, picked.search or story.title)

    return task.journal.once(f"evidence {picked.story_id}", "evidence", Evidence, work)


def _merge_stories(stories: Sequence[Story]) -> Story:
    """Merge several stories about one event into one story.

    The items are ordered so that each story has a place among the few that are read.
    """
    first, *others = stories
    ahead = first.items[: max(1, MAX_DOCUMENTS - len(others))]
    every = (item for story in stories for item in story.items)
    return Story(tuple(dict.fromkeys([*ahead, *(each.items[0] for each in others), *every])))


def _build_topic(
    context: StepContext,
    picked: Pick,
    stories: Sequence[Story],
    evidence: Evidence,
    shortlist: Shortlist,
) -> Topic:
    """Build a `Topic` from the agent's pick, its stories and their evidence."""
    identities = [item.identity for story in stories for item in story.items]
    form = picked.choose_format(context.settings.formats)
    return Topic(
        str(picked.story_id),
        " / ".join(each.title for each in stories) if form is Format.ROUNDUP else stories[0].title,
        one_line(picked.angle),
        one_line(picked.reason),
        shortlist.language,
        tuple(dict.fromkeys([*identities, *evidence.identities])),
        tuple(dict.fromkeys(evidence.documents)),
        format=form,
        sources=tuple(dict.fromkeys(name for story in stories for name in story.source_names)),
        forecast=shortlist.forecast.explain(picked.story_id, form),
        predicted=shortlist.forecast.get_prediction(picked.story_id, form),
        originals=evidence.originals,
        unread_links=evidence.unread,
    )


def _build_requested_topic(
    context: StepContext, task: Task, shortlist: Shortlist, links: Story | None
) -> Topic:
    """Build the editor's own topic, reading its sources from their links or from a search."""
    subject = context.snapshot.topic
    title = subject or (links.title if links else "")

    def work() -> Evidence:
        if links:
            found = read_leads(context, [build_lead(context, i) for i in links.items], MAX_LINKS)
        else:
            found = search_for_evidence(context, title)
        return report_further(context, found, title) if context.snapshot.uses_model else found

    evidence = task.journal.once("evidence", "evidence", Evidence, work)
    if not evidence.documents:
        raise _no_evidence_error(title, evidence)
    topic = Topic(
        "ordered",
        title,
        subject or "",
        msg("The editor asked for it."),
        shortlist.language,
        evidence.identities,
        evidence.documents,
        ordered=subject is not None,
        format=_choose_format(context, evidence),
        sources=tuple(links.source_names) if links else (),
        originals=evidence.originals,
        unread_links=evidence.unread,
    )
    return topic if context.snapshot.uses_model else replace(topic, origin=Origin.DIGEST)


def _choose_format(context: StepContext, evidence: Evidence) -> Format:
    """Choose a retelling for a pasted link that stayed alone, if allowed, else the first format."""
    allowed = context.settings.formats
    one_link = len(evidence.documents) == 1 and not context.snapshot.topic
    return Format.RETELLING if one_link and Format.RETELLING in allowed else allowed[0]


def _no_evidence_error(title: str, evidence: Evidence) -> PermanentError:
    """Build the error that says nothing readable was found, and asks the editor for a link."""
    problem = msg("Nothing readable was found on “{title}”.", title=title)
    remedy = advice(
        msg("Give a link to write from: add --source URL."), msg("Give a link to write from.")
    )
    return PermanentError(join(" ", [problem, *evidence.problems, remedy]), kind="no_evidence")
