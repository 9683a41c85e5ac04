"""Makes the saved models: ``python -m tests.saved.make``.

They stand for the models that users hold. Make them anew only for a new format version, and keep the old.
"""

import json
from pathlib import Path

import numpy as np

from featcomb_app import ImageClassifier
from featcomb_app.presets import PRESETS
from tests.pictures import TEXTURES, labelled, photo_like, texture, tinted


def noisy(kind, seed):
    """Hard enough that several features are kept."""
    return (
        tinted(texture(kind, seed, 32), seed) * 0.3 + photo_like(32, 32, seed + 100 * len(kind)) * 0.7
    ).astype(np.uint8)


def answers(model):
    with np.load(Path(__file__).with_name("probes.npz")) as archive:
        images = archive["images"]
    return {
        "probabilities": model.predict_proba(images).round(5).tolist(),
        "familiarity": [round(prediction.familiarity, 3) for prediction in model.classify(images)],
    }


if __name__ == "__main__":
    folder, pinned = Path(__file__).parent, {}
    np.savez_compressed(folder / "probes.npz", images=labelled(noisy, [*TEXTURES, "rings"], [50, 51])[0])
    for preset in PRESETS:
        model = ImageClassifier(preset, cache=False).fit(*labelled(noisy, TEXTURES, range(10))).model_
        model.save(folder / f"{preset}.model")
        pinned[preset] = answers(model)
    (folder / "predictions.json").write_text(json.dumps(pinned) + "\n", encoding="utf-8")
