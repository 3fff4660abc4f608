"""The publication's own addresses and standing text. The samples are model-written."""

import pytest

from publisher.articles.reports import list_claims
from publisher.checks.links import check_links
from publisher.checks.report import run_code_checks
from publisher.config.home import Home
from publisher.config.workflow import WorkflowSettings
from publisher.domain.errors import SettingsError
from tests.support.checking import check_input

SOURCE = "It paid $6 million to 400 workers."
FOLLOW = "Follow TechDaily, 50,000 readers since 2015, on [Mastodon](https://social.test/@td)"
OWN = {
    "own_sites": ("https://techdaily.test", "https://code.test/td"),
    "standing_text": (FOLLOW,),
    "by_model": True,
}


@pytest.mark.parametrize(("each", "doubted"), [("$15,000", []), ("$16,000", ["$16,000"])])
def test_an_editors_additions_pass_unless_the_sum_is_wrong(each, doubted):
    markdown = (
        f"The $6 million went to 400 workers, or {each} each [S1.1]. See [our report on "
        "TechDaily.test](https://www.techdaily.test/2024/05/pay). More: https://techdaily.test/?p=7"
        f"\n\nCorrection, May 10: we had misspelt a name.\n\n**{FOLLOW}**"
    )
    article = check_input(markdown, SOURCE, **OWN)

    assert [flag.doubted for flag in run_code_checks(article).flags] == doubted
    assert [claim.shown.split()[0] for claim in list_claims(article)] == [
        "The",
        "See",
        "Correction,",
    ]


@pytest.mark.parametrize(
    "address",
    [
        "https://techdaily.test.other.test/",
        "https://techdaily.test@other.test/",
        "https://other.test/techdaily.test",
        "https://techdaily.test:8443/",
        "https://techdaily.test/go?to=https://other.test",
        "https://techdaily.test/go?to=other.test",
        "https://code.test/td-other",
        "https://code.test/td/%2e%2e/other",
        "https://social.test/@other",
    ],
)
def test_an_address_that_only_looks_like_ones_own_is_flagged(address):
    assert len(list(check_links(check_input(f"See [this]({address}).", SOURCE, **OWN)))) == 1


@pytest.mark.parametrize(("old", "new"), [("social.test", "other.test"), ("50,000", "60,000")])
def test_altered_standing_text_is_checked(old, new):
    article = check_input(FOLLOW.replace(old, new) + ".", SOURCE, **OWN)
    assert run_code_checks(article).flags
    assert list_claims(article)


def load_workflow(path, text):
    (path / "workflows/daily").mkdir(parents=True)
    (path / "workflows/daily/workflow.yaml").write_text(text, encoding="utf-8")
    home = Home.load(path, {})
    return home, home.workflow().settings


def test_own_sites_are_the_destinations_but_not_a_shared_host(tmp_path):
    (tmp_path / "publisher.yaml").write_text(
        "destinations:\n"
        "  blog: {type: wordpress, url: 'https://blog.test', user: me, password: secret-1}\n"
        "  account: {type: wechat, app_id: wx0123456789abcdef, secret: secret-2}\n"
    )
    home, settings = load_workflow(
        tmp_path, "own_sites: code.test/td\nexchange_rates: {usd/rmb: 7.1}\nstanding_text: 好，再见"
    )

    assert home.list_own_sites(settings) == ("https://blog.test", "https://code.test/td")
    assert list(map(str, settings.rates)) == ["1 USD = 7.1 CNY"]
    assert settings.standing_text == ("好，再见",)
    assert WorkflowSettings.model_validate_json(settings.model_dump_json()).rates == settings.rates


@pytest.mark.parametrize("rate", ["USD: 7", "USD/USD: 1", "USD/XYZ: 2", "USD/CNY: 0"])
def test_a_wrong_rate_is_refused(tmp_path, rate):
    with pytest.raises(SettingsError, match="exchange_rates"):
        load_workflow(tmp_path, f"exchange_rates: {{{rate}}}")
