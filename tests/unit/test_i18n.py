import copy
import json
import pickle

import pytest

from publisher.domain.errors import Fault, NotFound
from publisher.domain.flags import Flag, Report
from publisher.domain.journal import Journal, from_json, to_json
from publisher.domain.secrets import redact_error, register_secret
from publisher.i18n import advice, catalogue, join, msg, plural, translate
from publisher.i18n.stored import dump_json, load_json

MISSING = "There is no thing {number}."


@pytest.fixture(autouse=True)
def small_catalogue(monkeypatch):
    known = {
        MISSING: "没有 {number} 号。",
        "Not sent: {why}": "未发送：{why}",
        "Run `x`.": "运行 `x`。",
        "Press X.": "按 X。",
        "{count:,} cats": "{count:,} 只猫",
    }
    monkeypatch.setattr(catalogue, "_chinese", lambda: known)


def test_a_message_is_english_until_it_is_translated():
    message = msg(MISSING, number=7)
    assert message == translate(message, "en") == "There is no thing 7."
    assert json.dumps(message) == '"There is no thing 7."'
    assert translate(message, "zh") == "没有 7 号。"
    assert translate(plural("{count:,} cat", "{count:,} cats", 1200), "zh") == "1,200 只猫"


def test_a_value_stays_text_even_if_it_looks_like_a_message_or_a_template():
    for value in ("Press X.", "{number.__class__}", " "):
        assert translate(msg("Not sent: {why}", why=value), "zh") == f"未发送：{value}"


def test_an_error_inside_a_message_is_translated_too():
    error = NotFound(msg(MISSING, number=7))
    assert translate(msg("Not sent: {why}", why=error), "zh") == "未发送：没有 7 号。"
    assert translate(msg("{at}: {why}", at="blog", why=error), "zh") == "blog：没有 7 号。"


def test_advice_for_the_command_line_is_reworded_or_left_out_on_the_desk():
    reworded = msg(MISSING, number=7) + " " + advice(msg("Run `x`."), msg("Press X."))
    left_out = join(" ", [msg(MISSING, number=7), advice(msg("Run `x`."))])
    assert reworded == left_out == "There is no thing 7. Run `x`."
    assert translate(left_out, "zh") == "没有 7 号。运行 `x`。"
    assert translate(left_out, "en", on_desk=True) == "There is no thing 7."
    assert translate(reworded, "en", on_desk=True) == "There is no thing 7. Press X."
    assert translate(reworded, "zh", on_desk=True) == "没有 7 号。按 X。"


def test_a_stored_message_comes_back_translatable():
    reason = msg("Not sent: {why}", why=msg(MISSING, number=7))
    stored = dump_json(to_json(Report((Flag("number", "A.", reason),))))
    assert "There is no thing 7" not in stored
    [flag] = from_json(Report, load_json(stored)).flags
    fault = Journal().once("x", "result", Fault, lambda: Fault.from_error(NotFound(reason)))
    for kept in (
        flag.reason,
        fault.message,
        copy.deepcopy(reason),
        pickle.loads(pickle.dumps(reason)),
    ):
        assert translate(kept, "zh") == "未发送：没有 7 号。"


def test_text_stored_before_messages_had_ids_still_shows():
    fault = from_json(Fault, load_json('{"kind": "usage", "message": "There is no thing 7."}'))
    assert translate(fault.message, "zh") == "There is no thing 7."


def test_a_secret_is_masked_in_the_values_that_are_stored():
    secret = register_secret("hunter2-hunter2")
    masked = redact_error(msg("Not sent: {why}", why=msg(MISSING, number=secret)))
    assert secret not in dump_json(masked)
    assert translate(masked, "zh") == "未发送：没有 [hidden] 号。"
