import os
import secrets
import sys
import threading
import webbrowser
from pathlib import Path
from typing import Annotated, Literal

import typer

from featcomb_app.cli import options
from featcomb_app.cli.terminal import tell
from featcomb_app.errors import FeatcombError

Labels = Annotated[
    Path | None, typer.Option(metavar="CSV", help="The list of labels.  [default: taught.csv in FOLDER]")
]
StartingModel = Annotated[
    Path | None, typer.Option("--model", metavar="MODEL", help="Start from this model's guesses.")
]
TaughtTask = Annotated[
    Literal["classes", "tags", "number"] | None,
    typer.Option(case_sensitive=False, help="What an image is given.  [default: as before, or classes]"),
]


def teach(
    folder: options.Folder,
    labels: Labels = None,
    model: StartingModel = None,
    task: TaughtTask = None,
    good: Annotated[
        str | None, typer.Option(metavar="CLASS", help="The class of good images, for the saved model.")
    ] = None,
    crop: options.Crop = None,
    intensity_range: options.Range = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="[default: any free one]", show_default=False)
    ] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    jobs: options.Jobs = None,
) -> None:
    """Label a folder in your browser, by active learning: a model learns as you go.

    Each decision is saved at once, in a list that 'train' reads. Run it again to go on.
    """
    import featcomb_app
    from featcomb_app.files import locked
    from featcomb_app.parallel.workers import Workers
    from featcomb_app.teaching.background import Background
    from featcomb_app.teaching.label_list import DEFAULT_NAME
    from featcomb_app.teaching.session import Session, check_folder
    from featcomb_app.web import hosting
    from featcomb_app.web.guard import Guard
    from featcomb_app.web.saving import Saver, Training
    from featcomb_app.web.teaching import teaching_app

    check_folder(folder)
    if labels is None and not os.access(folder, os.W_OK):
        raise FeatcombError(f"{folder} is read-only. Name a list in another place with --labels.")
    labels = labels or folder / DEFAULT_NAME
    start = featcomb_app.load(model, intensity_range=intensity_range) if model else None
    with hosting.listen("127.0.0.1", port) as listener, locked(labels), Workers(jobs) as workers:
        session = Session(folder, labels, task, start)
        session.list.check_place()
        view = session.view(crop, intensity_range)
        if not labels.exists() and (taken := session.take_subfolders()):
            tell(f"Took {taken} labels from the subfolders' names. If those are no labels, press Undo.")
        background, token = Background(session, view, workers), secrets.token_urlsafe(24)
        saver = Saver(session, background, Training(view, model, good, jobs))
        app = Guard(teaching_app(session, background, saver, view), token=token)
        tell(f"Teaching {session.count} images. Every decision goes to {labels}. Ctrl-C stops. Open:")
        print(address := hosting.address_of(listener, token), flush=True)
        if not no_browser and _has_screen():
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        hosting.run(app, listener)
        background.stop()
    tell(f"{len(session.labels)} labels are in {labels}.")


def _has_screen() -> bool:
    """Without one, a text browser would take over the terminal."""
    return sys.stdout.isatty() and (
        sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ))
    )
