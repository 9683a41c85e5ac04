"""The ``featcomb`` command."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from featcomb_app.cli import (
    audit,
    classify,
    compare,
    demo,
    evaluate,
    inspect,
    label,
    serve,
    suggest,
    teach,
    terminal,
    train,
)
from featcomb_app.errors import FeatcombError
from featcomb_app.parallel.allocator import keep_freed_memory

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for command in (
    train.train,
    teach.teach,
    suggest.suggest,
    classify.classify,
    label.label,
    serve.serve,
    evaluate.evaluate,
    inspect.inspect,
    audit.audit,
    compare.compare,
    demo.demo,
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("featcomb", version("featcomb"))
        raise typer.Exit


@app.callback()
def featcomb(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Turn a folder of labelled images into a classifier, on any CPU, with nothing to download.

    Start with 'featcomb demo', or with 'featcomb train photos -o photos.model'.
    """


def run() -> None:
    """The entry point. It tunes the process, which is the command's alone."""
    # The work is spread over images, so BLAS would start its own threads only to leave them idle.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage, and searching them would slow a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    keep_freed_memory()
    main(sys.argv[1:])


def main(arguments: list[str]) -> None:
    terminal.set_up()
    try:
        app(arguments, prog_name="featcomb")
    except (FeatcombError, OSError) as error:
        terminal.tell(f"Error: {error}")
        sys.exit(1)
    except Exception as error:
        if not _is_lack_of_memory(error):
            raise
        terminal.tell("Error: there is not enough memory. Lower --jobs or --size, or use --preset fast.")
        sys.exit(1)


def _is_lack_of_memory(error: Exception) -> bool:
    """OpenCV has one class of error, which tells the cause only in its text."""
    is_opencv = "cv2" in sys.modules and isinstance(error, sys.modules["cv2"].error)
    signs = ("Insufficient memory", "Failed to allocate", "bad_alloc", "bad allocation")
    return isinstance(error, MemoryError) or (is_opencv and any(sign in str(error) for sign in signs))
