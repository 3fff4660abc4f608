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
# Test processes fill every core, and torch's and numpy's threads would spin waiting for each other.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["TOKENIZERS_PARALLELISM"] = "false"
gc.set_threshold(20_000)  # At the usual 700, collecting takes 7% of the time.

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
    "tests.support.readership",
    "tests.support.settings_desk",
]

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


def pytest_collection_finish():
    # Imported only now that bytecode may be written.
    from tests.support.compiled_once import share_compiled_code
    from tests.support.quick_databases import skip_syncing

    skip_syncing()
    share_compiled_code()
    gc.freeze()  # Otherwise each full collection walks every imported module.


@pytest.fixture(autouse=True)
def forget_short_secrets():
    """One test's password may be a word in another's error."""
    secrets._short_patterns.clear()
