import pytest

from vdm_bench.support.atomic import staged_folder, write_atomically


def fail(*arguments):
    raise OSError("disk full")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    write_atomically(tmp_path / "file", "old")
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match="disk full"):
        write_atomically(tmp_path / "file", "new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "old"}


def test_a_staged_folder_replaces_another_only_on_request_and_on_success(tmp_path):
    def stage(text, then=lambda: None, **options):
        with staged_folder(tmp_path / "out", **options) as draft:
            (draft / "file").write_text(text)
            then()

    stage("first")
    with pytest.raises(OSError, match="not empty"):
        stage("second")
    with pytest.raises(OSError, match="disk full"):
        stage("third", fail, replace=True)
    assert (tmp_path / "out" / "file").read_text() == "first"
    stage("fourth", replace=True)
    assert [path.read_text() for path in tmp_path.glob("*/file")] == ["fourth"]
