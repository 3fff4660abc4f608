"""Every route of the desk, as each role and as nobody. A new route must be added to the table."""

import re

import pytest
from werkzeug.routing import AnyConverter

from publisher.actions import drafts
from publisher.desk.access import get_least_role
from publisher.domain.posts import Content

ROLES = [None, "writer", "editor", "admin"]
# The least role for each endpoint, by blueprint. None needs no login.
TABLE = {
    None: {
        "login": "sign_in",
        "monitoring": "health metrics",
        "": "static",
        "welcome": "claim open_link show",
    },
    "writer": {
        "archive": "show",
        "article": "check drop fix index revise show undo",
        "ask": "answer_proposal ask_question show show_reasoning start_conversation",
        "cards": "check download edit make picture restyle save show",
        "editing": "history restore save show",
        "editions": "translate",
        "exports": "download_html download_markdown show",
        "handovers": "hand_over",
        "headlines": "choose shorten",
        "images": "add chart cover show",
        "login": "sign_out",
        "logins": "change_own_password show_own",
        "memory": "show",
        "own_work": "add_finished send_material show_finished show_material",
        "pictures": "caption find place remove show thumbnail",
        "previews": "frame show",
        "proof": "show",
        "read_imports": "show",
        "read_posts": "index show",
        "readership": "download show",
        "related_reading": "follow remove",
        "runs": "choose_topics confirmation index retry show skip_topics",
        "sources": "download show",
        "today": "run_now show",
        "undo": "undo",
        "voice": "show show_glossary",
        "predictions": "show",
        "week": "show",
    },
    "editor": {
        "archive": "import_site undo upload",
        "article": "accept approve reject reopen resolve withdraw",
        "bundles": "join separate show",
        "cards": "accept send",
        "corrections": "dismiss",
        "editions": "dismiss follow",
        "handovers": "hand_back",
        "holidays": "pause unpause",
        "memory": "add_lesson add_note forget pin reword",
        "pasting": "add address body copied cover instead picture sent show unsent",
        "read_imports": "confirm preview restore undo upload",
        "read_posts": "correct match remove strike unmatch",
        "read_questions": "answer show",
        "readership": "missing save_missing_reads save_reads sync",
        "runs": "answer_yes_or_no cancel",
        "sources": "add pause remove resume upload",
        "today": "back_up dismiss retry_all",
        "voice": "add_term adopt draw save save_glossary",
    },
    "admin": {
        "logins": "add change_role remove reset_password show",
        "settings": "save_part show show_changes show_part",
        "settings_destinations": "add remove save save_style show show_new show_picture show_style "
        "test",
        "settings_messages": "add remove save_links save_weekly show test",
        "settings_models": "add remove remove_covers save save_covers save_tiers show show_all "
        "show_covers show_new test",
        "settings_workflows": "add rename restore retire save save_schedule show show_new",
        "setup": "finish save_basics show_basics show_first_run show_review",
        "setup_destinations": "add_keyless drop_destination save_destination show_destination "
        "show_destinations",
        "setup_model": "go_without_model save_model show_model",
        "setup_sources": "add_to_sources remove_source show_sources",
        "voice": "save_readers show_readers",
    },
}
LEAST = {
    f"{blueprint}.{name}".lstrip("."): role
    for role, blueprints in TABLE.items()
    for blueprint, names in blueprints.items()
    for name in names.split()
}
TURNED_AWAY = re.compile(r"Only an (editor|admin) can do that")


def iter_routes(app):
    """Yield each method of each rule, with an address that it matches."""
    for rule in app.url_map.iter_rules():
        values = {
            name: min(converter.items) if isinstance(converter, AnyConverter) else 1
            for name, converter in rule._converters.items()
        }
        for method in sorted(rule.methods - {"HEAD", "OPTIONS"}):
            yield rule.endpoint, method, rule.build(values)[1]


def test_the_table_names_every_endpoint_and_each_declares_that_role(desk):
    views = desk.app.view_functions
    assert sorted(views) == sorted(LEAST)
    with desk.app.app_context():
        assert {endpoint: get_least_role(endpoint) for endpoint in views} == LEAST
    assert [endpoint for endpoint, view in views.items() if "least_role" not in vars(view)] == []


def test_a_route_that_declares_nothing_is_for_admins_only(desk):
    desk.app.add_url_rule("/new", "new", lambda: "inside")
    found = {role: desk.editor(role, role=role).get("/new").status for role in ROLES[1:]}
    assert found == {"writer": 403, "editor": 403, "admin": 200}


@pytest.mark.parametrize("role", ROLES)
def test_each_role_reaches_its_routes_and_no_other(desk, role):
    reached = []

    def stop_at_the_door():
        """Runs only if the checks before it have let the request in."""
        reached.append(True)
        return "inside"

    # Whatever a route would do, it is not done: this is about who gets as far.
    visitor = desk.editor(role, role=role) if role else desk.visitor()
    [token] = set(visitor.get("/account").tree.xpath("//input[@name='csrf_token']/@value"))
    desk.app.before_request_funcs[None].append(stop_at_the_door)

    wrong = []
    for endpoint, method, path in iter_routes(desk.app):
        reached.clear()
        answer = visitor.client.open(path, method=method, data={"csrf_token": token})
        if ROLES.index(role) >= ROLES.index(LEAST[endpoint]):
            is_right = bool(reached)
        else:
            is_right = not reached and answer.status_code in ((403,) if role else (302, 303, 401))
        wrong += [] if is_right else [f"{method} {path}: {answer.status_code}"]
    assert wrong == []


def test_no_page_offers_a_writer_a_form_or_link_that_would_be_refused(harness, desk):
    harness.configure({"files": {"type": "markdown", "folder": "out"}}, topics=1)
    harness.run()
    doubted = Content("Tides", "They rose by 12% [S3.1].\n")
    drafts.add(harness.services, None, doubted, "mei")
    drafts.approve(harness.services, 1, "mei")
    harness.work()
    visitor, urls = desk.editor("lin", role="writer"), desk.app.url_map.bind("")
    allowed = {name for name, least in LEAST.items() if least in (None, "writer")}
    paths = [
        path
        for endpoint, method, path in iter_routes(desk.app)
        if method == "GET" and LEAST[endpoint] and endpoint in allowed
    ]

    for path in {*paths, *(each.replace("/articles/1", "/articles/2") for each in paths)}:
        page = visitor.get(path)
        assert page.status < 500, path
        if page.response.mimetype == "text/html" and page.response.data:
            assert not TURNED_AWAY.search(page.text), path
            offered = [(each, "POST") for each in page.tree.xpath("//form[@method='post']/@action")]
            offered += [(each, "GET") for each in page.tree.xpath("//a/@href[starts-with(., '/')]")]
            for address, method in offered:
                assert urls.match(re.split("[?#]", address)[0], method)[0] in allowed, path
