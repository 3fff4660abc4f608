"""The support web app, from an installed wheel, outside the checkout."""

import re
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import requests
from bs4 import BeautifulSoup

from tests.support.home import clean_environment
from tests.support.model import calls
from tests.support.prerequisites import ROOT

REQUEST = "My kettle, order A1042, came broken. <script>alert(1)</script>"
REASON = "The policy refunds what arrives <b>broken</b>."


@contextmanager
def serve(python, folder, model):
    """Start the example and give its address. It ends by SIGKILL."""
    command, env = [python, "examples/support_web.py", "0"], clean_environment() | model.env
    with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True) as app:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", app.stdout.readline())[0]
        finally:
            app.kill()


def open_browser():
    browser = requests.Session()
    browser.trust_env = False
    return browser


def read_page(response):
    assert response.status_code == 200, response.text
    return BeautifulSoup(response.text, "lxml")


def read_fields(page):
    return {field["name"]: field["value"] for field in page.select("input")}


def list_refunds(folder):
    with closing(sqlite3.connect(folder / "support-data/shop.db")) as shop:
        return shop.execute("SELECT order_id, amount FROM refunds").fetchall()


def test_a_refund_outlives_a_kill_is_paid_once_and_its_page_shows_why(installed, tmp_path, model):
    shutil.copytree(ROOT / "docs/examples", tmp_path / "examples")
    python, customer, clerk = installed.with_name("python"), open_browser(), open_browser()
    model.script(
        calls(("search_knowledge", {"words": "broken"}), ("look_up_order", {"order_id": "A1042"})),
        calls(("refund", {"order_id": "A1042"}), reasoning_content=REASON),
        "A clerk will look at your refund.",
        "Your refund is paid.",
    )

    with serve(python, tmp_path, model) as url:
        token = read_fields(read_page(customer.get(url)))
        assert customer.post(url, {"text": REQUEST}).status_code == 400
        assert "waits for a clerk" in customer.post(url, token | {"text": REQUEST}).text

    with serve(python, tmp_path, model) as url:
        clerk.auth = ("clerk", (tmp_path / "support-data/clerk-password").read_text())
        chat = url + read_page(clerk.get(f"{url}/clerk")).select_one("a")["href"]
        approval = read_fields(read_page(clerk.get(chat))) | {"approve": ""}
        assert customer.post(chat, approval | token).status_code == 401
        assert clerk.post(chat, approval | {"csrf_token": ""}).status_code == 400
        assert list_refunds(tmp_path) == []

        with ThreadPoolExecutor(2) as pool:
            pages = list(pool.map(lambda _: read_page(clerk.post(chat, approval)), range(2)))
        page = read_page(customer.get(url))
        assert not read_page(open_browser().get(url)).select(".turn")

    assert list_refunds(tmp_path) == [("A1042", 39.9)] and len(model.chats) == 4
    assert all(each.select(".reply")[-1].text == "Your refund is paid." for each in (*pages, page))
    asked, approved = (each.text for each in page.select("details"))
    assert REASON in asked and "refunded in full" in asked and "kettle" in asked
    assert "Refunded, with reference" in approved
    assert page.select_one(".said").text == REQUEST and not page.select("script")
    assert REQUEST in model.chats[3]["messages"][1]["content"]
