import subprocess
import zipfile

from tests.support.installed import SHIPPED, copy_of_the_project, install


def test_the_wheel_holds_every_module_prompt_theme_and_migration(wheel):
    project = wheel.parent
    files = (path for name in SHIPPED for path in (project / name).rglob("*") if path.is_file())
    wanted = {"publisher/" + str(f.relative_to(project)).removeprefix("publisher/") for f in files}

    assert wanted - set(zipfile.ZipFile(wheel).namelist()) == set()


def runs_its_own_demo(home, program):
    home.program = [program]
    where = [program.with_name("python"), "-c", "import publisher; print(publisher.__file__)"]
    code = subprocess.check_output(where, cwd=home.path, text=True)
    assert code.startswith(str(program.parents[1]))
    assert home.json("demo")["status"] == "done"


def test_the_installed_wheel_runs_the_demo(home, installed):
    runs_its_own_demo(home, installed)


def test_an_install_from_a_git_url_is_whole_and_runs_the_demo(home, wheel, tmp_path):
    project = copy_of_the_project(tmp_path / "project")
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
        subprocess.run([*git, *command], check=True, cwd=project)

    program = install(f"git+{project.as_uri()}", tmp_path / "env")

    [packages] = tmp_path.glob("env/lib/python*/site-packages")
    shipped = [name for name in zipfile.ZipFile(wheel).namelist() if name.startswith("publisher/")]
    assert [name for name in shipped if not (packages / name).is_file()] == []
    runs_its_own_demo(home, program)
