import importlib
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

LOOPS = """
import numpy as np
from extractors.compiled import compiled

@compiled
def _twice(value) -> float:
    return 2 * value

@compiled
def scale(values, factor, out) -> int:
    for i in range(values.shape[0]):
        for j in range(values.shape[1]):
            out[i, j] = _twice(values[i, j]) * factor
    return values.size

@compiled
def allocating(out) -> None:
    out[:] = np.cumsum(np.ones(len(out)))
"""
PROGRAM = """
import sys, numpy as np, loops
out = np.zeros((1, 2))
{call}
print(out.sum(), "numba" in sys.modules)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "loops.py").write_text(LOOPS)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


def run(folder, call="loops.scale(np.ones((1, 2)), 3, out)"):
    command = [sys.executable, "-B", "-c", PROGRAM.format(call=call)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout.strip()


def test_any_layout_and_type_gives_the_plain_result(folder):
    scale, whole = importlib.import_module("loops").scale, np.arange(48).reshape(6, 8)
    floats = whole.astype(np.float32)
    for values in (whole, whole.T, whole[::-2, 1::3], whole[:0], floats, np.broadcast_to(floats[0], (3, 8))):
        for factor in (-3, np.float32(0.5)):
            out = np.zeros(values.shape)
            assert scale(values, factor, out) == values.size
            np.testing.assert_array_equal(out, 2 * values * factor)


def test_a_later_run_needs_no_numba_until_the_loop_changes(folder):
    assert [run(folder), run(folder)] == ["12.0 True", "12.0 False"]
    (folder / "loops.py").write_text(LOOPS.replace("2 * value", "5 * value"))
    assert run(folder) == "30.0 True"


def test_damaged_code_is_compiled_again_and_never_run(folder):
    run(folder)
    (kept,) = folder.glob("__pycache__/*.loop")
    kept.write_bytes(kept.read_bytes()[:-200])
    assert [run(folder), run(folder)] == ["12.0 True", "12.0 False"]


def test_a_read_only_installation_keeps_its_code_in_the_users_cache(folder, monkeypatch):
    shutil.rmtree(folder / "__pycache__", ignore_errors=True)
    (folder / "__pycache__").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    assert [run(folder), run(folder)] == ["12.0 True", "12.0 False"]


def test_a_loop_that_needs_numbas_runtime_is_not_kept(folder):
    assert [run(folder, "loops.allocating(out[0])") for _ in range(2)] == ["3.0 True"] * 2
