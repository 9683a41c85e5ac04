"""Commands that run until they are stopped."""

import subprocess
import tempfile
import time
from contextlib import contextmanager

import httpx

from tests.command import COMMAND


def until(condition, seconds=90):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end
        time.sleep(0.05)
    return result


@contextmanager
def running(*arguments):
    """It ends by a kill, which must lose nothing."""
    command = [*COMMAND, *map(str, arguments)]
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, encoding="utf-8") as process,
    ):
        try:
            yield process
        finally:
            process.kill()
            errors.seek(0)
            print(said := errors.read().decode())
        assert "Traceback" not in said


@contextmanager
def client_of(*arguments):
    """Of a command that prints its address, which the client keeps as ``address``."""
    with running(*arguments, "--port", 0, "--jobs", 2) as process:
        address = httpx.URL(process.stdout.readline().strip())
        headers = {"Authorization": f"Bearer {token}"} if (token := address.params.get("token")) else {}
        base = address.copy_with(query=None)
        with httpx.Client(base_url=base, headers=headers, timeout=240, trust_env=False) as client:
            client.address = address
            yield client
