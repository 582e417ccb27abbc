import os
import stat
import subprocess
import sys

import pytest

from classwright import InputError, files
from classwright.extras import needs_extra
from classwright.files import atomic_write, check_output, write_bytes


@pytest.fixture(params=["nameless", "named"])
def older(request, tmp_path, monkeypatch):
    """A file to replace, on a system with nameless drafts and on one without."""
    if request.param == "named":
        monkeypatch.setattr(files, "_open_nameless", lambda folder: None)
    path = tmp_path / "out.bin"
    path.write_bytes(b"older")
    return path


def test_the_older_file_stays_until_the_new_one_is_whole(older):
    with atomic_write(older) as stream:
        stream.write(b"newer")
        stream.flush()
        assert older.read_bytes() == b"older"
    assert older.read_bytes() == b"newer"
    assert list(older.parent.iterdir()) == [older]


def test_an_interruption_leaves_only_the_older_file(older):
    with pytest.raises(KeyboardInterrupt), atomic_write(older) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert older.read_bytes() == b"older"
    assert list(older.parent.iterdir()) == [older]


def test_permissions_are_the_usual_ones_or_the_older_files(older):
    fresh = older.with_name("fresh.bin")
    write_bytes(fresh, b"new")
    assert fresh.stat().st_mode == older.stat().st_mode
    older.chmod(0o600)
    write_bytes(older, b"new")
    assert stat.S_IMODE(older.stat().st_mode) == 0o600


def test_a_link_is_written_through(older):
    link = older.with_name("latest.bin")
    link.symlink_to(older)
    write_bytes(link, b"newer")
    assert link.is_symlink()
    assert older.read_bytes() == b"newer"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_bytes(pipe, b"rows")
    assert os.read(reader, 10) == b"rows"
    assert pipe.is_fifo()
    os.close(reader)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a hidden draft is left")
def test_a_killed_writer_leaves_nothing_behind(tmp_path):
    path = tmp_path / "out.bin"
    path.write_bytes(b"older")
    script = (
        "import os, sys; from classwright.files import atomic_write\n"
        "with atomic_write(sys.argv[1]) as stream: stream.write(bytes(10**6)); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -9
    assert path.read_bytes() == b"older"
    assert list(tmp_path.iterdir()) == [path]


def test_outputs_that_cannot_work_are_refused_beforehand(tmp_path):
    table = tmp_path / "table.csv"
    table.touch()
    os.link(table, tmp_path / "alias.csv")
    for path, cause in [
        (tmp_path, "is a folder"),
        (tmp_path / "absent" / "out.csv", "there is no folder"),
        (tmp_path / "alias.csv", "would replace"),
    ]:
        with pytest.raises(InputError, match=cause):
            check_output(path, [None, table])


def test_a_missing_extra_names_the_install_command():
    with pytest.raises(InputError, match=r'pip install "\.\[onnx\]"'), needs_extra("onnx"):
        import not_installed_anywhere  # noqa: F401
