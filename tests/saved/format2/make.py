"""Makes the saved models of format 2, one of each task: ``python -m tests.saved.format2.make``.

They stand for the models that users hold. Once the format is released, never make them anew.
"""

import json
import tempfile
from pathlib import Path

import numpy as np

import featcomb_app
from featcomb_app import ImageClassifier, ImageRegressor
from tests.pictures import TEXTURES, dots, flaw_place, inspection_folder, labelled, surface, tagged
from tests.saved.make import noisy

FOLDER = Path(__file__).parent
NAMES = ("classes", "tags", "number", "defects", "anomaly")


def answers(model, name):
    with np.load(FOLDER / "probes.npz") as archive:
        predictions = model.classify(list(archive[name]))
    return [
        {
            "label": one.label,
            "box": one.box and list(one.box),
            "values": [
                round(value, 4)
                for value in (*dict(sorted(one.top.items())).values(), one.value)
                if value is not None
            ],
            "margins": [round(value, 3) for value in (one.familiarity, one.score) if value is not None],
        }
        for one in predictions
    ]


def models(scratch):
    marks = np.random.default_rng(0).random((24, 3)) < 0.4
    parts = inspection_folder(scratch, range(12), range(100, 108), masks=True)
    # The names that no other saved model holds are given, so that what they compute is pinned too.
    return {
        "classes": ImageClassifier("fast", cache=False).fit(*labelled(noisy, TEXTURES, range(8))).model_,
        "tags": ImageClassifier(features="spot_colours,band_colours", cache=False)
        .fit([tagged(np.array(TEXTURES)[row], seed) for seed, row in enumerate(marks)], marks)
        .model_,
        "number": ImageRegressor(features="blobs", cache=False)
        .fit([dots(count, count) for count in range(24)], range(24))
        .model_,
        "defects": featcomb_app.train(parts, features="gvh,hog180", max_rejected=0.1, cache=False),
        "anomaly": featcomb_app.train(parts / "good", task="anomaly", cache=False),
    }


if __name__ == "__main__":
    parts = [surface(50)[0], surface(51, flaw_place(51))[0]]
    np.savez_compressed(
        FOLDER / "probes.npz",
        classes=labelled(noisy, TEXTURES, [50])[0],
        tags=[tagged(TEXTURES[:count], 50) for count in range(4)],
        number=[dots(count, 50) for count in (0, 7, 20)],
        defects=parts[1:],
        anomaly=parts[1:],
    )
    with tempfile.TemporaryDirectory() as scratch:
        made = models(Path(scratch))
    for name, model in made.items():
        model.save(FOLDER / f"{name}.model")
    pinned = {name: answers(model, name) for name, model in made.items()}
    (FOLDER / "predictions.json").write_text(json.dumps(pinned) + "\n", encoding="utf-8")
