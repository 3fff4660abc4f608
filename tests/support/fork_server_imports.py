"""The fork server imports this once, so that forked commands start with everything imported."""

import gc
import pkgutil
import sys
from importlib import import_module

import publisher
from tests.support.quick_databases import skip_syncing

LIBRARIES = (
    "alembic.command",
    "alembic.config",
    "budoux",
    "docstring_parser",
    "genai_prices.data",
    "json_repair",
    "httpx2",
    "pytest",  # multiprocessing runs the imports of the parent's main module in each child
    "sqlalchemy.dialects.postgresql",
    "sqlalchemy.dialects.sqlite",
    "trafilatura",
)
OURS = [module.name for module in pkgutil.walk_packages(publisher.__path__, "publisher.")]

sys.dont_write_bytecode = False  # The fork server inherits the flag that pytest started with.
for name in (*LIBRARIES, *OURS):
    if not name.endswith((".__main__", ".migrations.env")):
        import_module(name)
skip_syncing()
gc.freeze()  # A collection in a child would copy every page that it visits.
