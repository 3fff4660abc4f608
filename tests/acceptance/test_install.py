import subprocess
import zipfile

from tests.support.installed import SHIPPED, copy_of_the_project, install


def test_the_wheel_holds_every_module_prompt_theme_and_migration(wheel, tmp_path):
    project = copy_of_the_project(tmp_path)
    files = (path for name in SHIPPED for path in (project / name).rglob("*") if path.is_file())
    wanted = {"publisher/" + str(f.relative_to(project)).removeprefix("publisher/") for f in files}

    assert wanted - set(zipfile.ZipFile(wheel).namelist()) == set()


def test_an_install_from_a_git_url_runs_the_demo(home, tmp_path):
    project = copy_of_the_project(tmp_path / "project")
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
        subprocess.run([*git, *command], check=True, cwd=project)

    home.program = [install(f"git+{project.as_uri()}", tmp_path / "env")]

    where = [
        tmp_path / "env/bin/python",
        "-c",
        "import publisher.workflows as w; print(w.__file__)",
    ]
    assert subprocess.check_output(where, cwd=home.path, text=True).startswith(
        str(tmp_path / "env")
    )
    assert home.json("demo")["status"] == "done"
