import ast
import os
import re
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


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_cache_file_is_made_again(run, tmp_path, suffix, kept):
    run()
    (file,) = tmp_path.rglob(f"*.{suffix}")
    os.truncate(file, int(kept * file.stat().st_size))
    assert [run(), run()] == [(6, True), (6, False)]


def test_no_loop_uses_a_loop_or_a_constant_of_another_file(pytestconfig):
    """Numba would keep running the old code after that file was edited."""
    loops = 0
    for package in ("extractors", "featcomb_app"):
        for path in (pytestconfig.rootpath / package).rglob("*.py"):
            tree = ast.parse(path.read_text(encoding="utf-8"))
            foreign = names_from_other_files(tree)
            for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
                if {"compiled", "subroutine"} & set(map(ast.unparse, function.decorator_list)):
                    loops += 1
                    assert not foreign & names_in(*function.body, *function.args.defaults), (
                        path,
                        function.name,
                    )
    assert loops > 40


def names_in(*nodes):
    return {one.id for node in nodes for one in ast.walk(node) if isinstance(one, ast.Name)}


def names_from_other_files(tree):
    """Those that are imported from the project, and the constants that are computed from them."""
    foreign = set()
    for node in tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom) and re.search(
            "extractors|featcomb_app", ast.unparse(node)
        ):
            foreign |= {(alias.asname or alias.name).split(".")[0] for alias in node.names}
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value and foreign & names_in(node.value):
            foreign |= names_in(*getattr(node, "targets", None) or [node.target])
    return foreign
