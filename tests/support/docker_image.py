"""Follows the Dockerfile with no Docker engine, in a folder that stands for the image's root.

Its commands run as a user who is not root, with only the variables that the file sets. Three things
differ from a real build: this system stands for the base images, absolute paths are moved
into the folder, and the desk listens on a free loopback port.
"""

import json
import os
import pwd
import re
import shutil
import socket
import subprocess
from pathlib import Path

from packaging.utils import canonicalize_name

from tests.support.prerequisites import ROOT, skip_for_lack_of
from tests.support.web import Reply, Site

_TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "publisher-service"
_ABSOLUTE = re.compile(r"(?<![\w.])/(?:source|opt/publisher|opt/postgres|newsroom)\b")


def find_service_tool(name):
    """Return the path of something that scripts/service-tools fetches, or skip the test."""
    if not (_TOOLS / name).exists():
        skip_for_lack_of(f"{_TOOLS / name}", "scripts/service-tools")
    return _TOOLS / name


def read_dockerfile():
    """Return the Dockerfile's instructions, each as its keyword and the rest."""
    text = re.sub(r"^#.*\n", "", (ROOT / "Dockerfile").read_text(), flags=re.MULTILINE)
    return [tuple(line.split(" ", 1)) for line in text.replace("\\\n", "").splitlines() if line]


class PackageMirror(Site):
    """A package index of the wheels that scripts/service-tools fetched."""

    def __init__(self):
        wheels = find_service_tool("wheels")
        super().__init__()
        self.wheels = {wheel.name: wheel for wheel in wheels.glob("*.whl")}

    def answer(self, request):
        name = request.path.strip("/")
        if name in self.wheels:
            return self.wheels[name].read_bytes()
        found = [file for file in self.wheels if canonicalize_name(file.split("-")[0]) == name]
        links = "".join(f'<a href="/{file}">{file}</a>' for file in found)
        return Reply(f"<!DOCTYPE html>{links}", headers={"Content-Type": "text/html"})


class DockerImage:
    """A folder in which the Dockerfile's instructions have been followed."""

    def __init__(self, root):
        self.root = root
        self.user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        shutil.copytree(ROOT / "tests/support/offline", root / "offline")
        self._new_stage()

    def build(self, proxy, **arguments):
        """Follow the Dockerfile. As with Docker, every RUN is given the proxy."""
        self.proxy, self.arguments = proxy, arguments
        for keyword, rest in read_dockerfile():
            self._follow(keyword, self._moved(rest))
        return self

    def start(self, command=None, environment=None, **options):
        """Start a command as the image's user, or else the image's own command."""
        ids = {"user": self.user.pw_uid, "group": self.user.pw_gid, "extra_groups": []}
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | options
        return subprocess.Popen(
            command or self.command,
            cwd=self.folder,
            env=self.environment | (environment or {}),
            stdin=subprocess.DEVNULL,
            text=True,
            **options | (ids if os.geteuid() == 0 else {}),
        )

    def run(self, command=None, environment=None, code=0, **options):
        """Run a command to its end, check its exit code, and return its output."""
        with self.start(command, environment, **options) as process:
            try:
                out, _ = process.communicate(timeout=600)
            finally:
                process.kill()
        assert process.returncode == code, out
        return out

    def own(self, folder):
        """Give a folder and all in it to the image's user."""
        folder.mkdir(exist_ok=True)
        for path in (folder, *folder.rglob("*")):
            os.lchown(path, self.user.pw_uid, self.user.pw_gid)

    def _new_stage(self):
        self.folder = self.root
        offline = str(self.root / "offline")
        self.environment = {"PATH": "/usr/bin:/bin", "HOME": str(self.root), "PYTHONPATH": offline}
        self.environment["LANGUAGE"] = "en"

    def _moved(self, text):
        text = text.replace("0.0.0.0", "127.0.0.1").replace("8080", str(self.port))
        return _ABSOLUTE.sub(lambda path: f"{self.root}{path[0]}", text)

    def _follow(self, keyword, rest):
        match keyword:
            case "FROM":
                self._new_stage()
            case "ARG" if rest in self.arguments:
                self.environment[rest] = self.arguments[rest]
            case "ENV":
                pairs = rest.replace("$PATH", self.environment["PATH"]).split()
                self.environment |= dict(pair.split("=") for pair in pairs)
            case "WORKDIR":
                self.folder = Path(rest)
                self.own(self.folder)
            case "COPY" if rest == ". .":
                self._copy_context()
            case "COPY" if rest.startswith("--from="):  # Nothing else is left of that stage.
                _, source, copy = rest.split()
                assert source == copy and Path(copy).exists()
                shutil.rmtree(self.root / "source", ignore_errors=True)
            case "COPY":
                name, folder = rest.split()
                assert f"!{name}\n" in (ROOT / ".dockerignore").read_text()
                self.own(self.root)
                self.own(Path(folder))
                shutil.copy(ROOT / name, folder)
            case "RUN" if not rest.startswith("useradd"):  # That takes root.
                # Compiling every library would triple the time.
                self.run(["sh", "-c", rest], {"PIP_COMPILE": "no", "http_proxy": self.proxy})
            case "HEALTHCHECK":
                self.health_check = ["sh", "-c", rest.partition(" CMD ")[2]]
            case "CMD":
                self.command = json.loads(rest)

    def _copy_context(self):
        for name in re.findall(r"^!(.+)$", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
            source, copy = ROOT / name, self.folder / name
            copy.parent.mkdir(exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, copy, ignore=shutil.ignore_patterns("__pycache__"))
            else:
                shutil.copy(source, copy)
        self.own(self.root)
