from itertools import count
from pathlib import Path

from featcomb_app.cli import options
from featcomb_app.cli.classify import classify
from featcomb_app.cli.evaluate import evaluate
from featcomb_app.cli.label import label
from featcomb_app.cli.terminal import say
from featcomb_app.cli.train import train


def demo(jobs: options.Jobs = None) -> None:
    """Train on tiles of sample photographs, and label others. Then find cracks in a wall.

    It needs no network, and writes under data/demo and models in the current folder.
    """
    from featcomb_app.datasets.demo_tiles import write_tiles, write_wall

    folder, model = Path("data", "demo"), Path("models", "demo.model")
    # An earlier label file may hold corrections, so it is left as it is.
    names = (folder / f"labels{f'-{number}' if number > 1 else ''}.csv" for number in count(1))
    labels = next(path for path in names if not any(folder.glob(f"{path.name}*")))
    report = labels.with_suffix(".html")
    write_tiles(folder)

    say(f"$ featcomb train {folder / 'train'} -o {model}")
    train([folder / "train"], model, jobs=jobs)
    say()
    say(f"$ featcomb label {model} {folder / 'test'} -o {labels} --report {report}")
    label(model, folder / "test", labels, jobs=jobs, report=report)
    say()
    say(f"$ featcomb evaluate {model} {folder / 'test'}")
    evaluate(model, [folder / "test"], jobs=jobs)
    say()

    wall, model = folder / "wall", model.with_name("wall.model")
    write_wall(wall)
    say(f"$ featcomb train {wall / 'good'} --task anomaly -o {model}")
    train([wall / "good"], model, task="anomaly", jobs=jobs)
    say()
    say(f"$ featcomb classify {model} {wall / 'new' / '*.png'} --maps {wall / 'maps'}")
    classify(model, sorted((wall / "new").glob("*.png")), maps=wall / "maps", jobs=jobs)
    say()
    say(f"Open {report} to review the labels. For your own images: featcomb train photos -o photos.model")
