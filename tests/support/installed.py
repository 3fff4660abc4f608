"""The product as a user installs it, outside the checkout and with no network."""

import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.support.prerequisites import ROOT

SHIPPED = ("publisher",)
_OFFLINE = ("--quiet", "--no-deps", "--no-index", "--no-build-isolation")


def copy_project(folder):
    """Copy what is shipped to a folder."""
    for name in SHIPPED:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder


def install(requirement, folder):
    """Install into a new environment that borrows our libraries, and return the command's path."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/python*/site-packages")
    # A folder named in a .pth file is put on the path, and its own .pth files are not read.
    (packages / "borrowed.pth").write_text(str(Path(pytest.__file__).parents[1]))
    pip = [folder / "bin/python", "-m", "pip", "install", "--ignore-installed"]
    subprocess.run([*pip, *_OFFLINE, requirement], check=True, cwd=folder)
    where = [folder / "bin/python", "-c", "import publisher; print(publisher.__file__)"]
    assert subprocess.check_output(where, cwd=folder, text=True).startswith(str(packages))
    return folder / "bin/publisher"


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """The project's wheel, built once."""
    project = copy_project(tmp_path_factory.mktemp("project"))
    subprocess.run([sys.executable, "-m", "pip", "wheel", *_OFFLINE, "."], check=True, cwd=project)
    [built] = project.glob("*.whl")
    return built


@pytest.fixture(scope="session")
def installed(wheel, tmp_path_factory):
    """The command's path in an environment with that wheel, installed once."""
    return install(wheel, tmp_path_factory.mktemp("env"))


def make_git_repository(folder):
    """Commit a copy of the project to a new repository, and return its URL for pip."""
    project = copy_project(folder)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
        subprocess.run([*git, *command], check=True, cwd=project)
    return f"git+{project.as_uri()}"
