import os
import stat

import pytest

from foldwise.files import write_atomically

pytestmark = pytest.mark.skipif(os.name != "posix", reason="modes, links and pipes")


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_link_is_followed_and_the_mode_kept(tmp_path, mode):
    file, link = tmp_path / "file", tmp_path / "link"
    link.symlink_to("file")
    write_atomically(link, b"old")
    file.chmod(mode)
    write_atomically(link, b"new")
    assert link.is_symlink() and file.read_bytes() == b"new"
    assert stat.S_IMODE(file.stat().st_mode) == mode
    assert set(tmp_path.iterdir()) == {file, link}


def test_a_failure_leaves_what_was_there(tmp_path):
    file = tmp_path / "file"
    file.write_bytes(b"old")
    with pytest.raises(TypeError):
        write_atomically(file, "not bytes")
    assert list(tmp_path.iterdir()) == [file] and file.read_bytes() == b"old"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(tmp_path / "pipe", b"new")
        assert reader.read() == b"new"
