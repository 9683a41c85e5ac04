"""How a command ends: its tables, its page if --report asks for one, and last its advice."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from featcomb_app.cli import terminal
from featcomb_app.cli.terminal import say, say_table, tell
from featcomb_app.files import check_writable, replacing

if TYPE_CHECKING:
    from featcomb_app.reports.advice.advice import Advice
    from featcomb_app.reports.context import Context, Words
    from featcomb_app.reports.tables import Table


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


def reading_options(given: dict[str, Any], *more: str) -> "Words":
    """Those of a command's parameters that say how its data is read, as they are typed."""
    words: list[str | Path] = []
    for name in ("target", "images", *more, "crop", "intensity_range", "group_by_subfolder", "encoding"):
        if value := given[name]:
            words.append("--" + name.removeprefix("intensity_").replace("_", "-"))
            if isinstance(value, tuple):
                words.append(",".join(f"{number:.15g}" for number in value))
            elif value is not True:
                words.append(Path(value) if name in ("images", "masks") else value)
    return tuple(words)


def write_report(page: str, *records: object, context: "Context") -> None:
    """``page`` names a function of ``reports.pages``, which is loaded only if a report is wanted."""
    if context.report:
        from featcomb_app.reports import pages

        html = getattr(pages, page)(*records, replace(context, warnings=tuple(terminal.warnings)))
        with replacing(context.report) as file:
            file.write(html.encode())
        tell(f"Wrote the report {context.report}")


def say_tables(*tables: "Table") -> None:
    for table in tables:
        if table.rows:
            say()
            say(f"{table.title}:")
            numbers = [column for column in range(len(table.header)) if column not in table.words]
            say_table(table.header, [row.cells for row in table.rows], numbers=numbers)


def say_advice(advice: "Advice") -> None:
    say()
    say(f"{advice.figure.name}: {advice.figure.value} {advice.figure.detail}".rstrip() + ".")
    for sentence in (*advice.caveats, *advice.verdict):
        say(f"  {sentence}")
    if advice.steps:
        say("What to do next:")
    for number, step in enumerate(advice.steps, 1):
        say(f"  {number}. {step.text}")
        if step.command:
            say(f"       {step.command_line()}")
