def findings(result, kind):
    return [(each["status"], each["message"]) for each in result["checks"] if each["kind"] == kind]


def test_doctor_tests_everything_and_leaves_nothing_behind(newsroom, wordpress, wechat):
    newsroom.model.script("It is noon.")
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
