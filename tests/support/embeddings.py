"""A stand-in for /embeddings, and the real model. Run as a module, it downloads that model."""

import random
from importlib.util import find_spec

from tests.support.model import refusal
from tests.support.prerequisites import skip_for_lack_of
from tests.support.web import Site

REAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_SYNONYMS = (("ferries", "boats", "渡轮"), ("weather", "forecast", "天气"), ("database", "数据库"))


class EmbeddingsStandIn(Site):
    """Texts that share one of a few subjects get like vectors, and any others unrelated ones."""

    api_key = "sk-embeddings-0123456789"

    def __init__(self):
        super().__init__()
        self.texts = []
        self.alter_reply = lambda reply: reply

    def settings(self, model="small", **more):
        return {"model": model, "base_url": f"{self.url}/v1", "api_key": self.api_key} | more

    def answer(self, request):
        if request.path != "/v1/embeddings":
            return refusal(404, f"Invalid URL ({request.path})")
        if request.headers["Authorization"] != f"Bearer {self.api_key}":
            return refusal(401, "Incorrect API key provided", "invalid_api_key")
        model, texts = request.json()["model"], request.json()["input"]
        self.texts += texts
        data = [{"index": n, "embedding": _vector(model, text)} for n, text in enumerate(texts)]
        return self.alter_reply({"data": data[::-1], "usage": {"total_tokens": 10 * len(texts)}})


def _vector(model, text):
    subject = next((s for s in _SYNONYMS if any(word in text.lower() for word in s)), text)
    shared, own = random.Random(f"{model} {subject}"), random.Random(text)
    return [shared.gauss(0, 1) + own.gauss(0, 0.2) for _ in range(256)]


def real_model():
    """Return the real embedding model's name, or skip the test if it is not downloaded."""
    if find_spec("sentence_transformers"):
        from huggingface_hub import try_to_load_from_cache

        if isinstance(try_to_load_from_cache(REAL_MODEL, "model.safetensors"), str):
            return REAL_MODEL
    return skip_for_lack_of(
        "a real embedding model",
        ".venv/bin/pip install -c constraints.txt -e '.[sentence-transformers]' && "
        ".venv/bin/python -m tests.support.embeddings",
    )


if __name__ == "__main__":
    from sentence_transformers import SentenceTransformer

    SentenceTransformer(REAL_MODEL)
