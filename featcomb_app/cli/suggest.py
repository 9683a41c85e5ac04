from typing import Annotated

import typer

from featcomb_app.cli import options
from featcomb_app.cli.teach import Labels, StartingModel, TaughtTask
from featcomb_app.cli.terminal import say, say_json


def suggest(
    command: typer.Context,
    folder: options.Folder,
    labels: Labels = None,
    count: Annotated[int, typer.Option(min=1, metavar="N", help="How many images to choose.")] = 12,
    model: StartingModel = None,
    task: TaughtTask = None,
    crop: options.Crop = None,
    intensity_range: options.Range = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Name the images that are most worth labelling next.

    They are those that 'teach' would show: at first a cover of the folder, and then varied doubtful ones.
    """
    from featcomb_app import api

    chosen = api.suggest(**options.for_api(command))
    if as_json:
        say_json(chosen)
    else:
        for one in chosen:
            say(f"{one.path}: {one.reason}")
