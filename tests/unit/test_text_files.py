import pytest

from publisher.text.decoding import decode
from publisher.text.front_matter import parse_front_matter, split_front_matter


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_text_is_read_in_any_usual_encoding(encoding):
    assert decode("title: 电池涨价".encode(encoding)) == "title: 电池涨价"


def test_bytes_in_no_usual_encoding_are_refused():
    with pytest.raises(UnicodeDecodeError):
        decode(b"\x81\x20\xff")


@pytest.mark.parametrize(
    ("text", "front", "body"),
    [
        ("---\na: 1\n---\nBody\n\n---\nMore", "a: 1\n", "Body\n\n---\nMore"),
        ("\ufeff\r\n--- \r\n# c\r\na: 1\r\n--- \r\n\r\nBody", "# c\r\na: 1\r\n", "Body"),
        ("---\na: 1\n---", "a: 1\n", ""),
        ("---\n---\n    code", "", "    code"),
    ],
)
def test_front_matter_is_split_from_the_body(text, front, body):
    assert split_front_matter(text) == (front, body)


@pytest.mark.parametrize(
    "text", ["Body", "---\nAn opening.\n---\nMore", "Top\n---\na: 1\n---\nMore", "---\na: 1\n"]
)
def test_rules_in_prose_are_not_front_matter(text):
    assert split_front_matter(text) == ("", text)


def test_values_stay_as_they_were_typed():
    assert parse_front_matter("Title: no\nat: 1:30\n") == {"title": "no", "at": "1:30"}
    assert parse_front_matter("title: [broken\n") is None
