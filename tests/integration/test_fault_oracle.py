"""Each verdict of the fault run can fail: the servers are changed behind the product's back."""

import time
from dataclasses import replace

import pytest
import requests

from benchmarks.fault_run.article_log import (
    ArticleLog,
    CommandResult,
    GivenApproval,
    Instruction,
    make_content,
)
from benchmarks.fault_run.clock import ScaledClock
from benchmarks.fault_run.oracle import EvidenceCollector, find_violations
from benchmarks.fault_run.proxy import CACHED, FAULT_RATES, LATE, MAX_DELAY_SECONDS
from benchmarks.fault_run.report import describe_history
from benchmarks.fault_run.servers import (
    BY_API,
    BY_HAND,
    DESTINATIONS,
    REST,
    XMLRPC,
    AppliedWrite,
    Servers,
)
from publisher.delivery.advance import advance_delivery
from tests.support.home import wait_for
from tests.support.wechat_publishing import DELETED


class Scene:
    """Story 1 is at its second revision, which is approved and delivered everywhere."""

    def __init__(self, harness, editor, servers):
        self.servers, self.site = servers, servers.wordpress
        self.collector = EvidenceCollector(harness.services, servers)
        self.story = ArticleLog(1, editor.add(make_content(1, 1)), revision=2)
        second = make_content(1, 2)
        editor.edit(self.story.article_id, markdown=second.markdown, digest=second.digest)
        self.record("edit", "approve")
        self.story.approvals.append(GivenApproval(2, time.time()))
        editor.approve(self.story.article_id, accept_flags=True)

    def record(self, *steps):
        """In the editor's record alone."""
        self.story.instructions += [Instruction(step, 2, time.time()) for step in steps]

    def evidence(self):
        return {each.destination: each for each in self.collector.gather([self.story])}

    def broken(self, lifetimes=()):
        return {
            (name, v)
            for name, e in self.evidence().items()
            for v, _ in find_violations(e, lifetimes)
        }

    def post(self, destination):
        [found] = (each for each in self.servers.copies() if each.destination == destination)
        return f"posts/{found.id}"

    def relayed(self, method, **request):
        """A request about the REST destination's post, through its proxy."""
        site = self.servers.settings()[REST]
        url = f"{site['url']}/?rest_route=/wp/v2/{self.post(REST)}"
        return requests.request(method, url, auth=(site["user"], site["password"]), **request)


@pytest.fixture
def scene(harness, editor, wordpress, tmp_path):
    servers = Servers(wordpress, tmp_path, ScaledClock(speed=0))
    with servers.behind_proxies(0):
        harness.configure(servers.settings())
        made = Scene(harness, editor, servers)
        assert made.broken() == set()
        yield made


def everywhere(verdict, *but):
    return {(name, verdict) for name in DESTINATIONS if name not in but}


def test_a_second_copy_is_seen_even_once_it_is_deleted(scene):
    text = {"title": "Story 1", "content": "This is version 2"}
    second = scene.site.api("POST", "posts", **text, status="publish")
    scene.site.api("DELETE", f"posts/{second['id']}", force=True)
    drafts = scene.servers.accounts[BY_HAND].drafts
    drafts["another draft"] = next(iter(drafts.values()))
    publications = scene.servers.accounts[BY_API].publications.all
    publications.append(replace(publications[0], article_id="another"))
    seen = {(XMLRPC, "duplicate"), (BY_HAND, "spare")}
    assert scene.broken() == seen | {(BY_API, "duplicate")}

    publications[0] = replace(publications[0], status=DELETED)
    assert (BY_API, "duplicate") in scene.broken()
    scene.record("withdraw", "approve")  # which on WeChat does take a second post
    assert (BY_API, "duplicate") not in scene.broken()
    publications[0] = replace(publications[1], article_id=publications[0].article_id)
    assert (BY_API, "duplicate") in scene.broken()


def test_a_post_that_is_not_as_asked_is_seen_whatever_the_product_says(scene):
    scene.site.api("POST", scene.post(REST), excerpt=make_content(1, 1).digest)
    assert scene.broken() == {(REST, "stale")}

    scene.site.api("DELETE", scene.post(REST), force=True)
    scene.site.api("POST", scene.post(XMLRPC), status="draft")
    scene.servers.accounts[BY_HAND].edit(scene.post(BY_HAND)[6:], replace=("sion 2", "sion 1"))
    scene.servers.accounts[BY_API].publications.all.clear()

    wrong = {(REST, "lost"), (XMLRPC, "stale"), (BY_HAND, "stale"), (BY_API, "lost")}
    assert scene.broken() == wrong | everywhere("misreported", BY_HAND)


def test_an_unapproved_revision_is_seen_even_once_it_is_corrected(scene):
    for revision in (1, 2):
        scene.site.api("POST", scene.post(REST), content=f"This is version {revision}")

    assert scene.broken() == {(REST, "unapproved")}


def test_the_editors_record_decides_what_was_approved(scene):
    story, [approval] = scene.story, scene.story.approvals
    unapproved = everywhere("unapproved", BY_HAND)

    story.approvals = [replace(approval, given=time.time())]  # only afterwards
    assert scene.broken() == unapproved
    story.approvals = [replace(approval, timed=True)]
    assert scene.broken() == unapproved
    voided = approval.given - 60
    story.approvals = [replace(approval, given=voided - 1, voided=voided)]
    assert scene.broken(lifetimes=[(0, voided + 5)]) == unapproved
    assert scene.broken(lifetimes=[(0, time.time())]) == set()  # The release was under way.
    story.approvals = [replace(approval, voided=time.time())]
    scene.record("reject")
    assert scene.broken() == everywhere("left up", BY_HAND) | {(BY_HAND, "spare")}
    story.reports.append(CommandResult(time.time(), 0, frozenset([REST, BY_HAND])))
    assert scene.broken() & everywhere("premature") == {(REST, "premature")}


def test_what_the_product_credits_to_a_person_is_a_mistake(scene, harness):
    scene.site.api("POST", scene.post(REST), content="This is version 2, and more.")
    deliveries = harness.services.store.deliveries
    deliveries.queue_article_checks(scene.story.article_id)
    for each in deliveries.due():
        advance_delivery(harness.services, each.id)

    assert scene.broken() & everywhere("mistaken") == {(REST, "mistaken")}


@pytest.mark.parametrize("fault", LATE)
def test_a_late_release_makes_a_report_of_withdrawal_false(scene, fault, monkeypatch):
    monkeypatch.setitem(FAULT_RATES, "publish", 1)
    servers = scene.servers
    scene.site.api("POST", scene.post(REST), status="draft")
    servers.inject([fault])
    with pytest.raises(requests.RequestException):
        scene.relayed("POST", json={"status": "publish"}, timeout=0.5).raise_for_status()
    wait_for(servers.in_flight)
    scene.record("withdraw")
    scene.story.reports.append(CommandResult(time.time(), 0, frozenset([REST])))
    assert not scene.broken() & {(REST, "premature"), (REST, "left up")}

    servers.clock.skip(MAX_DELAY_SECONDS)
    servers.wait_for_writes()

    assert scene.broken() >= {(REST, "premature"), (REST, "left up")}
    *_, sent, withdrawn, said, landed, _ = describe_history(scene.evidence()[REST], servers.clock)
    assert sent.endswith(f"publish [{fault}]") and "EDITOR withdraw" in withdrawn
    assert "exits 0: down here" in said and landed.endswith("is live, revision 2")


def test_the_cache_ignores_no_cache(scene):
    scene.servers.inject([CACHED])
    scene.relayed("GET")
    scene.site.api("POST", scene.post(REST), status="draft")

    assert scene.relayed("GET", headers={"Cache-Control": "no-cache"}).json()["status"] == "publish"
    assert scene.relayed("GET", params={"another": "address"}).json()["status"] == "draft"


@pytest.mark.parametrize(
    ("draft_sent_at", "step", "violations"),
    [(1, "edit", []), (1, "withdraw", ["unapproved", "left up"]), (6, "edit", ["unapproved"])],
)
def test_a_post_may_be_put_back_only_after_a_late_write_and_unless_withdrawn(
    scene, draft_sent_at, step, violations
):
    evidence = scene.evidence()[REST]
    release = evidence.public_writes[-1]
    live, draft = release.after, replace(release.after, state="draft")
    writes = [
        AppliedWrite(at, before, after, replace(release.exchange, sent_at=sent_at))
        for sent_at, at, before, after in [
            (3, 4, draft, live),
            (draft_sent_at, 7, live, draft),
            (20, 21, draft, live),
        ]
    ]
    instructions = [Instruction("approve", 2, 2), Instruction(step, 2, 5)]
    story = ArticleLog(1, 1, 2, [GivenApproval(2, 2, voided=5)], instructions)

    found = find_violations(replace(evidence, writes=writes, story=story), ())

    assert [verdict for verdict, _ in found] == violations
