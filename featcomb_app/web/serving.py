"""The requests that ``serve`` answers. Images come only as bytes: no path or URL is ever read."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import fields, make_dataclass, replace
from typing import Annotated, Any

import msgspec
from fastapi import FastAPI, HTTPException, Query, Request, Response
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

from featcomb_app.model import postprocessing
from featcomb_app.tasks.prediction import Prediction
from featcomb_app.web.guard import json_response
from featcomb_app.web.hosting import new_app
from featcomb_app.web.warm_model import WarmModel

MOST_IMAGES = 256
#: So many requests may be in hand at once, with bodies of so many times the limit in all.
MOST_REQUESTS, MOST_BODIES = 128, 4
UPLOAD_SECONDS = 60

_BYTES = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "properties": {"image": {"type": "array", "items": _BYTES}}}
_BODY = {"application/octet-stream": {"schema": _BYTES}, "multipart/form-data": {"schema": _FORM}}
#: Only to describe ``Prediction.as_json``.
_Row: Any = make_dataclass(
    "Prediction",
    [(one.name, one.type, one) for one in map(copy, fields(Prediction)) if one.name != "heatmap"]
    + [("box", tuple[int, int, int, int] | None, None)],
)
_REFUSALS = {
    400: "The request holds no image, or asks for what this model can't give.",
    401: "The token is missing or wrong.",
    403: "The Host or the Origin header names another site.",
    408: "The body came too slowly.",
    413: "The body is over the limit.",
    422: "No image could be read, or a parameter is wrong.",
    503: "Too many requests are waiting. Try again.",
}


class _Admission:
    """Counts the requests in hand and their bytes, so that overload is refused before it takes memory."""

    def __init__(self, body_limit: int) -> None:
        self._limit, self._requests, self._bytes = body_limit, 0, 0

    @contextmanager
    def place(self, request: Request) -> Iterator[AsyncGenerator[bytes, None]]:
        """Gives the body in pieces. One of unknown length is counted as it comes."""
        held = 0

        def hold(size: int) -> None:
            nonlocal held
            if size > self._limit:
                raise HTTPException(
                    413, f"The body is over the limit of {self._limit >> 20} MB (--max-body)."
                )
            more = max(size - held, 0)
            if self._requests > MOST_REQUESTS or self._bytes + more > MOST_BODIES * self._limit:
                raise HTTPException(503, _REFUSALS[503], {"Retry-After": "1"})
            held, self._bytes = held + more, self._bytes + more

        async def pieces() -> AsyncGenerator[bytes, None]:
            size = 0
            async for piece in request.stream():
                hold(size := size + len(piece))
                yield piece

        self._requests += 1
        try:
            hold(int(request.headers.get("content-length", 0)))
            yield pieces()
        finally:
            self._requests, self._bytes = self._requests - 1, self._bytes - held


def serving_app(model: WarmModel, body_limit: int) -> FastAPI:
    app = new_app("serve.html", ["serve.css"], ["serve.js"], openapi_url="/openapi.json")
    admission = _Admission(body_limit)
    responses: dict[int | str, Any] = {status: {"description": cause} for status, cause in _REFUSALS.items()}
    responses[200] = {"model": list[_Row], "description": "What `featcomb classify --json` prints."}

    @app.post(
        "/classify",
        operation_id="classify",
        responses=responses,
        openapi_extra={"requestBody": {"required": True, "content": _BODY}},
    )
    async def classify(
        request: Request,
        top: Annotated[int, Query(ge=1, description="How many of the likeliest classes to list.")] = 1,
        explain: Annotated[bool, Query(description="Name similar training images too.")] = False,
        min_confidence: Annotated[float, Query(ge=0, le=1, description="Below this is unsure.")] = 0.0,
    ) -> Response:
        """Takes one image as the body, or several as the files of a form."""
        with admission.place(request) as body:
            names, images = zip(*await _images(request, body), strict=True)
            answers = await model.classify(list(images), postprocessing.Request(top, explain, min_confidence))
        rows = [replace(one, path=name).as_json() for one, name in zip(answers, names, strict=True)]
        if all(one.status == "error" for one in answers):
            return json_response({"detail": f"Can't read the image: {answers[0].note}", "rows": rows}, 422)
        return json_response(msgspec.to_builtins(rows))

    @app.get("/health", operation_id="health")
    async def health() -> Response:
        """The model in use. `problem` says why, if its file was replaced by one that is not."""
        summary = model.predictor.summary
        about = {
            "model": model.path.name,
            "digest": model.digest,
            "task": summary.task,
            "classes": summary.classes,
        }
        return json_response(
            {"status": "ok", **about, "max_body_bytes": body_limit, "problem": model.problem}
        )

    return app


async def _images(request: Request, body: AsyncGenerator[bytes, None]) -> list[tuple[str, bytes]]:
    """Each with its name, which is only ever text."""
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
                return [("-", b"".join([piece async for piece in body]))]
            form = await MultiPartParser(request.headers, body, max_files=MOST_IMAGES).parse()
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, _REFUSALS[408]) from None
    except (MultiPartException, ValueError) as error:
        raise HTTPException(400, f"Can't read the form: {error}") from error
    files = [value for _, value in form.multi_items() if isinstance(value, UploadFile)]
    images = [(file.filename or "-", await file.read()) for file in files]
    await form.close()
    if not images:
        raise HTTPException(400, "The form holds no file. Send the image itself, as in: curl -F image=@a.jpg")
    return images
