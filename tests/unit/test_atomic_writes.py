import pytest

from publisher.config.files import write_atomically


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    file = tmp_path / "note.md"
    write_atomically(file, b"old")
    file.chmod(0o640)
    write_atomically(file, b"new")
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"new", 0o640)
    assert list(tmp_path.iterdir()) == [file]


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (taken := tmp_path / "note.md").mkdir()
    with pytest.raises(IsADirectoryError):
        write_atomically(taken, b"new")
    assert list(tmp_path.iterdir()) == [taken]
