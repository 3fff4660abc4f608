import resource
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from ruamel.yaml import YAML

from publisher.config.destinations import MarkdownSettings
from publisher.destinations.markdown import MarkdownFolder
from publisher.domain.errors import PermanentError
from publisher.domain.posts import Content, Post
from tests.support.keepsakes import surroundings

DATE = datetime(2026, 1, 2, 8, tzinfo=UTC)


def post(key="k1", **fields):
    return Post(
        key, Content(**{"title": "T", "markdown": "Body", "slug": "s"} | fields), "en", DATE
    )


def front_matter(path):
    return YAML(typ="safe").load(path.read_text("utf-8").split("\n---\n")[0])


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def folder(out):
    return MarkdownFolder(MarkdownSettings(folder=out), surroundings())


def test_a_file_keeps_its_path_from_draft_to_release(folder, out):
    assert folder.find(post()) is None
    draft, path = folder.create(post()), out / "2026-01-02-s.md"
    assert (draft.status, draft.url, front_matter(path)["draft"]) == ("draft", path.as_uri(), True)
    assert folder.find(post()) == folder.create(post()) == draft
    live = folder.release(folder.update(draft, post(slug="b")), post(slug="c", markdown="New"))
    assert (live.status, front_matter(path)["draft"]) == ("live", False)
    assert folder.update(live, post(markdown="Unapproved")).status == "live"
    assert list(out.iterdir()) == [path] and path.read_text().endswith("New\n")
    folder.remove(live)
    folder.remove(live)
    assert folder.read(live) is None


def test_front_matter_holds_any_text_as_text(folder, out):
    title = 'a: "b" \\ #c 😀\n---\ndraft: false'
    remote = folder.create(post(title=title, digest="!!x", tags=("no", "a, b"), category="1:30"))
    assert front_matter(out / remote.id) == {
        "title": title.replace("\n", " "),
        "date": DATE,
        "description": "!!x",
        "tags": ["no", "a, b"],
        "categories": ["1:30"],
        "slug": "s",
        "draft": True,
        "publisher_key": "k1",
    }


def test_parallel_articles_with_one_slug_each_get_a_file(folder, out):
    with ThreadPoolExecutor(12) as pool:
        remotes = list(pool.map(lambda n: folder.create(post(f"k{n}")), range(12)))
    fronts = [front_matter(out / remote.id) for remote in remotes]
    assert [front["publisher_key"] for front in fronts] == [f"k{n}" for n in range(12)]
    assert len({front["slug"] for front in fronts}) == len(list(out.iterdir())) == 12


@pytest.mark.parametrize("slug", ["../../up", "/a/b", "a\\b\0", "..", "", "长" * 300])
def test_any_slug_stays_in_the_folder(folder, out, slug):
    remote = folder.create(post(slug=slug))
    assert [path.name for path in out.iterdir()] == [remote.id]


def test_an_edit_changes_the_fingerprint_and_windows_line_ends_do_not(folder, out):
    remote = folder.create(post())
    path = out / remote.id
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert folder.read(remote) == remote
    path.write_bytes(path.read_bytes() + b"More")
    assert folder.read(remote).fingerprint != remote.fingerprint


def test_an_article_that_took_a_freed_name_is_left_alone(folder):
    first = folder.create(post())
    folder.remove(first)
    second = folder.create(post("k2"))
    folder.remove(first)
    with pytest.raises(PermanentError, match="moved or deleted"):
        folder.release(first, post())
    assert folder.read(second) == second


def test_an_unusable_folder_is_named(folder, out):
    out.write_text("a file")
    with pytest.raises(PermanentError, match=f"Cannot use the folder {out}"):
        folder.create(post())


def test_a_write_that_runs_out_of_room_keeps_the_old_file(folder, out):
    remote = folder.create(post())
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(PermanentError, match="disk has room"):
            folder.update(remote, post(markdown="word " * 1000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert folder.read(remote) == remote and len(list(out.iterdir())) == 1
