from publisher.actions.doctor import run_diagnostics


def findings(result, kind):
    return [(each["status"], each["message"]) for each in result["checks"] if each["kind"] == kind]


def test_doctor_tests_everything_and_leaves_nothing_behind(newsroom, wordpress, wechat):
    gone = f"{newsroom.site.url}/gone.xml"
    destinations = {"blog": wordpress.settings(), "mp": wechat.settings()}
    newsroom.configure(destinations, sources=[newsroom.news.url, gone])

    result = newsroom.home.json("doctor")

    assert [status for status, _ in findings(result, "source")] == ["ok", "failed"]
    assert "protocol: text" in str(findings(result, "model"))
    assert "failed" not in dict(findings(result, "destination"))
    assert wordpress.posts() == [] and wechat.drafts == {}


def test_doctor_names_each_fault_and_exits_1(newsroom, wordpress, wechat):
    newsroom.model.api_key = "sk-another-key-altogether"
    wechat.fail("stable_token", errcode=40164, times=100)
    wrong = wordpress.settings() | {"password": "not the password"}
    newsroom.configure({"blog": wrong, "mp": wechat.settings()})

    result = newsroom.home.run("doctor", code=1)

    assert "model" in result.err and "destination blog, destination mp" in result.err
    assert "LLM_API_KEY" in result.out and "not the password" not in result.out + result.err


def test_a_workflow_with_no_sources_is_not_called_ready(newsroom):
    newsroom.configure(sources=[])
    said = newsroom.home.run("doctor").out
    assert "Add sources to daily" in said and "Ready" not in said


def test_a_workflow_that_cannot_run_fails_and_the_others_are_still_tested(newsroom):
    newsroom.without_model()
    newsroom.home.write("workflows/broken/workflow.yaml", "topics: many\n")
    newsroom.home.write("workflows/cut/workflow.yaml", f"sources: {newsroom.site.url}/gone.xml\n")

    result = newsroom.home.run("doctor", code=1)

    assert "need fixing: workflow broken, workflow cut." in result.err
    assert "line 1: topics" in result.out and "It lists 4 item(s)" in result.out


def test_a_test_message_is_sent_although_no_workflow_loads(newsroom):
    newsroom.home.settings(notify=newsroom.site.serve("/hook", {}).replace("http:", "json:"))
    newsroom.home.write("workflows/daily/workflow.yaml", "topics: many\n")
    newsroom.without_model()

    examined = run_diagnostics(newsroom.services, notify=True)

    assert [each.kind for each in examined if each.failed] == ["workflow"]
    assert [each.path for each in newsroom.site.requests] == ["/hook"]


def test_a_paused_source_is_not_read_unless_another_workflow_follows_it(newsroom):
    newsroom.without_model()
    newsroom.store.sources.pause("daily", newsroom.news.url)

    said = newsroom.home.run("doctor").out

    assert "It is paused" in said and "Ready" not in said
    assert newsroom.site.requests == []
    newsroom.home.write("workflows/other/workflow.yaml", f"sources: {newsroom.news.url}\n")
    [source] = [each for each in run_diagnostics(newsroom.services) if each.kind == "source"]
    assert source.findings[0].status == "ok"
