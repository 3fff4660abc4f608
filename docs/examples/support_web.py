"""The support assistant as a web app: customers chat at /, and a clerk decides refunds at /clerk.

Run `python support_web.py [PORT]`. Everything is kept in ./support-data, so it can be killed.
"""

import os
import secrets
import sys
from pathlib import Path

from flask import Flask, abort, flash, redirect, render_template, request, session, url_for
from flask_wtf import CSRFProtect
from support import DATA, query, support
from waitress import create_server
from werkzeug.datastructures import WWWAuthenticate

from publisher import PublisherError

MAX_MESSAGE = 2000


def load_secret(name):
    """Return a random secret that is made once, so that a restart signs nobody out."""
    DATA.mkdir(mode=0o700, exist_ok=True)
    if not (path := DATA / name).exists() or not path.read_text().strip():
        path.write_text(secrets.token_urlsafe(24))
    return path.read_text().strip()


app = Flask(__name__, template_folder=Path(__file__).parent, static_folder=None)
app.config.update(
    SECRET_KEY=load_secret("signing-key"),
    SESSION_COOKIE_NAME="support",
    SESSION_COOKIE_SAMESITE="Lax",
    TRUSTED_HOSTS=["127.0.0.1", "localhost"],
    MAX_CONTENT_LENGTH=100_000,
    WTF_CSRF_TIME_LIMIT=None,
)
CSRFProtect(app)
CLERK_PASSWORD = load_secret("clerk-password")


def open_chat(chat):
    """Open a conversation. With no `confirm`, a refund waits in its journal as a proposal."""
    return support.conversation(journal=DATA / "chats" / f"{chat}.jsonl")


def open_own_chat():
    return open_chat(session.setdefault("chat", secrets.token_hex(8)))


def list_chats():
    """Return the names of the conversations, the latest first."""
    paths = sorted(DATA.glob("chats/*.jsonl"), key=os.path.getmtime, reverse=True)
    return [path.stem for path in paths]


@app.get("/")
def show_chat():
    return render_template("support_web.html", conversation=open_own_chat(), most=MAX_MESSAGE)


@app.post("/")
def say():
    text = request.form["text"].replace("\r\n", "\n").strip()
    if not 0 < len(text) <= MAX_MESSAGE:
        abort(400, f"A message must have 1 to {MAX_MESSAGE} characters.")
    try:
        open_own_chat().say(text)
    except PublisherError as error:
        app.logger.error("%s", error)  # It is about our model, and no business of the customer's.
        flash("The assistant cannot answer just now. Please try again.")
    return redirect(url_for("show_chat", _anchor="latest"), 303)


@app.before_request
def require_clerk():
    """Whoever can call `approve` can pay, so all under /clerk needs the clerk's password."""
    if request.path.startswith("/clerk"):
        given = request.authorization and request.authorization.password
        if not secrets.compare_digest((given or "").encode(), CLERK_PASSWORD.encode()):
            abort(401, www_authenticate=WWWAuthenticate("basic", {"realm": "clerk"}))
        if (chat := (request.view_args or {}).get("chat")) and chat not in list_chats():
            abort(404)


@app.get("/clerk")
def show_chats():
    chats = {chat: open_chat(chat).proposals for chat in list_chats()}
    refunds = query("SELECT * FROM refunds")
    return render_template("support_web.html", clerk=True, chats=chats, refunds=refunds)


@app.get("/clerk/<chat>")
def review_chat(chat):
    return render_template("support_web.html", clerk=True, conversation=open_chat(chat))


@app.post("/clerk/<chat>")
def decide(chat):
    conversation = open_chat(chat)
    act = conversation.approve if "approve" in request.form else conversation.decline
    try:
        act(request.form["proposal"])
    except PublisherError as error:
        flash(str(error))
    return redirect(url_for("review_chat", chat=chat, _anchor="latest"), 303)


@app.after_request
def forbid_scripts_and_frames(response):
    response.headers["Content-Security-Policy"] = (
        "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"
    )
    return response


if __name__ == "__main__":
    try:
        open_chat("none")  # Fails now, not at the first customer, if no model is set.
    except PublisherError as error:
        sys.exit(str(error))
    server = create_server(app, host="127.0.0.1", port=int(sys.argv[1]) if sys.argv[1:] else 8000)
    url = f"http://127.0.0.1:{server.effective_port}"
    print(f"Customers: {url}/")
    print(f"Clerk: {url}/clerk (any name; the password is in {DATA}/clerk-password)", flush=True)
    server.run()
