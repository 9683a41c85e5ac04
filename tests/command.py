"""The real command: in this process, which is quick, or in its own where start-up is the subject."""

import csv
import io
import json
import logging
import os
import subprocess
import sys
import warnings
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

from featcomb_app.cli import main, terminal

COMMAND = [sys.executable, "-m", "featcomb_app"]


def featcomb(*arguments, status=0, cwd=None, own_process=False, **environment):
    """Variables in ``environment`` are read at start-up, so they imply a process of its own."""
    arguments = list(map(str, arguments))
    if own_process or environment:
        done = subprocess.run(
            [*COMMAND, *arguments],
            capture_output=True,
            encoding="utf-8",
            cwd=cwd,
            env=os.environ | {"PYTHONIOENCODING": "utf-8"} | environment,
            timeout=600,
        )
    else:
        done = _in_this_process(arguments, cwd or ".")
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def _in_this_process(arguments, cwd):
    """What the command sets up is undone, so that the next test starts afresh."""
    output, errors = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    status = 0
    with ExitStack() as stack:
        for name in ("featcomb_app", "extractors", "distributed", "tifffile", "imagecodecs"):
            logger = logging.getLogger(name)
            stack.enter_context(patch.multiple(logger, handlers=[], disabled=False))
            stack.callback(logger.setLevel, logger.level)
        stack.enter_context(patch.dict(terminal.warnings, clear=True))
        with warnings.catch_warnings(), chdir(cwd), redirect_stdout(output), redirect_stderr(errors):
            try:
                main.main(arguments)
            except SystemExit as ending:
                status = ending.code or 0
    texts = (stream.buffer.getvalue().decode() for stream in (output, errors))
    return subprocess.CompletedProcess(arguments, status, *texts)


def featcomb_json(*arguments, **options):
    return json.loads(featcomb(*arguments, "--json", **options).stdout)


def error_of(*arguments, **options):
    last = featcomb(*arguments, status=1, **options).stderr.splitlines()[-1]
    assert last.startswith("Error: ")
    return last


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
