"""Messages to group robots and mail servers, against stand-ins that check what the real ones do."""

import hashlib
import hmac
import socket
import ssl
import subprocess
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from urllib.parse import urlsplit

import pytest

from publisher.actions.notifications import send_news
from publisher.domain.errors import TransientError
from publisher.notify.channel import Channel, Notification, NotificationLine
from publisher.notify.robots import ROBOTS
from tests.support.web import DROP, Reply

TOKEN, SECRET = "0123456789abcdef0123456789abcdef", "SEC9f8e7d6c5b4a39281706"
MESSAGE = Notification(
    "待审", (NotificationLine("A & B_c", "https://desk.example.com/articles/1"),)
)
WECOM = f"https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key={TOKEN}"
DINGTALK = f"https://oapi.dingtalk.com/robot/send?access_token={TOKEN}"
FEISHU = f"https://open.feishu.cn/open-apis/bot/v2/hook/{TOKEN}"
LARK = f"https://open.larksuite.com/open-apis/bot/v2/hook/{TOKEN}"


@pytest.fixture
def robot(site, monkeypatch):
    """Every robot's host is `site`, which gives `robot.reply`."""
    for scheme, real in ROBOTS.items():
        url = real.url.replace(f"https://{urlsplit(real.url).netloc}", site.url)
        monkeypatch.setitem(ROBOTS, scheme, replace(real, url=url))
    site.reply = {"errcode": 0, "errmsg": "ok"}
    site.answer = lambda _: site.reply
    return site


def digest(key, message):
    return b64encode(hmac.new(key.encode(), message.encode(), hashlib.sha256).digest()).decode()


@pytest.mark.parametrize(
    ("address", "copied"),
    [
        *((each, each) for each in (WECOM, DINGTALK, FEISHU, LARK)),
        (f"wecombot://{TOKEN}", WECOM),
        (f"dingtalk://{TOKEN}", DINGTALK),
        (f"feishu://{TOKEN}", FEISHU),
    ],
)
def test_a_robot_gets_plain_text_at_its_own_address(robot, address, copied):
    Channel(1, address).send(MESSAGE)

    [request] = robot.requests
    sent, wanted = request.json(), urlsplit(copied)
    assert request.path == wanted.path
    assert "&".join(map("=".join, request.query.items())) == wanted.query
    assert (sent.get("msgtype") or sent["msg_type"]) == "text" and "sign" not in sent
    [text] = (sent.get("text") or sent["content"]).values()
    assert text == "待审\nA & B_c\nhttps://desk.example.com/articles/1"


@pytest.mark.parametrize("address", [f"{DINGTALK}&secret={SECRET}", f"dingtalk://{SECRET}@{TOKEN}"])
def test_dingtalks_signature_is_url_encoded_once(robot, address):
    Channel(1, address).send(MESSAGE)

    [request] = robot.requests
    timestamp = request.query["timestamp"]
    assert request.query.keys() == {"access_token", "timestamp", "sign"}
    assert request.query["sign"] == digest(SECRET, f"{timestamp}\n{SECRET}")
    assert abs(int(timestamp) / 1000 - time.time()) < 3600


def test_dingtalk_mentions_the_numbers_in_its_address(robot):
    Channel(1, f"dingtalk://{TOKEN}/13800000000").send(MESSAGE)
    assert robot.requests[0].json()["at"] == {"atMobiles": ["13800000000"], "isAtAll": False}


@pytest.mark.parametrize("address", [f"{FEISHU}?", f"{FEISHU}&", f"{LARK}?", f"feishu://{TOKEN}?"])
def test_feishu_is_signed_in_the_body(robot, address):
    robot.reply = {"code": 0, "msg": "success", "data": {}}
    Channel(1, f"{address}secret={SECRET}").send(MESSAGE)

    [request] = robot.requests
    sent = request.json()
    assert sent["sign"] == digest(f"{sent['timestamp']}\n{SECRET}", "") and not request.query
    assert abs(int(sent["timestamp"]) - time.time()) < 3600


@pytest.mark.parametrize(
    ("address", "reply", "told"),
    [
        (WECOM, {"errcode": 93000, "errmsg": "invalid webhook url"}, "93000: invalid webhook"),
        (DINGTALK, {"errcode": 310000, "errmsg": "sign not match"}, "security.*sign not match"),
        (FEISHU, {"code": 19021, "msg": "sign match fail"}, "secret=.*19021: sign match fail"),
        (LARK, Reply({"code": 19024, "msg": "Key Words Not Found"}, 400), "keyword to publisher"),
        (WECOM, "<h1>Log in to the Wi-Fi</h1>", "HTTP 200, without confirming"),
        (DINGTALK, [], "without confirming"),
        (FEISHU, Reply({"code": 0}, 502), "HTTP 502"),
        (WECOM, DROP, "did not finish its reply"),
    ],
)
def test_a_robots_error_is_a_failure_in_its_own_words(robot, address, reply, told):
    robot.reply = reply
    with pytest.raises(TransientError, match=told):
        Channel(1, address).send(MESSAGE)


def test_a_message_that_a_robot_refused_is_sent_again(harness, robot, monkeypatch):
    monkeypatch.delattr(robot, "answer")  # The harness's feeds are on the same site.
    replies = [{"errcode": 0}, {"errcode": 310000, "errmsg": f"no such token {TOKEN}"}]
    robot.serve("/robot/send", lambda _: replies.pop())
    harness.home.settings(notify=DINGTALK)
    harness.reopen()
    workflows = [harness.services.home.workflow()]
    send_news(harness.services, workflows)
    harness.run()

    [failure] = send_news(harness.services, workflows)
    assert "no such token [hidden]" in failure
    harness.clock_offset += timedelta(minutes=1)
    assert send_news(harness.services, workflows) == [] and replies == []


@pytest.fixture
def mail_server(tmp_path, monkeypatch):
    """A listening socket that stands for localhost:465, and its trusted TLS context."""
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    options = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    command = ["openssl", "req", *options.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.settimeout(30)
        connect, places = socket.create_connection, {("localhost", 465): listening.getsockname()}
        monkeypatch.setattr(socket, "create_connection", lambda at, *_: connect(places[at], 10))
        yield listening, context


def receive_mail(listening, context):
    """Speaks SMTP only once TLS is up. Returns the lines that it was sent."""
    with listening.accept()[0] as plain, context.wrap_socket(plain, server_side=True) as secure:
        replies = {"EHLO": "250-hello\r\n250 AUTH PLAIN", "AUTH": "235 ok", "DATA": "354 go on"}
        replies |= {"MAIL": "250 ok", "RCPT": "250 ok", ".": "250 taken", "QUIT": "221 bye"}
        secure.sendall(b"220 ready\r\n")
        heard = []
        with secure.makefile() as lines:
            for line in lines:
                heard.append(line.strip())
                if reply := replies.get(line.strip().partition(" ")[0].upper()):
                    secure.sendall(f"{reply}\r\n".encode())
        return heard


@pytest.mark.parametrize(
    "address",
    [
        "mailtos://me:pw@example.com:465?smtp=localhost",
        "mailto://me:pw@example.com:465?smtp=localhost",
        "mailtos://me:pw@example.com?smtp=localhost:465",
        "mailtos://me:pw@example.com?smtp=localhost&mode=ssl",
    ],
)
def test_mail_on_port_465_uses_tls_from_the_first_byte(mail_server, address):
    with ThreadPoolExecutor() as pool:
        heard = pool.submit(receive_mail, *mail_server)
        Channel(1, f"{address}&to=editor@example.com").send(MESSAGE)
    assert {"To: editor@example.com", "."} <= set(heard.result())
