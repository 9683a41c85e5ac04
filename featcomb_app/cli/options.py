"""The arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from featcomb_app.presets import Preset


def whole_numbers(text: str | None, option: str, count: int | None = None) -> list[int] | None:
    if text is None:
        return None
    parts = [part.strip() for part in text.split(",")]
    if not all(part.isdecimal() for part in parts) or count not in (None, len(parts)):
        raise typer.BadParameter(
            f"give {count or 'one or more'} whole numbers, separated by commas.", param_hint=option
        )
    return [int(part) for part in parts]


def crop_box(text: str | None) -> tuple[int, int, int, int] | None:
    if (numbers := whole_numbers(text, "--crop", 4)) is None:
        return None
    x, y, width, height = numbers
    return x, y, width, height


ModelFile = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model that 'train' saved.", show_default=False)
]
Data = Annotated[
    list[Path],
    typer.Argument(
        metavar="DATA",
        help="Folders of class folders, or CSV lists of paths and labels.",
        show_default=False,
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON value.")]
Jobs = Annotated[int | None, typer.Option(min=1, metavar="N", help="Cores to use.  [default: all]")]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same result.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the feature cache.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Do the work on images on this Dask cluster.")
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The encoding of CSV lists.  [default: UTF-8]")
]
PresetName = Annotated[
    Preset | None,
    typer.Option(
        "--preset",
        case_sensitive=False,
        help="'default' is the most accurate, 'fast' suits bulk labelling, 'paper' follows the IAC paper.",
    ),
]
Features = Annotated[
    str | None,
    typer.Option(
        metavar="A,B | +C",
        help="Features to choose among, or with + to add, such as sift,colour or +hf:facebook/dinov2-small.",
    ),
]
Coding = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The coding of the bags of words, such as hard, llc or improved-fisher."
    ),
]
Pooling = Annotated[
    str | None, typer.Option(metavar="sum|max", help="How codes are pooled.  [default: by the coding]")
]
Words = Annotated[int | None, typer.Option(metavar="N", help="The vocabulary size of the bags of words.")]
Size = Annotated[
    int | None,
    typer.Option(metavar="N", help="Scale images to about N x N pixels in area.  [default: by the images]"),
]
Crop = Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="Look only at this region of every image.")]
GroupBySubfolder = Annotated[
    bool,
    typer.Option(
        "--group-by-subfolder",
        help="A class's subfolders are groups, such as patients, that are held out whole.",
    ),
]
MinConfidence = Annotated[
    float, typer.Option(min=0, max=1, metavar="P", help="Mark answers below this confidence as unsure.")
]
