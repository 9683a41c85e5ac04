"""The arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer

from featcomb_app.cli.terminal import progress
from featcomb_app.presets import Preset, TaskName


def for_api(command: typer.Context, *own: str) -> dict[str, Any]:
    """A command's parameters, less its ``own``, for the function of the API that takes the same ones."""
    given = {name: value for name, value in command.params.items() if name not in ("as_json", "report", *own)}
    if "no_cache" in given:
        given["cache"] = not given.pop("no_cache")
    return given | {"progress": progress}


def whole_numbers(text: str, count: int | None = None) -> tuple[int, ...]:
    parts = [part.strip() for part in text.split(",")]
    if not all(part.isdecimal() for part in parts) or count not in (None, len(parts)):
        raise typer.BadParameter(f"give {count or 'one or more'} whole numbers, separated by commas.")
    return tuple(map(int, parts))


def _crop_box(text: str) -> tuple[int, ...]:
    return whole_numbers(text, 4)


def _intensity_range(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(","))
    except ValueError:
        raise typer.BadParameter("give the values of black and white, such as 0,4095.") from None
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


ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model that 'train' saved.")]
Folder = Annotated[Path, typer.Argument(metavar="FOLDER", help="Images, at any depth.")]
Data = Annotated[
    list[Path],
    typer.Argument(metavar="DATA", help="Folders of class folders, or lists of labels (CSV or Excel)."),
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
    str | None, typer.Option(metavar="NAME", help="The coding of the bags of words, such as hard or llc.")
]
Pooling = Annotated[
    str | None, typer.Option(metavar="sum|max", help="How codes are pooled.  [default: by the coding]")
]
Words = Annotated[int | None, typer.Option(metavar="N", help="The vocabulary size of the bags of words.")]
Size = Annotated[
    int | None,
    typer.Option(metavar="N", help="Scale images to about N x N pixels in area.  [default: by the images]"),
]
Crop = Annotated[Any, typer.Option(parser=_crop_box, metavar="X,Y,W,H", help="Look only at this region.")]
GroupBySubfolder = Annotated[
    bool,
    typer.Option("--group-by-subfolder", help="Hold out each subfolder of a class (a patient, say) whole."),
]
MinConfidence = Annotated[
    float,
    typer.Option(parser=share, metavar="P", help="Answers below this confidence, such as 90%, are unsure."),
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
    Any,
    typer.Option(
        "--range",
        parser=_intensity_range,
        metavar="LOW,HIGH",
        help="The values of a high-depth image that are black and white.",
    ),
]
Masks = Annotated[Path | None, typer.Option(metavar="DIR", help="Masks that show where the defects are.")]
Maps = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Write each image's heatmap here, as a gray PNG.")
]
