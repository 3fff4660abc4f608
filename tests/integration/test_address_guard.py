"""Every connection goes to a server started here; names come from a stubbed resolver."""

import socket
from dataclasses import replace
from threading import Event

import pytest

from publisher.domain.errors import PermanentError, Unreachable
from publisher.net.guard import AddressGuard
from publisher.net.http import Http
from tests.support.web import Reply, Site


@pytest.fixture
def names(monkeypatch):
    """A name's addresses, one for each time that it may be looked up."""
    known = {}

    def resolve(host, port, *_, **__):
        if host.endswith(".test") and host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        address = known[host].pop(0) if host in known else host
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (address, port))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return known


@pytest.fixture(params=["source", "environment"])
def proxied(request, site, monkeypatch):
    """`site` stands in for the proxy, and forwards nothing."""
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    if request.param == "source":
        return Http(proxy=site.url)
    monkeypatch.setenv("http_proxy", site.url)
    return Http()


def test_a_name_is_looked_up_once_and_a_trusted_range_admits_it(site, names):
    names["wiki.test"] = ["127.0.0.1"] * 2
    url = site.serve("/", "hello").replace("127.0.0.1", "wiki.test")
    with pytest.raises(PermanentError, match="private address"):
        Http().get(url)
    assert Http(frozenset({"127.0.0.0/8"})).get(url).body == b"hello"
    assert [request.headers["Host"] for request in site.requests] == [url.split("/")[2]]


def test_a_fake_ip_is_refused_with_the_setting_that_allows_it(names):
    names["news.test"] = ["198.18.0.7"] * 2
    with pytest.raises(PermanentError, match=r"add 198\.18\.0\.0/15 to trusted_hosts"):
        AddressGuard(()).resolve("news.test")
    assert AddressGuard(["198.18.0.0/15"]).resolve("news.test") == "198.18.0.7"


@pytest.mark.parametrize("known", [{}, {"news.test": ["198.18.0.7"]}], ids=["unknown", "fake"])
def test_behind_a_proxy_a_public_name_is_left_to_the_proxy(site, proxied, names, known):
    names.update({name: list(addresses) for name, addresses in known.items()})
    site.serve("/a", "hello")
    assert proxied.get("http://news.test/a").body == b"hello"
    assert site.requests[0].headers["Host"] == "news.test"


def test_behind_a_proxy_a_name_for_a_private_address_needs_trust(site, proxied, names):
    names["wiki.test"] = ["127.0.0.1"] * 2
    site.serve("/a", "hello")
    with pytest.raises(PermanentError, match="private address"):
        proxied.get("http://wiki.test/a")
    assert site.requests == []
    trusting = replace(proxied, trusted=frozenset({"127.0.0.0/8"}))
    assert trusting.get("http://wiki.test/a").body == b"hello"


def test_a_range_in_the_settings_reaches_the_guard(home, site, names):
    names["wiki.test"] = ["127.0.0.1"]
    home.settings(trusted_hosts=["127.0.0.0/8"])
    url = site.serve("/", "hello").replace("127.0.0.1", "wiki.test")
    assert home.services().http.get(url).body == b"hello"


@pytest.mark.parametrize("host", ["127.0.0.1", "127.1", "2130706433", "LocalHost.", "a.localhost"])
def test_behind_a_proxy_a_redirect_to_a_private_host_is_refused(site, proxied, names, host):
    with Site() as private, pytest.raises(PermanentError) as refused:
        site.serve(
            "/a", Reply(status=302, headers={"Location": private.url.replace("127.0.0.1", host)})
        )
        proxied.get("http://news.test/a")
    assert (refused.value.kind, len(site.requests)) == ("private_address", 1)


def test_trust_goes_by_the_host_that_is_really_contacted(site):
    with Site() as private, pytest.raises(PermanentError):
        Http().trusting([site.url]).get(private.url + "\\@" + site.url.removeprefix("http://"))
    assert private.requests == []


def test_each_hop_is_announced_before_it_is_requested(site):
    start = site.serve("/a", Reply(status=303, headers={"Location": site.serve("/b", "")}))
    hops = []
    Http().trusting([start]).get(
        start, post={"n": 1}, before_hop=lambda url: hops.append((url, len(site.requests)))
    )
    assert hops == [(start, 0), (site.url + "/b", 1)]
    assert [(r.method, r.body) for r in site.requests] == [("POST", b'{"n": 1}'), ("GET", b"")]


@pytest.mark.parametrize("way", ["read", "read through a proxy", "write"])
def test_a_name_lookup_that_hangs_ends_at_the_deadline_and_nothing_is_sent(site, monkeypatch, way):
    given_up, answered = Event(), Event()

    def resolve(host, port, *_, **__):
        given_up.wait(20)
        answered.set()
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", port))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    http = Http(frozenset({"127.0.0.0/8"}), site.url if "proxy" in way else None)
    url = site.serve("/", "hello").replace("127.0.0.1", "slow.test")

    with pytest.raises(Unreachable, match=r"no answer within 0\.2 seconds"):
        http.send("POST", url, seconds=0.2) if way == "write" else http.get(url, seconds=0.2)

    assert not answered.is_set()
    given_up.set()
    assert answered.wait(20) and site.requests == []
