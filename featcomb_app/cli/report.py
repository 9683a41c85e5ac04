"""How a command ends: its tables, its page if --report asks for one, and last its advice."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from featcomb_app.cli import terminal
from featcomb_app.cli.terminal import say, say_table, tell
from featcomb_app.files import check_writable, replacing

if TYPE_CHECKING:
    from featcomb_app.reports.advice.advice import Advice, Words
    from featcomb_app.reports.context import PageContext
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


def given_options(**values: str | Path | bool | None) -> "Words":
    """Those that were given, as they are typed."""
    words: list[str | Path] = []
    for name, value in values.items():
        if value:
            words += [f"--{name.replace('_', '-')}", *([] if isinstance(value, bool) else [value])]
    return tuple(words)


def write_report(page: str, *records: object, context: "PageContext") -> None:
    """``page`` names a function of ``reports.pages``, which is loaded only if a report is wanted."""
    if (path := context.inputs.report) is None:
        return
    from dataclasses import replace

    from featcomb_app.reports import pages

    with replacing(path) as file:
        file.write(
            getattr(pages, page)(*records, replace(context, warnings=tuple(terminal.warnings))).encode()
        )
    tell(f"Wrote the report {path}")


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
