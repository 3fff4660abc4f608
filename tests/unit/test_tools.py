import subprocess
import sys
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from publisher.agent.tools import tool
from publisher.domain.errors import StorageError
from publisher.domain.journal import Interrupted
from publisher.domain.secrets import register_secret


class Span(BaseModel):
    """Not for the model's eyes."""

    title: str


@tool
def search(
    title: str,
    limit: Annotated[int, Field(le=9)] = 3,
    span: Span | None = None,
    schema: Literal["a", "b"] = "a",
) -> dict:
    """Find stories.

    Args:
        title: Words to look
            for.
    """
    return {"找到": title, "limit": limit, "span": span and span.title}


def test_the_schema_holds_types_and_docs_and_nothing_else():
    span = {"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]}
    assert search.schema["function"] == {
        "name": "search",
        "description": "Find stories.",
        "parameters": {
            "type": "object",
            "required": ["title"],
            "properties": {
                "title": {"type": "string", "description": "Words to look for."},
                "limit": {"type": "integer", "default": 3, "maximum": 9},
                "span": span,
                "schema": {"type": "string", "enum": ["a", "b"], "default": "a"},
            },
        },
    }


def test_a_tool_is_still_a_function():
    assert search("x", limit=1)["limit"] == 1


def test_arguments_arrive_typed_and_results_leave_as_json():
    use = search.use('{"title": 12, "limit": "2", "span": {"title": "t"}}')
    assert (use.result, use.failed) == ('{"找到":"12","limit":2,"span":"t"}', False)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("{}", "title: Field required"),
        ('{"title": "x", "limit": 99}', "limit: Input should be less"),
        ('{"title": "x", "colour": 1}', "colour"),
        ('{"title": "x', "Invalid JSON"),
        ("[" * 5000, "Invalid JSON"),
        ("[1]", "object"),
    ],
    ids=["missing", "too large", "unknown", "cut", "deep", "list"],
)
def test_wrong_arguments_are_explained(arguments, named):
    use = search.use(arguments)
    assert use.failed
    assert named in use.result
    assert "takes: title, limit, span, schema" in use.result


def test_a_long_result_is_cut_after_secrets_are_masked():
    secret = register_secret("tool-secret-0123456789")

    @tool(max_chars=12)
    def read() -> str:
        return f"key {secret}" + "x" * 50

    assert read.use("").result == "key [hidden]\n[Cut: 50 more characters.]"


@pytest.mark.parametrize("kind", [RuntimeError, TimeoutError, SystemExit])
def test_an_exception_becomes_a_result_without_secrets(kind):
    @tool
    def read() -> str:
        raise kind("https://a.example/?token=abc failed")

    use = read.use("{}")
    assert use.failed
    assert use.result == f"Error: {kind.__name__}: https://a.example/?token=[hidden] failed"


@pytest.mark.parametrize("kind", [Interrupted, StorageError])
def test_an_interruption_or_a_failing_database_is_not_a_failure_of_the_tool(kind):
    @tool
    def read() -> str:
        raise kind("Stop here.")

    with pytest.raises(kind):
        read.use("{}")


def test_a_hung_tool_times_out_and_lets_the_process_exit():
    program = (
        "import time\nfrom publisher.agent.tools import tool\n"
        "@tool(timeout=0.05)\ndef hang(): time.sleep(600)\nprint(hang.use('{}').result)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert b"no result after 0.05 seconds" in done.stdout


def test_a_function_that_cannot_be_described_is_refused():
    async def later(): ...

    for function in (later, lambda untyped: 1):
        with pytest.raises(TypeError, match="must be"):
            tool(function)
