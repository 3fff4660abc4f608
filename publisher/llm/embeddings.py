"""Turns texts into vectors, with a provider's /embeddings or with sentence-transformers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, Protocol

from pydantic import BaseModel, Field, FiniteFloat

from publisher.config.models import ModelSettings
from publisher.domain.errors import PermanentError
from publisher.domain.text import one_line, shorten
from publisher.i18n import msg
from publisher.llm.contract import Usage
from publisher.llm.prices import calculate_cost
from publisher.llm.request_body import model_identity
from publisher.llm.transport import fetch_json_reply

Vector = Sequence[float]

MAX_DIMENSIONS = 8192
_MAX_REPLY_BYTES = 16_000_000
_local_model_lock = Lock()  # A tokenizer cannot be shared by threads.


class Embedder(Protocol):
    """A model that turns texts into vectors."""

    @property
    def name(self) -> str:
        """Return the model's name. Vectors made under different names cannot be compared."""

    @property
    def batch(self) -> int:
        """Return the most texts that one call to `embed` may be given."""

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        """Return one vector for each text, or raise an `OutsideError`."""


class _Embedding(BaseModel):
    index: int = 0  # Some providers leave out an index of 0, or every index.
    embedding: list[FiniteFloat] = Field(min_length=1, max_length=MAX_DIMENSIONS)


class _EmbeddingUsage(BaseModel):
    total_tokens: int = Field(0, ge=0, lt=2**31)


class _EmbeddingReply(BaseModel):
    data: list[_Embedding]
    usage: _EmbeddingUsage | None = None


@dataclass(frozen=True)
class ProviderEmbedder:
    """Embeds texts through an OpenAI-compatible API, and reports each call's usage to `spent`."""

    settings: ModelSettings
    spent: Callable[[Usage], None] | None = None

    @property
    def name(self) -> str:
        """The model's name together with its provider's address."""
        return model_identity(self.settings)

    @property
    def batch(self) -> int:
        """The most texts that the provider takes in one request."""
        return 10 if self.settings.detected_provider == "qwen" else 32  # DashScope refuses more.

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        """Ask the provider for one vector for each text, and report what that cost."""
        asked = {"model": self.settings.model, "input": list(texts), "encoding_format": "float"}
        reply = fetch_json_reply(
            self.settings, "embeddings", asked, _EmbeddingReply, _MAX_REPLY_BYTES
        )
        if self.spent:
            usage = Usage(reply.usage.total_tokens if reply.usage else 0, 0)
            self.spent(replace(usage, cost=calculate_cost(usage, self.settings)))
        if len(reply.data) != len(texts):
            raise PermanentError(
                msg(
                    "{model} at {url} sent {vectors} vector(s) for {texts} text(s).",
                    model=self.settings.model,
                    url=self.settings.base_url,
                    vectors=len(reply.data),
                    texts=len(texts),
                )
            )
        return [each.embedding for each in sorted(reply.data, key=lambda each: each.index)]


@dataclass(frozen=True)
class LocalEmbedder:
    """Embeds texts on this machine, with sentence-transformers."""

    name: str  # on Hugging Face, or a folder
    home: Path
    batch: int = 32

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        """Compute one vector for each text, loading the model on first use."""
        try:
            folder = self.home / Path(self.name).expanduser()
            with _local_model_lock:
                model = _load_local_model(str(folder) if folder.is_dir() else self.name)
                return list(model.encode(list(texts), show_progress_bar=False).tolist())
        except ImportError as error:
            raise PermanentError(
                msg(
                    "embeddings.local needs the sentence-transformers extra ({error}). "
                    "In publisher's folder, run: pip install '.[sentence-transformers]'",
                    error=error,
                )
            ) from None
        except Exception as error:  # The hub, transformers and torch each raise their own.
            raise PermanentError(
                msg(
                    "The embedding model {model} cannot be run ({reason}). "
                    "Check embeddings.model in publisher.yaml.",
                    model=self.name,
                    reason=shorten(one_line(str(error)), 200),
                )
            ) from error


@lru_cache(maxsize=1)
def _load_local_model(name: str) -> Any:
    """Load a sentence-transformers model from disk, and download it only if it is missing."""
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    try:
        # Asking the hub for news of the model takes minutes where the hub is blocked.
        return SentenceTransformer(name, local_files_only=True)
    except OSError:
        return SentenceTransformer(name)
