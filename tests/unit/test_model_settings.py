from textwrap import dedent

import pytest

from publisher.config.home import Home
from publisher.config.models import ModelSettings
from publisher.config.step_settings import StepSettings
from publisher.domain.errors import SettingsError

THREE = "models:\n  Big: {model: b}\n  small: {model: s}\n  spare: {model: x}\n"


def load_home(home, text, **variables):
    home.write("publisher.yaml", dedent(text))
    return Home.load(home.path, variables)


def list_chain(home, kind, **step):
    found = home.model_registry.fallback_chain(StepSettings(name=kind, **step))
    return "".join(settings.model for settings in found.values())


@pytest.mark.parametrize(
    ("text", "variables", "strong", "fast"),
    [
        ("", {"LLM_MODEL": "e"}, "e", "e"),
        (THREE, {}, "bsx", "bsx"),
        (THREE, {"LLM_API_KEY": "sk-0123456789"}, "bsx", "bsx"),
        (THREE, {"LLM_MODEL": "e"}, "ebsx", "ebsx"),
        (THREE + "tiers: {fast: small}", {}, "bx", "s"),
        (THREE + "tiers:\n  strong: spare，BIG", {}, "xb", "xb"),
        (THREE + "tiers: {strong: [big], fast: [small, default]}", {"LLM_MODEL": "e"}, "b", "se"),
        ("models: {fast: {model: s}, strong: {model: b}}", {}, "b", "s"),
        ("models: {fast: {model: s}}", {}, "s", "s"),
    ],
)
def test_each_kind_of_step_gets_its_tier(home, text, variables, strong, fast):
    found = load_home(home, text, **variables)
    assert found.model.model == strong[0]
    assert {list_chain(found, kind) for kind in ("write", "revise")} == {strong}
    assert {list_chain(found, kind) for kind in ("pick", "check", "prepare")} == {fast}


def test_a_step_may_name_a_tier_or_a_model(home):
    found = load_home(home, THREE + "tiers: {fast: small}")
    assert (
        list_chain(found, "pick", model="Strong"),
        list_chain(found, "write", model="spare"),
    ) == (
        "bx",
        "x",
    )


def test_a_wrong_name_gets_its_file_key_and_a_suggestion(home):
    with pytest.raises(SettingsError, match=r"publisher.yaml, line 5: tiers.fast.*mean small\?"):
        load_home(home, THREE + "tiers: {fast: smal}")
    home.write("workflows/daily/workflow.yaml", "steps:\n- collect\n- {name: pick, model: strng}")
    with pytest.raises(SettingsError, match=r"workflow.yaml, line 3: steps\[2\].model.*strong\?"):
        load_home(home, THREE).workflow()


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("models: {a: {model: m, extra_body: {stream: true}}}", "stream cannot be set"),
        ("models: {a: {model: m, prices: {input: 1}}}", "models.a.prices.output: it is missing"),
        ("models: {a: {model: m, protocol: react}}", "'tools' or 'text'"),
        ("daily_cap: {usd: nan}", "daily_cap.usd"),
        ("daily_cap: {usd: ¥20}", "daily_cap.usd: it should be a number"),
        ("daily_cap:\n  tokens: 1,5m", "daily_cap.tokens: it should be a whole number"),
    ],
)
def test_a_wrong_value_is_named(home, text, told):
    with pytest.raises(SettingsError, match=told):
        load_home(home, text)


def test_values_are_read_as_people_type_them(home):
    found = load_home(
        home,
        """
        models:
          a:
            model: m
            context: 128K
            extra_body: {enable_thinking: False, top_p: 0.9, thinking: {type: enabled}}
        daily_cap:
          usd: $1.50
          tokens: 50万
        """,
    )
    assert found.model.context == 128_000
    body = {"enable_thinking": False, "top_p": 0.9, "thinking": {"type": "enabled"}}
    assert found.model.extra_body == body
    assert found.settings.daily_cap.model_dump() == {"usd": 1.5, "tokens": 500_000}


@pytest.mark.parametrize(
    ("address", "preset"),
    [
        ("https://api.openai.com/v1", "openai"),
        ("https://API.DeepSeek.com", "deepseek"),
        ("https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "qwen"),
        ("https://generativelanguage.googleapis.com/v1beta/openai/", "gemini"),
        ("http://localhost:11434/v1", "ollama"),
        ("https://notopenai.com/deepseek.com/v1", "other"),
    ],
)
def test_the_preset_follows_the_address_unless_it_is_set(address, preset):
    assert ModelSettings(model="m", base_url=address).detected_provider == preset
    assert ModelSettings(model="m", base_url=address, provider="Qwen").detected_provider == "qwen"
