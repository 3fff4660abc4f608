"""Variables from the process and from the home's `.env` file."""

import io
from collections.abc import Mapping
from pathlib import Path

from dotenv.parser import parse_stream
from pydantic import ValidationError

from publisher.config.files import read_text
from publisher.config.models import VARIABLES, ModelSettings
from publisher.config.suggest import did_you_mean
from publisher.config.yaml_file import explain
from publisher.domain.errors import SettingsError

_MODEL_VARIABLES = {variable: key for key, variable in VARIABLES.items()}


def read_variables(path: Path, process: Mapping[str, str]) -> dict[str, str]:
    """Read the `.env` file, and merge the process's variables over it. Empty values are unset."""
    variables: dict[str, str] = {}
    # A folder named .env is a virtualenv.
    text = read_text(path, SettingsError) if path.is_file() else ""
    for binding in parse_stream(io.StringIO(text)):
        typed = binding.original.string
        line = binding.original.line + typed[: len(typed) - len(typed.lstrip())].count("\n")
        if binding.error or (binding.key and binding.value is None):
            # The line itself is not shown: it probably holds a secret.
            raise SettingsError(f"{path}, line {line}: write NAME=value, and close any quote.")
        if binding.key and binding.value:
            if value := binding.value.strip().strip("“”‘’").strip():
                variables[binding.key.upper()] = value
            _refuse_misspelt(binding.key.upper(), f"{path}, line {line}")
    return variables | {name: value.strip() for name, value in process.items() if value.strip()}


def _refuse_misspelt(name: str, where: str) -> None:
    """Raise `SettingsError` for an `LLM_` variable that looks like a misspelt known one."""
    if name.startswith("LLM_") and name not in _MODEL_VARIABLES:
        hint = did_you_mean(name, _MODEL_VARIABLES, otherwise=" ", likeness=0.8)
        if hint.strip():
            raise SettingsError(f"{where}: {name} is not a setting. {hint}")


def model_from(variables: Mapping[str, str], path: Path) -> ModelSettings | None:
    """Build a model's settings from the `LLM_` variables, or return None if none is set."""
    given = {key: variables[name] for name, key in _MODEL_VARIABLES.items() if name in variables}
    if not given:
        return None
    try:
        return ModelSettings.model_validate(given)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        name = next(name for name, key in _MODEL_VARIABLES.items() if (key,) == error["loc"])
        raise SettingsError(f"{path} or the environment: {name}: {explain(error)}") from None
