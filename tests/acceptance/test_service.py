"""The compose file, the Dockerfile and the systemd unit, as far as they run with no engine."""

import json
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from threading import Event

import pytest
from packaging.utils import canonicalize_name

from publisher.config.models import ModelSettings
from tests.support.agents import Agents
from tests.support.docker_image import (
    DockerImage,
    PackageMirror,
    find_service_tool,
    read_dockerfile,
)
from tests.support.harness import NewsFeed
from tests.support.home import wait_for
from tests.support.prerequisites import ROOT, skip_for_lack_of

EXAMPLE = (ROOT / ".env.example").read_text(encoding="utf-8")
MODEL_TIMEOUT = ModelSettings(model="any").max_reply_time.total_seconds()


def composed(folder, variables):
    """The services, as Compose understands them beside this .env."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    if variables is not None:
        (folder / ".env").write_bytes(variables.encode())
    command = [find_service_tool("compose/bin/docker-compose"), "config", "--format", "json"]
    done = subprocess.run(command, cwd=folder, env={"HOME": folder}, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout.replace("$$", "$"))["services"]  # It prints a $ doubled.


def example_with(**values):
    text = EXAMPLE
    for name, value in values.items():
        text, found = re.subn(rf"^(# )?{name}=.*$", f"{name}={value}", text, flags=re.MULTILINE)
        assert found == 1
    return text


def test_the_example_gives_one_daemon_on_loopback_with_one_volume_and_time_to_drain(tmp_path):
    [(name, daemon)] = composed(tmp_path, EXAMPLE).items()
    image = dict(read_dockerfile())

    [port], [volume] = daemon["ports"], daemon["volumes"]
    assert (name, port["host_ip"], port["target"]) == ("daemon", "127.0.0.1", int(image["EXPOSE"]))
    assert (volume["type"], volume["target"]) == ("volume", image["VOLUME"])
    assert image["USER"] == "publisher" and "user" not in daemon
    assert f"BASE_IMAGE={daemon['build']['args']['BASE_IMAGE']}" == read_dockerfile()[0][1]
    assert not daemon["build"]["args"]["POSTGRES_IMAGE"]  # which SQLite need not download
    assert int(re.fullmatch(r"(\d+)m0s", daemon["stop_grace_period"])[1]) * 60 > MODEL_TIMEOUT


def test_no_env_file_is_needed_and_the_daemon_is_told_where_its_port_is_published(tmp_path):
    for variables, address in ((None, "127.0.0.1:8080"), ("DESK_ADDRESS=9000", "9000")):
        assert composed(tmp_path, variables)["daemon"]["environment"]["DESK_ADDRESS"] == address


def test_a_mirrors_password_reaches_the_build_and_no_container(tmp_path):
    mirror = "https://me:hunter2@mirror.example.com/simple"
    services = composed(tmp_path, example_with(PIP_INDEX_URL=mirror, COMPOSE_PROFILES="postgres"))
    assert services["daemon"]["build"]["args"]["PIP_INDEX_URL"] == mirror
    assert ["hunter2" in str(each["environment"]) for each in services.values()] == [False] * 3


def test_an_env_file_saved_on_windows_means_the_same(tmp_path):
    assert composed(tmp_path, "\ufeff" + EXAMPLE.replace("\n", "\r\n")) == composed(
        tmp_path, EXAMPLE
    )


def test_the_examples_options_add_postgresql_workers_mirrors_and_a_folder(tmp_path):
    uncommented = re.sub(
        r"^# (?=\w+=)", "", example_with(POSTGRES_PASSWORD="'p@$s/#1'"), flags=re.M
    )
    services = composed(tmp_path, uncommented)
    daemon, worker, database = map(services.get, ("daemon", "worker", "database"))

    image = dict(read_dockerfile())
    assert worker["command"] == ["publisher", "worker", "--port", image["EXPOSE"]]
    assert f"'127.0.0.1', {image['EXPOSE']})" in image["HEALTHCHECK"]
    assert worker["scale"] == 2 and "healthcheck" not in worker  # so the image's applies
    for key in ("build", "environment", "volumes", "stop_grace_period"):
        assert worker[key] == daemon[key]
    assert daemon["environment"]["DATABASE_URL"] == "postgresql://publisher@database/publisher"
    assert daemon["environment"]["PGPASSWORD"] == "p@$s/#1"
    assert database["environment"] == {"POSTGRES_USER": "publisher", "POSTGRES_PASSWORD": "p@$s/#1"}
    assert daemon["depends_on"]["database"]["condition"] == "service_healthy"
    assert "ports" not in worker | database
    mirrored = [*daemon["build"]["args"].values(), database["image"]]
    assert ["mirror.example.com" in each for each in mirrored] == [True] * 4
    assert daemon["build"]["args"]["POSTGRES_IMAGE"] == database["image"]
    assert daemon["volumes"][0]["source"] == str(tmp_path / "newsroom")


@pytest.fixture
def image():
    # Not in tmp_path, which no other user may enter.
    with tempfile.TemporaryDirectory() as root, PackageMirror() as mirror:
        # By a name, and so as a proxy, because pip trusts plain HTTP on loopback anyway.
        yield DockerImage(Path(root)).build(
            mirror.url, PIP_INDEX_URL="http://me:pw@mirror.test:81/"
        )


@contextmanager
def container(image, environment, log, until="daemon.started"):
    with log.open("w") as file, image.start(None, environment, stdout=file) as process:
        try:
            wait_for(lambda: until in log.read_text() or process.poll(), 180)
            assert process.poll() is None, log.read_text()
            yield process
        finally:
            process.kill()


def unpinned(image):
    pins = set(re.findall(r"^(\S+)==(\S+)", (ROOT / "constraints.txt").read_text(), re.MULTILINE))
    found = (path.stem.split("-") for path in image.root.glob("opt/*/lib/*/*/*.dist-info"))
    installed = {(canonicalize_name(name), version) for name, version in found}
    return {name for name, _ in installed - pins} - {"pip", "setuptools"}  # The base image's own.


def test_the_image_installs_makes_its_home_takes_commands_drains_and_restarts(
    image, site, model, tmp_path
):
    """One test, since each would pay for the install."""
    assert unpinned(image) == {"publisher-daemon"}
    home, log, agents = image.folder, tmp_path / "log", Agents(model)
    flags = f'--language en --interests "AI, 工具" --source {NewsFeed(site).url}'
    variables = example_with(TZ="Asia/Shanghai", PUBLISHER_INIT=flags, **model.env)
    environment = composed(tmp_path, variables)["daemon"]["environment"]

    home.chmod(0o500)
    assert "sudo chown" in image.run(code=2)
    home.chmod(0o700)
    told = image.run(None, environment | {"PUBLISHER_INIT": "--langauge zh"}, code=2)
    assert "--language" in told and "Correct .env" in told and not any(home.iterdir())

    def in_container(*arguments):
        command = ["publisher", *arguments, "--json"]
        return json.loads(image.run(command, environment, stderr=subprocess.DEVNULL))

    write, asked, may_answer = agents.writer, Event(), Event()
    agents.writer = lambda chat: asked.set() or (may_answer.wait(60) and write(chat))
    with container(image, environment, log) as daemon:
        assert "exec daemon publisher editors add NAME --role admin" in log.read_text()
        assert "/welcome#" in log.read_text()
        assert '"ok"' in image.run(image.health_check, {"HTTP_PROXY": site.url})
        assert in_container("editors", "list") == {"editors": []}
        assert in_container("editors", "add", "mei")["password"] not in log.read_text()
        with image.start(["publisher", "run"], environment) as trigger:
            assert asked.wait(120)
            trigger.kill()
        daemon.terminate()
        wait_for(lambda: "daemon.draining" in log.read_text())
        may_answer.set()
        assert daemon.wait(60) == 0
    image.run(image.health_check, code=1)

    workflow = home / "workflows/daily/workflow.yaml"
    assert (
        "工具" in workflow.read_text() and "Asia/Shanghai" in (home / "publisher.yaml").read_text()
    )
    workflow.write_text(workflow.read_text().replace('schedule: "', '# schedule: "'))
    files = {path: path.read_bytes() for path in (workflow, home / "publisher.yaml", home / ".env")}
    (home / "workflows").chmod(0)  # as if root had made it
    environment["PUBLISHER_INIT"] = "--language zh"
    with container(image, environment, log, until="standby.listening"):
        assert f"sudo chown -R {image.user.pw_uid} {home}" in log.read_text()
        assert "the settings have a mistake" in image.run(image.health_check, code=1)
        (home / "workflows").chmod(0o700)
        wait_for(lambda: "run.done" in log.read_text(), 120)
        assert len(in_container("drafts", "list")["articles"]) == len(agents.chats("writer")) == 3
    assert "Made a home" not in log.read_text() and "/welcome#" not in log.read_text()
    assert files == {path: path.read_bytes() for path in files}
    assert not any(model.api_key.encode() in content for content in files.values())
    image.run(
        ["python3", "-c", "import publisher.render.cover as c; c.draw_title_card('封面', 'zh')"]
    )
    image.run(["python3", "-c", "import procrastinate, psycopg"])
    image.run(["publisher", "worker", "--help"])
    assert "(PostgreSQL)" in image.run([image.root / "opt/postgres/bin/pg_dump", "--version"])


def test_systemd_accepts_the_unit_and_gives_it_time_to_drain(tmp_path):
    if not shutil.which("systemd-analyze"):
        skip_for_lack_of("systemd-analyze", "scripts/service-tools")
    text = (ROOT / "deploy/publisher.service").read_text()
    unit = tmp_path / "publisher.service"
    unit.write_text(text.replace("/opt/publisher/bin/publisher", shutil.which("true")))

    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)

    assert done.returncode == 0 and unit.name not in done.stderr, done.stderr
    assert int(re.search(r"TimeoutStopSec=(\d+)min", text)[1]) * 60 > MODEL_TIMEOUT
