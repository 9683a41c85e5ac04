"""The static files that the offline reports and the served pages share. Every page has them inline."""

import base64
import hashlib
from functools import cache
from importlib.resources import files


@cache
def assets(*names: str) -> str:
    folder = files("featcomb_app") / "web" / "static"
    return "".join((folder / name).read_text(encoding="utf-8") for name in names)


def policy_hash(text: str) -> str:
    """A page's Content Security Policy allows its own script and style, by their hashes, and no other."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
