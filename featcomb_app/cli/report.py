"""The --report option, and writing its page."""

from pathlib import Path
from typing import Annotated

import typer

from featcomb_app.cli.terminal import tell
from featcomb_app.files import check_writable, replacing


def _checked(path: Path | None) -> Path | None:
    if path is not None:
        # The suffix keeps a slip from putting a page in the place of a model or a label file.
        if path.suffix.lower() not in (".html", ".htm"):
            raise typer.BadParameter("the name must end in .html.")
        check_writable(path)
    return path


Report = Annotated[
    Path | None,
    typer.Option(metavar="OUT.html", help="Also write a page that opens offline.", callback=_checked),
]


def write_report(path: Path | None, page: str, *records: object) -> None:
    """``page`` names a function of ``reports.pages``, which is loaded only if a report is wanted."""
    if path is None:
        return
    from featcomb_app.reports import pages

    with replacing(path) as file:
        file.write(getattr(pages, page)(*records).encode())
    tell(f"Wrote the report {path}")
