import gzip
import socket
import subprocess
import sys
import time

import pytest

from publisher.domain.errors import PermanentError, UnknownOutcome, Unreachable
from publisher.net.http import MAX_REDIRECTS, Http
from tests.support.web import DROP, Reply, Site


@pytest.fixture
def http(site):
    return Http().trusting([site.url])


def moved(to, status=302):
    return Reply(status=status, headers={"Location": to})


def drip():
    for _ in range(200):
        yield b"x"
        time.sleep(0.02)


def test_any_status_is_returned_with_case_blind_headers(site, http):
    response = http.get(site.serve("/", Reply({"a": "中"}, 503, {"Retry-After": 7})))
    assert (response.status, response.json()) == (503, {"a": "中"})
    assert response.headers["retry-after"] == "7"
    assert len(site.requests) == 1


@pytest.mark.parametrize("headers", [{}, {"Content-Length": 200}])
def test_the_deadline_ends_a_slow_drip(site, http, headers):
    with pytest.raises(UnknownOutcome, match=r"within 0\.3 seconds"):
        http.get(site.serve("/", Reply(drip(), headers=headers)), seconds=0.3)


def test_one_deadline_covers_all_redirects(site, http):
    def slowly(_):
        time.sleep(0.15)
        return moved("/")

    with pytest.raises((UnknownOutcome, Unreachable), match=r"within 0\.4 seconds"):
        http.get(site.serve("/", slowly), seconds=0.4)


def test_the_size_cap_counts_bytes_after_decompression(site, http):
    packed = gzip.compress(b"x" * 1_000_000)
    url = site.serve("/", Reply(packed, headers={"Content-Encoding": "gzip"}))
    assert len(http.get(url, max_bytes=1_000_000).body) == 1_000_000
    with pytest.raises(PermanentError) as refused:
        http.get(url, max_bytes=999_999)
    assert refused.value.kind == "too_large"


def test_a_read_follows_relative_redirects(site, http):
    site.serve("/a/new", "here")
    response = http.get(site.serve("/a/old", moved("new", 301)))
    assert (response.url, response.body) == (site.url + "/a/new", b"here")


def test_a_redirect_written_in_raw_utf8_is_followed(site, http):
    site.serve("/%E6%96%87", "here")
    assert http.get(site.serve("/", moved("/文".encode().decode("latin-1")))).body == b"here"


def test_a_redirect_loop_ends(site, http):
    with pytest.raises(PermanentError, match="redirects more than"):
        http.get(site.serve("/", moved("/")))
    assert len(site.requests) == MAX_REDIRECTS + 1


def test_a_write_follows_no_redirect(site, http):
    assert http.send("POST", site.serve("/", moved("/other")), json={}).status == 302
    assert len(site.requests) == 1


def test_credentials_do_not_follow_a_redirect_to_another_site(site, http):
    with Site() as other:
        url = site.serve("/", moved(other.serve("/", "hello")))
        sent = {"Authorization": "Bearer x", "Cookie": "a=b", "Accept": "text/plain"}
        http.trusting([other.url]).get(url, headers=sent)
    assert site.requests[0].headers["Authorization"] == "Bearer x"
    assert [other.requests[0].headers[name] for name in sent] == [None, None, "text/plain"]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_private_address_is_refused_before_any_request(site, host):
    with pytest.raises(PermanentError, match="trusted_hosts"):
        Http().get(site.serve("/", "private").replace("127.0.0.1", host))
    assert site.requests == []


def test_a_trusted_site_cannot_redirect_to_a_private_one(site, http):
    with Site() as other, pytest.raises(PermanentError) as refused:
        http.get(site.serve("/", moved(other.serve("/", "private"))))
    assert (refused.value.kind, other.requests) == ("private_address", [])


def test_a_trusted_host_name_covers_every_port(site):
    assert Http(frozenset({"127.0.0.1"})).get(site.serve("/", "hello")).body == b"hello"


def test_a_refusal_prints_nothing(site):
    script = (
        "import sys\nfrom publisher.net.http import Http\n"
        "try: Http().get(sys.argv[1])\nexcept Exception as error: print(error.kind)"
    )
    done = subprocess.run([sys.executable, "-c", script, site.url], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("private_address\n", "")


def test_a_redirect_to_a_file_or_to_nonsense_is_refused(site, http, tmp_path):
    (tmp_path / "note").write_text("private")
    for target in [(tmp_path / "note").as_uri(), "http://[broken"]:
        with pytest.raises(PermanentError, match="not an http or https address"):
            http.get(site.serve("/", moved(target)))


def test_a_refused_connection_means_the_request_never_left():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with pytest.raises(Unreachable, match="Cannot connect"):
            Http().send("POST", f"http://127.0.0.1:{held.getsockname()[1]}/")


def test_a_failed_tls_handshake_means_the_request_never_left(site):
    with pytest.raises(Unreachable):
        Http().send("POST", site.url.replace("http:", "https:"), seconds=1)


@pytest.mark.parametrize("reply", [DROP, Reply(b"half", headers={"Content-Length": 100})])
def test_a_lost_reply_is_an_unknown_outcome_and_is_not_sent_again(site, reply):
    with pytest.raises(UnknownOutcome):
        Http().send("POST", site.serve("/", reply), json={"title": "once"})
    assert len(site.requests) == 1


def test_a_header_that_cannot_be_sent_is_refused_without_showing_it(site):
    for value in ["Bearer 密钥-abcdef", "Bearer abcdef\nmore"]:
        with pytest.raises(PermanentError, match="header") as refused:
            Http().send("POST", site.url, headers={"Authorization": value})
        assert "abcdef" not in str(refused.value)
    assert site.requests == []
