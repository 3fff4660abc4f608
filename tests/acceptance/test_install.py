import zipfile

from tests.support.installed import SHIPPED


def test_the_wheel_holds_every_module_prompt_theme_and_migration(wheel):
    project = wheel.parent
    files = (path for name in SHIPPED for path in (project / name).rglob("*") if path.is_file())
    wanted = {"publisher/" + str(f.relative_to(project)).removeprefix("publisher/") for f in files}

    assert wanted - set(zipfile.ZipFile(wheel).namelist()) == set()
