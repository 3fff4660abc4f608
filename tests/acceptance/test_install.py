import zipfile

from tests.support.installed import SHIPPED, install, make_git_repository


def test_the_wheel_holds_every_module_prompt_theme_and_migration(wheel):
    project = wheel.parent
    files = (path for name in SHIPPED for path in (project / name).rglob("*") if path.is_file())
    wanted = {"publisher/" + str(f.relative_to(project)).removeprefix("publisher/") for f in files}

    assert wanted - set(zipfile.ZipFile(wheel).namelist()) == set()


def test_an_install_from_a_git_url_has_the_same_files_as_the_wheel(wheel, tmp_path):
    install(make_git_repository(tmp_path / "project"), tmp_path / "env")

    [packages] = tmp_path.glob("env/lib/python*/site-packages")
    shipped = [name for name in zipfile.ZipFile(wheel).namelist() if name.startswith("publisher/")]
    assert shipped
    assert [name for name in shipped if not (packages / name).is_file()] == []
