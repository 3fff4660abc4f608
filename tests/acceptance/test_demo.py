import subprocess

from tests.support.agents import Agents, stories_in


def test_the_demo_works_twice_and_its_next_steps_work_when_pasted(home):
    first, second = home.json("demo"), home.run("demo", "--language", "中文")

    assert [article["status"] for article in first["articles"]] == ["review"]
    [digest] = (home.path / "publisher-demo/out").glob("*.md")
    assert "虚构" in digest.read_text() and "fictional" in digest.read_text()
    assert len(list((home.path / "publisher-demo/earlier").glob("*/out/*.md"))) == 1
    [approve] = [line for line in second.out.splitlines() if "drafts approve" in line]
    subprocess.run(approve, shell=True, check=True, cwd=home.path, env=home.env)
    assert "draft: false" in digest.read_text()


def test_the_demo_uses_the_model_when_one_is_set(home, model):
    home.use(model)
    # The two stories about Fennelwick share their sources, and would make one article.
    Agents(model).topic = lambda chat: Agents.picks(
        [number for number, line in stories_in(chat).items() if "Fennelwick" not in line][:3]
    )

    articles = home.json("demo")["articles"]

    assert [article["status"] for article in articles] == ["review"] * 3
    kept = (path for path in (home.path / "publisher-demo").rglob("*") if path.is_file())
    assert not any(model.api_key.encode() in path.read_bytes() for path in kept)


def test_the_demo_never_uses_real_destinations(home, wechat):
    home.settings(destinations={"mp": wechat.settings()})
    home.env["PUBLISHER_HOME"] = str(home.path)

    assert home.json("demo")["status"] == "done"
    assert not wechat.drafts and not (home.path / "data").exists()


def test_the_demo_leaves_someone_elses_folder_alone(home):
    theirs = home.write("publisher-demo/notes.txt", "Mine")

    assert "not a demo" in home.run("demo", code=2).err
    assert list(theirs.parent.iterdir()) == [theirs]
