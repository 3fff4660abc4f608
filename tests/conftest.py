import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from publisher.domain import secrets
from tests.support.offline import sitecustomize  # noqa: F401  (refuses every host but loopback)

# Many container images turn the bytecode cache off. Each command would then compile all it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
os.environ["LANGUAGE"] = "en"  # Or a command would answer in the language of its home.
# No test trusts a public certificate, and loading them all slows each new model client.
os.environ.pop("SSL_CERT_FILE", None)
os.environ["SSL_CERT_DIR"] = str(Path(__file__).parent / "support" / "offline")

pytest_plugins = [
    "tests.support.prerequisites",
    "tests.support.browser",
    "tests.support.postgres",
    "tests.support.home",
    "tests.support.editor",
    "tests.support.web",
    "tests.support.wechat",
    "tests.support.wordpress",
    "tests.support.wordpress_posts",
    "tests.support.late_writes",
    "tests.support.installed",
    "tests.support.model",
    "tests.support.harness",
    "tests.support.desk",
]

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


def pytest_collection_finish():
    from tests.support.quick_databases import skip_syncing  # once bytecode may be written

    skip_syncing()
    gc.freeze()  # Otherwise each full collection walks every imported module.


@pytest.fixture(autouse=True)
def forget_short_secrets():
    """One test's password may be a word in another's error."""
    secrets._short_patterns.clear()
