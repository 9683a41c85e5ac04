import errno
import subprocess
import sys

import pytest

from featcomb_app.errors import FeatcombError
from featcomb_app.files import check_writable, locked, replacing


def test_a_replaced_file_has_ordinary_permissions(tmp_path):
    with replacing(path := tmp_path / "new" / "model") as file:
        file.write(b"new")
        assert not path.exists()
    (ordinary := tmp_path / "ordinary").touch()
    assert (path.read_bytes(), path.stat().st_mode) == (b"new", ordinary.stat().st_mode)


@pytest.mark.parametrize(
    ("error", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), FeatcombError)],
)
def test_a_failure_keeps_the_earlier_file_and_leaves_nothing_else(tmp_path, error, raised):
    (path := tmp_path / "model").write_bytes(b"old")
    with pytest.raises(raised), replacing(path) as file:
        file.write(b"new")
        raise error
    assert [entry.read_bytes() for entry in tmp_path.iterdir()] == [b"old"]


def test_impossible_destinations_are_refused(tmp_path):
    with pytest.raises(FeatcombError, match="is a folder"):
        check_writable(tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(FeatcombError, match="Can't write"):
        check_writable(tmp_path / "file" / "model")


def test_a_lock_holds_while_its_process_lives_and_leaves_no_file(tmp_path):
    code = (
        "import pathlib, sys, featcomb_app.files as files\n"
        "with files.locked(pathlib.Path(sys.argv[1])): print(flush=True), input()"
    )
    out = tmp_path / "labels.csv"
    with subprocess.Popen(
        [sys.executable, "-c", code, out], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        with pytest.raises(FeatcombError, match="Another run"), locked(out):
            pass
        holder.kill()
    with locked(out):
        pass
    assert not list(tmp_path.iterdir())
