"""A page's Content Security Policy allows its own script and style, by their hashes, and no other."""

import base64
import hashlib


def policy_hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
