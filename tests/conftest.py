import os
import sys

from hypothesis import settings

from tests.support.offline import sitecustomize  # noqa: F401  (refuses every host but loopback)

# Many container images turn the bytecode cache off. Each command would then compile all it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

pytest_plugins = [
    "tests.support.needs",
    "tests.support.browser",
    "tests.support.home",
    "tests.support.editor",
    "tests.support.web",
    "tests.support.wechat",
    "tests.support.wordpress",
    "tests.support.wordpress_posts",
    "tests.support.installed",
    "tests.support.model",
    "tests.support.newsroom",
]

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")
