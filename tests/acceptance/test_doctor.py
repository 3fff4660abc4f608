from publisher.actions.doctor import run_diagnostics


def findings(result, kind):
    return [(each["status"], each["message"]) for each in result["checks"] if each["kind"] == kind]


def test_doctor_tests_everything_and_leaves_nothing_behind(harness, wordpress, wechat):
    gone = f"{harness.site.url}/gone.xml"
    destinations = {"blog": wordpress.settings(), "mp": wechat.settings()}
    harness.configure(destinations, sources=[harness.news.url, gone])

    result = harness.home.json("doctor")

    assert [status for status, _ in findings(result, "source")] == ["ok", "failed"]
    assert "protocol: text" in str(findings(result, "model"))
    assert "failed" not in dict(findings(result, "destination"))
    assert wordpress.posts() == [] and wechat.drafts == {}


def test_doctor_names_each_fault_and_exits_1(harness, wordpress, wechat):
    harness.model.api_key = "sk-another-key-altogether"
    wechat.fail("stable_token", errcode=40164, times=100)
    wrong = wordpress.settings() | {"password": "not the password"}
    harness.configure({"blog": wrong, "mp": wechat.settings()})

    result = harness.home.run("doctor", code=1)

    assert "model" in result.err and "destination blog, destination mp" in result.err
    assert "LLM_API_KEY" in result.out and "not the password" not in result.out + result.err


def test_a_workflow_with_no_sources_is_not_called_ready(harness):
    harness.configure(sources=[])
    said = harness.home.run("doctor").out
    assert "Add sources to daily" in said and "Ready" not in said


def test_a_workflow_that_cannot_run_fails_and_the_others_are_still_tested(harness):
    harness.without_model()
    harness.home.write("workflows/broken/workflow.yaml", "topics: many\n")
    harness.home.write("workflows/cut/workflow.yaml", f"sources: {harness.site.url}/gone.xml\n")

    result = harness.home.run("doctor", code=1)

    assert "need fixing: workflow broken, workflow cut." in result.err
    assert "line 1: topics" in result.out and "It lists 4 item(s)" in result.out


def test_a_test_message_is_sent_although_no_workflow_loads(harness):
    harness.home.settings(notify=harness.site.serve("/hook", {}).replace("http:", "json:"))
    harness.home.write("workflows/daily/workflow.yaml", "topics: many\n")
    harness.without_model()

    examined = run_diagnostics(harness.services, notify=True)

    assert [each.kind for each in examined if each.failed] == ["workflow"]
    assert [each.path for each in harness.site.requests] == ["/hook"]


def test_a_paused_source_is_not_read_unless_another_workflow_follows_it(harness):
    harness.without_model()
    harness.store.sources.pause("daily", harness.news.url)

    said = harness.home.run("doctor").out

    assert "It is paused" in said and "Ready" not in said
    assert harness.site.requests == []
    harness.home.write("workflows/other/workflow.yaml", f"sources: {harness.news.url}\n")
    [source] = [each for each in run_diagnostics(harness.services) if each.kind == "source"]
    assert source.findings[0].status == "ok"
