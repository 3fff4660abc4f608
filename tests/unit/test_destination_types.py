"""A built-in type of destination is one folder and one registration."""

import ast
from pathlib import Path

import publisher
from publisher.destinations import BUILT_IN_TYPES

PACKAGE = Path(publisher.__file__).parent
FOLDERS = [PACKAGE / "destinations" / name for name in BUILT_IN_TYPES]


def nodes_outside_the_folders():
    for path in PACKAGE.rglob("*.py"):
        if path.parent not in FOLDERS:
            yield from ((path.name, node) for node in ast.walk(ast.parse(path.read_text("utf-8"))))


def test_every_folder_is_registered():
    assert {path.parent for path in PACKAGE.glob("destinations/*/__init__.py")} == set(FOLDERS)


def test_no_other_code_imports_from_a_destinations_folder_or_compares_its_type_by_name():
    folders = tuple(f"publisher.destinations.{name}" for name in BUILT_IN_TYPES)
    imports, comparisons = [], []
    for file, node in nodes_outside_the_folders():
        if isinstance(node, ast.ImportFrom) and node.module.startswith(folders):
            imports.append(file)
        if isinstance(node, ast.Compare):
            parts = list(ast.walk(node))
            if any(getattr(part, "attr", None) in ("type", "kind") for part in parts):
                values = (part.value for part in parts if isinstance(part, ast.Constant))
                comparisons += [file for value in values if value in BUILT_IN_TYPES]

    assert (imports, comparisons) == ([], [])
