"""The real command, in a process of its own."""

import csv
import json
import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "featcomb_app"]


def featcomb(*arguments, status=0, cwd=None, **environment):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        env=os.environ | {"PYTHONIOENCODING": "utf-8"} | environment,
        timeout=600,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def featcomb_json(*arguments, **options):
    return json.loads(featcomb(*arguments, "--json", **options).stdout)


def error_of(*arguments, **options):
    last = featcomb(*arguments, status=1, **options).stderr.splitlines()[-1]
    assert last.startswith("Error: ")
    return last


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
