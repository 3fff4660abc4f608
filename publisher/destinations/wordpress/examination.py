"""Finds out what an account may do on a site, and how to fix what it can't. Writes nothing."""

from publisher.destinations.wordpress.rest import RestTransport
from publisher.destinations.wordpress.rest_replies import HEADER_FIX
from publisher.destinations.wordpress.settings import WordPressSettings
from publisher.destinations.wordpress.transport import Account, Transport
from publisher.destinations.wordpress.xml_rpc import XmlRpcTransport
from publisher.domain.errors import CredentialsError, OutsideError
from publisher.domain.findings import Finding
from publisher.net.http import Http


def findings(site: Transport, settings: WordPressSettings, http: Http) -> list[Finding]:
    """Log in to the site, and report the user's role, permissions and the site's time zone."""
    try:
        site.check()
    except CredentialsError as error:
        return [Finding("failed", _diagnose_login(settings, http) or str(error))]
    except OutsideError as error:
        return [Finding("failed", str(error))]
    try:
        account = site.account()
    except OutsideError:
        # The check proved the login and the right to write posts. Delivery needs no more.
        return [
            Finding("ok", f"Signed in to {settings.url} as {settings.user}, who may write posts."),
            Finding(
                "limited",
                "The site does not tell this user's role or its own time zone; security plugins "
                f"often hide them. Check in WordPress that {settings.user} is an Author or higher.",
            ),
        ]
    roles = ", ".join(account.roles) or "no role"
    return [
        Finding("ok", f"Signed in to {settings.url} as {settings.user} ({roles})."),
        *_permission_findings(account, settings),
        Finding("ok", f"The site's time zone is {account.time_zone}."),
    ]


def _permission_findings(account: Account, settings: WordPressSettings) -> list[Finding]:
    """Report whether the account may publish, upload pictures, and create tags and categories."""
    author, editor = (f"Give {settings.user} the {role} role" for role in ("Author", "Editor"))
    by_hand = f"so only those that exist are set. {editor}, or add them in WordPress"
    abilities = [
        (account.may_publish, "publish and schedule posts", f"so it only makes drafts. {author}"),
        (account.may_upload, "upload pictures", f"so they are left out. {author}"),
        ("tags" in account.may_create, "create tags", by_hand),
        ("categories" in account.may_create, "create categories", by_hand),
    ]
    found = [
        Finding("ok", f"It may {what}.") if may else Finding("limited", f"It may not {what}, {so}.")
        for may, what, so in abilities
        if may is not None
    ]
    if account.may_publish is None:
        unknown = "XML-RPC does not tell whether this role may publish. Check it in WordPress."
        found.insert(0, Finding("limited", unknown))
    return found


def _diagnose_login(settings: WordPressSettings, http: Http) -> str | None:
    """Probe the site to explain a refused login, or return None if no cause stands out.

    WordPress gives one answer for every cause.
    """
    try:
        if not RestTransport(settings, http).offers_application_passwords():
            return _passwords_off_message(settings)
        if settings.transport != "rest":
            return None
        XmlRpcTransport(settings, http).check()  # It sends the password in the body, not a header.
    except OutsideError:
        return None
    return (
        f"{settings.url} accepts this password over XML-RPC but not over REST. If it is the login "
        "password, use an application password (Users > Profile in WordPress). Otherwise the web "
        f"server drops the Authorization header. {HEADER_FIX}"
    )


def _passwords_off_message(settings: WordPressSettings) -> str:
    """Return the message for a site that offers no application passwords."""
    said = f"{settings.url} did not accept the password of {settings.user}"
    if settings.url.lower().startswith("http:"):
        return (
            f"{said}, and offers no application passwords: WordPress allows them only over "
            "https. Set `url` in publisher.yaml to the site's https address."
        )
    return (
        f"{said}, and has application passwords switched off. Switch them on in its security "
        "plugin (Wordfence has such a switch), or set `transport: xmlrpc` with the login password."
    )
