"""Properties of readership, on seeded histories of syncs, files, typed figures and answers.

READS_SEEDS=100 plays that many histories for each property on each database, rather than one.
"""

import os
from dataclasses import replace
from datetime import timedelta
from random import Random

import pytest

from publisher.actions.derived_readings import refresh_readings
from publisher.actions.read_log import restore_entry, undo_entry
from publisher.actions.read_questions import list_questions
from tests.support.audience import (
    COLUMN,
    SITES,
    Answer,
    Audience,
    File,
    Sync,
    Typed,
    Wait,
    count_true_reads,
)
from tests.support.readership import ReadershipActions


def make_event(audience, chance, *, tidy=False):
    """Return a sync, a file or a typed figure. A `tidy` file leaves nothing in doubt."""
    workflow = chance.choice(["daily", "daily", "weekly"])
    destination = chance.choice(SITES[workflow])
    there = [post for post in audience.posts if post.destination == destination]
    if tidy:
        there = [post for post in there if not post.in_doubt]
    posts = tuple(chance.sample(there, chance.randint(len(there) // 2, len(there))))
    day = audience.today - timedelta(chance.randrange(5))
    kind = chance.choice([Sync, File, File, File, Typed])
    if kind is Typed:
        # Today's figure: a lower one is a correction, and when that is made does matter.
        post = chance.choice([each for each in there if each.workflow == workflow])
        return Typed(workflow, destination, (post,), audience.today)
    if kind is Sync:
        return Sync(workflow, destination, posts, day)
    has_links = chance.random() < 0.4
    names_destination = chance.random() < 0.5 or (tidy and not has_links)
    faults = {"days_off": chance.choice([0, 0, 0, 1, None]), "first_titles": chance.random() < 0.3}
    if faults["days_off"] is None and not (has_links or tidy):
        # With neither date nor link, not even an editor can tell a column's issues apart.
        posts = tuple(post for post in posts if post.titles != (COLUMN,))
    return File(
        workflow,
        destination,
        posts,
        day,
        names_destination,
        has_links,
        has_day_counted=chance.random() < 0.3,
        **({} if tidy else faults),
    )


def make_events(audience, chance, count, **options):
    return [make_event(audience, chance, **options) for _ in range(count)]


def shuffle_and_repeat(events, chance):
    repeated = events + chance.sample(events, 2)
    return chance.sample(repeated, len(repeated))


def assert_same_from_nothing(audience):
    """Assert that deriving everything again changes nothing, not even an id."""
    readers = ReadershipActions(audience.harness)
    before = readers.stored()
    refresh_readings(audience.services, everything=True)
    assert readers.stored() == before


def assert_only_corrections_are_offered(audience):
    """Assert that nothing is asked, but whether an older file's lower figures are corrections."""
    assert {each.kind for each in list_questions(audience.services)} <= {"lower"}


def check_that_order_and_repetition_change_nothing_and_answers_give_the_truth(audience, chance):
    events, seen = make_events(audience, chance, 6), []
    for order in (events, shuffle_and_repeat(events, chance)):
        audience.start_again()
        audience.play(*order)
        assert_same_from_nothing(audience)
        seen.append(audience.describe(any_order=True))
    assert seen[0] == seen[1]

    audience.answer_all()
    assert audience.totals() == count_true_reads(events)
    audience.play(*chance.sample(events, 2))  # An answer outlives a repeated import.
    assert audience.totals() == count_true_reads(events)
    assert_only_corrections_are_offered(audience)
    assert_same_from_nothing(audience)


def check_that_tidy_figures_give_the_truth_over_weeks_with_no_question(audience, chance):
    events = make_events(audience, chance, 5, tidy=True)
    audience.start_again()
    for event in shuffle_and_repeat(events, chance):
        audience.play(event, Wait(chance.choice([0, 1, 16])))

    assert audience.totals() == count_true_reads(events)
    assert_only_corrections_are_offered(audience)
    assert_same_from_nothing(audience)


def check_that_undoing_equals_never_having_made_it(audience, chance):
    *before, undone = make_events(audience, chance, 4)
    before.append(Answer(chance.randrange(9)))
    after = make_events(audience, chance, chance.randrange(3))
    if isinstance(undone, Typed):  # A lower figure overrules others, which must come back.
        undone = replace(undone, day=audience.today - timedelta(chance.randrange(6)))
    elif chance.random() < 0.2:
        undone = Answer(chance.randrange(9))
    audience.start_again()
    audience.play(*before, *after)
    never_made = audience.describe()

    audience.start_again()
    audience.play(*before)
    earlier = audience.list_entries()
    audience.play(undone)
    entries = audience.list_entries() - earlier
    audience.play(*after)
    made = audience.describe()
    for action, expected in ((undo_entry, never_made), (restore_entry, made)):
        for entry_id in entries:
            action(audience.services, entry_id)
        audience.harness.work()
        assert audience.describe() == expected, action.__name__
        assert_same_from_nothing(audience)


def check_that_a_typed_correction_stays_whatever_is_imported_again(audience, chance):
    events = make_events(audience, chance, 3, tidy=True)
    post = chance.choice([p for p in audience.posts if p.workflow and not p.in_doubt])
    place = post.workflow, post.destination, (post,)
    slip = File(*place, audience.today + timedelta(900), has_links=chance.random() < 0.5)
    correction = Typed(*place, audience.today)
    audience.start_again()

    audience.play(*shuffle_and_repeat([*events, slip], chance), correction)
    audience.play(Wait(chance.choice([0, 16])), replace(slip, has_links=False), *events[:2])

    assert audience.totals() == count_true_reads([*events, correction])
    assert_same_from_nothing(audience)


PROPERTIES = (
    check_that_order_and_repetition_change_nothing_and_answers_give_the_truth,
    check_that_tidy_figures_give_the_truth_over_weeks_with_no_question,
    check_that_undoing_equals_never_having_made_it,
    check_that_a_typed_correction_stays_whatever_is_imported_again,
)


@pytest.mark.both_databases
def test_reads_add_up_to_the_truth_in_any_order_and_can_be_undone(harness, wechat, database_url):
    audience = Audience(harness, wechat)
    first = 1000 if database_url else 0
    for seed in range(first, first + int(os.environ.get("READS_SEEDS", 1))):
        for check in PROPERTIES:
            print(f"Seed {seed}: {check.__name__}")
            check(audience, Random(seed))
