"""Listening on a port, and the pages that are given out there."""

import errno
import os
import socket
from contextlib import suppress
from urllib.parse import quote

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.types import ASGIApp

from featcomb_app.errors import FeatcombError
from featcomb_app.reports.assets import assets, policy_hash
from featcomb_app.web.guard import json_response

_POLICY = (
    "default-src 'none'; img-src 'self' blob: data:; connect-src 'self'; style-src {}; script-src {}; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


def listen(host: str, port: int) -> socket.socket:
    """Port 0 is any free one."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, UnicodeError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        if number == errno.EADDRINUSE:
            raise FeatcombError(f"Port {port} is in use. Choose another with --port.") from error
        cause = os.strerror(number) if number in errno.errorcode else "no such address"
        raise FeatcombError(f"Can't listen on {host}, port {port}: {cause}. Choose another.") from error
    # Connections inherit this. Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket, token: str | None) -> str:
    host, port = listener.getsockname()[:2]
    host = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{host}:{port}/" + (f"?token={quote(token, safe='')}" if token else "")


def run(app: ASGIApp, listener: socket.socket) -> None:
    """Until Ctrl-C or a signal to end. Requests that have begun are answered first."""
    config = uvicorn.Config(
        app,
        log_level="error",
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=10,
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def new_app(page: str, styles: list[str], scripts: list[str], *, openapi_url: str | None = None) -> FastAPI:
    """With its page at ``/``. FastAPI's own pages are left out, as they load scripts from the network."""
    from importlib.metadata import version

    app = FastAPI(
        title="featcomb", version=version("featcomb"), openapi_url=openapi_url, docs_url=None, redoc_url=None
    )
    style = assets("theme.css", "dark.css", *styles)
    script = assets("tasks.js", "cards.js", "common.js", *scripts)
    html = assets(page).replace("<style></style>", f"<style>{style}</style>", 1)
    html = html.replace("<script></script>", f'<script type="module">{script}</script>', 1)
    headers = {"Content-Security-Policy": _POLICY.format(policy_hash(style), policy_hash(script))}

    @app.get("/", include_in_schema=False)
    async def front_page() -> Response:
        return Response(html, headers=headers | {"Cache-Control": "no-store"}, media_type="text/html")

    @app.exception_handler(FeatcombError)
    async def refused(request: Request, error: FeatcombError) -> Response:
        return json_response({"detail": str(error)}, 400)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        causes = (f"{one['loc'][-1]}: {one['msg']}." for one in error.errors())
        return json_response({"detail": " ".join(causes)}, 422)

    return app
