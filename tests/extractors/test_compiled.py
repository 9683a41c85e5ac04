import os
import subprocess
import sys

import pytest

LOOPS = """
from extractors.compiled import compiled

@compiled
def total(values):
    return 2 * values.sum()
"""
PROGRAM = """
import logging, numpy, extractors
logging.basicConfig(level=logging.INFO)
extractors.__path__.append(".")
from extractors.loops import total
print(total(numpy.ones(3)))
"""


@pytest.fixture
def run(tmp_path, pytestconfig):
    (tmp_path / "loops.py").write_text(LOOPS)
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"], str(tmp_path / "home"))
    environment["PYTHONPATH"] = str(pytestconfig.rootpath)

    def result_and_whether_it_compiled():
        command = [sys.executable, "-B", "-c", PROGRAM]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
        )
        return float(done.stdout), "Compiling" in done.stderr

    return result_and_whether_it_compiled


def test_a_read_only_installation_compiles_once_and_again_when_the_loop_changes(run, tmp_path):
    (tmp_path / "__pycache__").touch()  # Root may write in any folder, so a file takes its place.
    assert [run(), run()] == [(6, True), (6, False)]
    (tmp_path / "loops.py").write_text(LOOPS.replace("2 *", "10 *"))
    assert run() == (30, True)


def test_a_loop_runs_where_nothing_can_be_written(run, tmp_path):
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    assert run() == (6, True)
