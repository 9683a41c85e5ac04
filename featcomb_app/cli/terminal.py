"""Results to standard output; progress and warnings to standard error. Users' text is never markup."""

import json
import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from featcomb_app.images.formats import silence_decoders
from featcomb_app.text import printable

#: Those shown so far, in order. A report repeats them.
warnings: dict[str, None] = {}
MOST_REMEMBERED = 1000


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.levelno < logging.WARNING:
            tell(message)
        elif message not in warnings:
            if len(warnings) < MOST_REMEMBERED:
                warnings[message] = None
            tell(f"Warning: {message}")


def set_up() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    for package in ("featcomb_app", "extractors"):
        logging.getLogger(package).addHandler(_Messages())
        logging.getLogger(package).setLevel(logging.INFO)
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # Its failures reach the user as our errors.
    silence_decoders()


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def say(text: str = "") -> None:
    print(printable(text))


def say_json(value: Any) -> None:
    import msgspec

    print(json.dumps(msgspec.to_builtins(value), indent=2, allow_nan=False))


def say_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, numbers: Sequence[int] = ()
) -> None:
    """Plain columns that are never cut short or wrapped; those listed in ``numbers`` are aligned right."""
    from rich.cells import cell_len

    lines = [list(header), *([printable(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [
            gap + cell if at in numbers else cell + gap
            for at, (cell, gap) in enumerate(zip(line, gaps, strict=True))
        ]
        print(("  " + "  ".join(cells)).rstrip())


def progress(items: Iterable[Any], description: str, total: int | None) -> Iterable[Any]:
    return _with_bar(items, description, total) if sys.stderr.isatty() else items


def _with_bar(items: Iterable[Any], description: str, total: int | None) -> Iterator[Any]:
    bars = _bars()
    task = bars.add_task(description, total=total)
    bars.start()
    try:
        for item in items:
            yield item
            bars.advance(task)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


@cache
def _bars() -> Any:
    import atexit

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    bars = Progress(
        *columns, console=Console(stderr=True, markup=False), transient=True, redirect_stdout=False
    )
    atexit.register(bars.stop)  # An error must not leave the cursor hidden.
    return bars
