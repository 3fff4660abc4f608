"""No mistake in the settings makes an error repeat a secret."""

import json
import traceback
from uuid import uuid4

import pytest

from publisher.config.home import Home
from publisher.domain.errors import PublisherError, SettingsError
from publisher.domain.secrets import mask_known, redact, register_secret
from publisher.jobs.logs import _format_line

BLOG = "destinations:\n  blog:\n    url: https://blog.example.com\n    type: wordpress\n"


@pytest.fixture
def secret():
    """New each time: one that an earlier test has loaded would be masked anyway."""
    return f"s{uuid4().hex}"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("publisher.yaml", BLOG + "    password: SECRET\n   user: me"),
        ("publisher.yaml", BLOG + "    password: SECRET: x"),
        ("publisher.yaml", BLOG + '    password: "SECRET'),
        ("publisher.yaml", BLOG + "    password: *SECRET"),
        ("publisher.yaml", BLOG + "    password: [SECRET]\n    user: me"),
        ("publisher.yaml", BLOG + "    pasword: SECRET"),
        ("publisher.yaml", BLOG + "\tpassword: SECRET"),
        ("publisher.yaml", BLOG + "      password:SECRET"),
        ("publisher.yaml", BLOG + "      password：SECRET"),
        ("publisher.yaml", BLOG + "    password=SECRET: x"),
        ("publisher.yaml", BLOG + "    password: {{SECRET}}"),
        ("publisher.yaml", BLOG.replace("https://", "me:SECRET@")),
        ("publisher.yaml", BLOG.replace("https://", "https://me:SECRET/1@")),
        ("publisher.yaml", "destinations: {blog: {type: wordpress, password:SECRET}}"),
        ("workflows/daily/workflow.yaml", "sources:\n- https://me:SECRET/1@example.com"),
        (".env", 'LLM_API_KEY="SECRET'),
        (".env", "SECRET"),
        (".env", "LLM_MODEL=m\nLLM_BASE_URL=SECRET"),
    ],
)
def test_a_secret_beside_a_mistake_is_not_repeated(home, secret, name, text):
    home.write(name, text.replace("SECRET", secret))
    with pytest.raises(SettingsError) as raised:
        Home.load(home.path, {}).workflow()
    assert secret not in "".join(traceback.format_exception(raised.value))


def test_a_loaded_secret_is_masked_in_any_later_error(home, secret):
    home.write("publisher.yaml", f"{BLOG}    user: me\n    password: {secret}")
    loaded = Home.load(home.path, {})
    assert secret not in repr(loaded)
    assert str(PublisherError(f"Refused {secret}.")) == "Refused [hidden]."


def test_a_secret_is_masked_in_its_url_encoded_forms(secret):
    register_secret(f"{secret} a/b")
    assert mask_known(f"{secret}%20a%2Fb {secret}+a%2Fb") == "[hidden] [hidden]"


def test_credentials_in_an_address_are_masked_and_the_rest_is_kept():
    masked = redact("https://me:pw@example.com/a?page=2&access_token=abc")
    assert masked == "https://me:[hidden]@example.com/a?page=2&access_token=[hidden]"


@pytest.mark.parametrize(
    ("short", "said", "shown"),
    [
        ("sk-123", "The key sk-123 is unknown", "The key [hidden] is unknown"),
        ("654321", "密码654321错误", "密码[hidden]错误"),
        ("p@ss 1", "GET /?auth=p%40ss+1 failed", "GET /?auth=[hidden] failed"),
        ("hunter", "Incorrect API key provided: hunter.", "Incorrect API key provided: [hidden]."),
        ("hunter", '{"password":"hunter"}', '{"password":"[hidden]"}'),
        ("ollama", "http://ollama:11434 failed: ollama pull it", None),
        ("1", "publisher.yaml, line 1: it is over 1 MB.", None),
    ],
)
def test_a_short_secret_is_masked_in_errors_and_in_the_log(home, short, said, shown):
    home.write("publisher.yaml", f"{BLOG}    user: me\n    password: '{short}'")
    Home.load(home.path, {})
    assert str(PublisherError(said)) == (shown or said)
    assert json.loads(_format_line(None, "", {"error": said})) == {"error": shown or said}
    assert mask_known(said) == said  # as for an article


def test_a_short_placeholder_key_does_not_damage_text():
    assert mask_known(f"About {register_secret('ollama')}") == "About ollama"
