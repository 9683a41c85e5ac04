from itertools import count
from pathlib import Path

import typer

from featcomb_app.cli import options
from featcomb_app.cli.terminal import say


def demo(command: typer.Context, jobs: options.Jobs = None) -> None:
    """Train on tiles of sample photographs, and label others. Then find cracks in a wall.

    It needs no network, and writes under data/demo and models in the current folder.
    """
    from featcomb_app.datasets.demo_tiles import write_tiles, write_wall

    def run(*words: str | Path, images: Path | None = None) -> None:
        say(" ".join(map(str, ["$ featcomb", *words, *([images / "*.png"] if images else [])])))
        more = [*(sorted(images.glob("*.png")) if images else []), *(["--jobs", jobs] if jobs else [])]
        if status := command.find_root().command.main(list(map(str, [*words, *more])), standalone_mode=False):
            raise typer.Exit(status)
        say()

    folder, model = Path("data", "demo"), Path("models", "demo.model")
    # An earlier label file may hold corrections, so it is left as it is.
    names = (folder / f"labels{f'-{number}' if number > 1 else ''}.csv" for number in count(1))
    labels = next(path for path in names if not any(folder.glob(f"{path.name}*")))
    report = labels.with_suffix(".html")
    write_tiles(folder)
    run("train", folder / "train", "-o", model)
    run("label", model, folder / "test", "-o", labels, "--report", report)
    run("evaluate", model, folder / "test")

    wall, model = folder / "wall", model.with_name("wall.model")
    write_wall(wall)
    run("train", wall / "good", "--task", "anomaly", "-o", model)
    run("classify", model, "--maps", wall / "maps", images=wall / "new")
    say(f"Open {report} to review the labels. For your own images: featcomb train photos -o photos.model")
