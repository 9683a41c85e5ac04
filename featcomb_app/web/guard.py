"""Who may ask: no other site's page, by any name or origin, and nobody without the token, if there is one."""

import ipaddress
import json
import secrets
from collections.abc import Collection
from typing import Any
from urllib.parse import urlsplit

from fastapi import Response
from starlette.datastructures import Headers, QueryParams
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


def json_response(value: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """In ASCII, since a file's name may not be valid Unicode."""
    return Response(json.dumps(value, allow_nan=False), status, headers, "application/json")


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


class Guard:
    """``names`` are those that the machine may be called by. With ``is_public``, so are all addresses."""

    def __init__(
        self, app: ASGIApp, *, token: str | None, names: Collection[str] = (), is_public: bool = False
    ) -> None:
        self._app, self._token, self._is_public = app, token, is_public
        self._names = {name.lower() for name in names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not self._is_own(host):
            return json_response({"detail": "The Host header names another site."}, 403)
        if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            return json_response({"detail": "Pages of other sites may not use this one."}, 403)
        if self._token is None:
            return None
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        given = bearer if scheme.lower() == "bearer" else QueryParams(scope["query_string"]).get("token", "")
        if secrets.compare_digest(given.encode(errors="replace"), self._token.encode()):
            return None
        detail = "The token is missing or wrong. Use the whole address that featcomb printed."
        return json_response({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})

    def _is_own(self, host: str) -> bool:
        try:
            parts = urlsplit(f"//{host}")
            name, _ = parts.hostname or "", parts.port
        except ValueError:
            return False
        is_known = is_loopback(name) or name in self._names or (self._is_public and bool(_address(name)))
        return is_known and parts.netloc == host and "@" not in host


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
