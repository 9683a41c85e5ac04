"""The arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from featcomb_app.presets import Preset, TaskName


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


def intensity_range(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        low, high = map(float, text.split(","))
    except ValueError:
        raise typer.BadParameter(
            "give the values of black and white, such as 0,4095.", param_hint="--range"
        ) from None
    return low, high


def share(text: str) -> float:
    """
    >>> share("90%"), share("0,9")
    (0.9, 0.9)
    """
    typed = str(text).strip().replace(",", ".")
    try:
        value = float(typed.removesuffix("%")) / (100 if typed.endswith("%") else 1)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise typer.BadParameter("give a share from 0 to 1, or a percentage such as 90%.")
    return value


ModelFile = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model that 'train' saved.", show_default=False)
]
Data = Annotated[
    list[Path],
    typer.Argument(
        metavar="DATA",
        help="Folders of class folders, or lists of images and labels (CSV or Excel).",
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
    float,
    typer.Option(
        parser=share, metavar="P", help="Mark answers below this confidence, such as 90%, as unsure."
    ),
]
Task = Annotated[
    TaskName | None,
    typer.Option(
        "--task",
        case_sensitive=False,
        help="One class an image, several tags (multi-label), a number (regression), or anomalies from "
        "good images alone.  [default: classes]",
    ),
]
Target = Annotated[
    str | None, typer.Option(metavar="COLUMN,...", help="The columns of a list that hold the labels.")
]
Images = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The folder of the images that a list names.")
]
Range = Annotated[
    str | None,
    typer.Option(
        "--range", metavar="LOW,HIGH", help="The values of a high-depth image that are black and white."
    ),
]
Masks = Annotated[Path | None, typer.Option(metavar="DIR", help="Masks that show where the defects are.")]
Maps = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Write each image's heatmap here, as a gray PNG.")
]
