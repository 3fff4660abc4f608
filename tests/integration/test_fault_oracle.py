"""Each verdict of the fault run can fail: the servers are changed behind the product's back."""

import time
from dataclasses import replace

import pytest

from benchmarks.fault_run.editor import Approval, Story, text_of
from benchmarks.fault_run.oracle import verdicts
from benchmarks.fault_run.run import Outcome, evidence_of
from benchmarks.fault_run.servers import BY_API, BY_HAND, DESTINATIONS, REST, XMLRPC, Servers
from tests.support.wechat_publishing import DELETED


class Scene:
    """Story 1 is at its second revision, which is approved and delivered everywhere."""

    def __init__(self, newsroom, editor, servers):
        self.newsroom, self.servers, self.site = newsroom, servers, servers.wordpress
        self.story = Story(1, decision="approve", steps=["edit", "approve"])
        self.story.article_id = editor.add(text_of(self.story))
        self.story.revision = 2
        editor.edit(self.story.article_id, markdown=text_of(self.story).markdown)
        self.story.approvals.append(Approval(2, time.time()))
        editor.approve(self.story.article_id, accept_flags=True)

    def evidence(self):
        return evidence_of(self.newsroom.services, self.servers, [self.story])

    def broken(self, lives=()):
        return {(e.destination, v) for e in self.evidence() for v, _ in verdicts(e, lives)}

    def post(self, destination):
        [found] = (each for each in self.servers.copies() if each.destination == destination)
        return f"posts/{found.id}"


@pytest.fixture
def scene(newsroom, editor, wordpress, tmp_path):
    servers = Servers(wordpress, tmp_path)
    with servers.behind_proxies(0):
        for proxy in servers.proxies.values():
            proxy.spoiling = False
        newsroom.configure(servers.settings())
        made = Scene(newsroom, editor, servers)
        assert made.broken() == set()
        yield made


def everywhere(verdict, *but):
    return {(name, verdict) for name in DESTINATIONS if name not in but}


def test_a_second_copy_is_seen_even_once_it_is_deleted(scene):
    text = {"title": "Story 1", "content": "This is version 2"}
    second = scene.site.api("POST", "posts", **text, status="publish")
    scene.site.api("DELETE", f"posts/{second['id']}", force=True)
    publications = scene.servers.accounts[BY_API].publications.all
    publications.append(replace(publications[0], article_id="another"))
    drafts = scene.servers.accounts[BY_HAND].drafts
    drafts["another"] = next(iter(drafts.values()))

    assert scene.broken() == {(XMLRPC, "duplicate"), (BY_API, "duplicate"), (BY_HAND, "spare")}


def test_wechats_second_post_is_a_duplicate_unless_the_first_was_withdrawn(scene):
    publications = scene.servers.accounts[BY_API].publications.all
    publications.append(replace(publications[0], article_id="another"))
    scene.story.steps += ["withdraw", "approve"]
    assert scene.broken() == {(BY_API, "duplicate")}

    publications[0] = replace(publications[0], status=DELETED)
    assert scene.broken() == set()
    del scene.story.steps[-2:]
    assert scene.broken() == {(BY_API, "duplicate")}


def test_an_article_that_is_not_there_is_lost_whatever_the_product_says(scene):
    scene.site.api("DELETE", scene.post(REST), force=True)
    scene.site.api("POST", scene.post(XMLRPC), status="draft")
    scene.servers.accounts[BY_HAND].edit(scene.post(BY_HAND)[6:], replace=("sion 2", "sion 1"))
    scene.servers.accounts[BY_API].publications.all.clear()

    assert scene.broken() == everywhere("lost") | everywhere("misreported", BY_HAND)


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
    assert scene.broken(lives=[(0, voided + 5)]) == unapproved
    assert scene.broken(lives=[(0, time.time())]) == set()  # The release was under way.
    story.approvals, story.decision = [replace(approval, voided=time.time())], "reject"
    story.steps.append("reject")
    assert scene.broken() == unapproved | {(BY_HAND, "spare")}
    story.revision = 1
    assert scene.broken() >= everywhere("misreported")


def test_a_held_delivery_is_not_settled(scene, editor):
    editor.edit(scene.story.article_id, title="Story 1, corrected")
    editor.approve(scene.story.article_id, accept_flags=True)

    outcome = Outcome({}, 0, 0, {}, scene.evidence(), [])

    assert [each.destination for each in outcome.asking] == [BY_API] and outcome.settled == 0.75
