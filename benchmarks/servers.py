"""Starting ``teach`` or ``serve``, and asking it over one connection."""

import http.client
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit


@dataclass
class Server:
    address: SplitResult
    process: subprocess.Popen

    def __post_init__(self) -> None:
        self._connection = http.client.HTTPConnection(self.address.netloc)

    def ask(self, path: str, body: Any = None) -> Any:
        """A dictionary is sent as JSON. Gives JSON parsed, and anything else as bytes."""
        headers = {"Content-Type": "application/json"} if isinstance(body, dict) else {}
        content = json.dumps(body).encode() if headers else body
        self._connection.request("POST" if body else "GET", f"{path}?{self.address.query}", content, headers)
        response = self._connection.getresponse()
        if response.status != 200:
            raise SystemExit(f"{path}: {response.status} {response.read()!r}")
        return (
            json.load(response)
            if response.headers.get_content_type() == "application/json"
            else response.read()
        )

    @property
    def megabytes(self) -> float:
        """Its resident memory now, on Linux."""
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


@contextmanager
def started(*arguments: object, **environment: object) -> Iterator[Server]:
    command = [sys.executable, "-m", "featcomb_app", *map(str, arguments), "--port", "0"]
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables) as process:
        try:
            yield Server(urlsplit(process.stdout.readline().strip()), process)
        finally:
            process.kill()
