"""The requests of the page of ``teach``. An image is asked for by its number, never by a path."""

import io
import time
from typing import Annotated, Any, Literal

from fastapi import Body, FastAPI, HTTPException, Response
from PIL import Image

from extractors.frame import displayable
from featcomb_app.files import real
from featcomb_app.images.decode import decode_to_shape, upright_size
from featcomb_app.images.thumbnail import thumbnail_jpeg
from featcomb_app.images.view import View
from featcomb_app.reports.thumbnails import with_heatmap
from featcomb_app.teaching.background import Background
from featcomb_app.teaching.browsing import Browser, Filter
from featcomb_app.teaching.session import Session
from featcomb_app.web.guard import json_response
from featcomb_app.web.hosting import new_app
from featcomb_app.web.saving import Saver

THUMBNAIL_SIDE = 320
MOST_LISTED = 200
#: A new batch waits this long for the guesses to take in the last decision.
CATCH_UP_SECONDS = 0.6

Rows = Annotated[list[int], Body(embed=True)]
Text = Annotated[str | None, Body()]
Number = Annotated[int, Body(ge=0)]


def teaching_app(session: Session, background: Background, saver: Saver, view: View) -> FastAPI:
    scripts = ["viewer.js", "look_alikes.js", "sidebar.js", "teach.js"]
    app = new_app("teach.html", ["cards.css", "teach.css"], scripts)
    latest = Browser(session, None)

    def browser() -> Browser:
        nonlocal latest
        if (found := latest).version != session.version or found.snapshot is not background.snapshot:
            latest = found = Browser(session, background.snapshot)
        return found

    def checked(rows: list[int]) -> list[int]:
        if not all(0 <= row < session.count for row in rows):
            raise HTTPException(404, "There is no such image.")
        return rows

    def answer(rows: list[int], **more: Any) -> Response:
        """The state of the whole session, and of some images."""
        is_current = background.is_current
        now = browser()
        state = {
            "version": now.version,
            "follows": background.follows,
            "task": session.task.name,
            "folder": session.folder.name,
            "list": str(session.list.path),
            "steps": session.next_steps,
            "is_learning": not (is_current or background.problem),
            "problem": background.problem,
            "saving": {"doing": saver.doing, "outcome": saver.outcome, "has_failed": saver.has_failed},
            "has_maps": bool(saver.model and saver.model.has_maps),
        }
        items = [now.item(row) for row in rows if row < session.count]
        return json_response({"state": state | now.overview, "items": items} | more)

    @app.post("/state")
    def state(ids: Rows) -> Response:
        session.follow_file()
        return answer(checked(ids))

    @app.post("/images")
    def images(
        view: Annotated[Filter | Literal["suggested", "alike"], Body()],
        count: Annotated[int, Body(ge=1, le=MOST_LISTED)],
        skipped: Rows,
        name: Text = None,
        anchor: Annotated[int | None, Body()] = None,
        offset: Number = 0,
    ) -> Response:
        checked([*skipped, anchor or 0])
        if view != "suggested" and view != "alike":
            rows = browser().filtered(view, name)
            return answer(rows[offset : offset + count].tolist(), total=len(rows))
        deadline, snapshot = time.monotonic() + CATCH_UP_SECONDS, background.snapshot
        while snapshot and background.follows != session.version and time.monotonic() < deadline:
            time.sleep(0.01)
        now = browser()
        if view == "alike":
            return answer(now.alike(anchor, count, name, skipped))
        return answer([], items=[now.item(*one) for one in now.suggested(count, name, skipped)])

    @app.post("/decide")
    def decide(ids: Rows, label: Text = None, left_out: Annotated[bool, Body()] = False) -> Response:
        session.decide(checked(ids), label, left_out=left_out)
        return answer(ids)

    @app.post("/boxes")
    def boxes(
        id: Number, boxes: Annotated[list[tuple[int, int, int, int]], Body(max_length=200)]
    ) -> Response:
        height, width = upright_size(session.paths[checked([id])[0]])
        if not all(0 <= x < x + w <= width and 0 <= y < y + h <= height for x, y, w, h in boxes):
            raise HTTPException(422, "A box must lie within the image.")
        session.draw(id, boxes)
        return answer([id])

    @app.post("/rename")
    def rename(old: Text = None, new: Text = None) -> Response:
        session.rename(old, new)
        return answer([])

    @app.post("/history/{step}")
    def history(step: Literal["undo", "redo"]) -> Response:
        return answer(session.replay(back=step == "undo")[:MOST_LISTED])

    @app.post("/save/{what}")
    def save(what: Literal["model", "labels"]) -> Response:
        saver.start(what)
        return answer([])

    @app.get("/image/{row}")
    def image(row: int, full: bool = False, map: bool = False) -> Response:
        path, headers = session.paths[checked([row])[0]], {"Cache-Control": "private, max-age=600"}
        if not real(path).is_relative_to(session.folder):  # It may have become a link since.
            raise HTTPException(404, "That image lies outside the folder.")
        if not full:
            jpeg = thumbnail_jpeg(path, THUMBNAIL_SIDE, view)
            return Response(jpeg, headers=headers, media_type="image/jpeg")
        whole = (0, 0, *upright_size(path)[::-1])
        picture = Image.fromarray(displayable(decode_to_shape(path, crop=whole, view=view)[0]))
        if map and (model := saver.model):
            picture = with_heatmap(picture, Image.fromarray(model.map_of(path)))
        picture.save(content := io.BytesIO(), "PNG", compress_level=0)  # It has no network to cross.
        return Response(content.getvalue(), headers={"Cache-Control": "no-store"}, media_type="image/png")

    return app
