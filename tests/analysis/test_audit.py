from pathlib import Path

import numpy as np
from PIL import Image

import featcomb_app
from tests.command import featcomb, featcomb_json
from tests.pictures import save, texture, texture_folder


def names(paths):
    return sorted(Path(path).name for path in paths)


def test_each_planted_fault_is_found(tmp_path):
    data = texture_folder(tmp_path / "data", range(16))
    texture_folder(data, range(4), ["rings"])
    save(texture("stripes", 50), data / "checks" / "wrong.png")
    save(texture("checks", 1), data / "checks" / "copy.bmp")
    Image.fromarray(texture("blobs", 2)).resize((96, 96)).save(data / "stripes" / "strayed.jpg", quality=85)
    save(np.zeros((48, 48), np.uint8), data / "blobs" / "black.png")
    save(texture("stripes", 3), texture_folder(tmp_path / "other", [90]) / "stripes" / "leaked.png")

    result = featcomb_json("audit", data, "--against", tmp_path / "other", "--report", tmp_path / "page.html")
    first = {Path(one["path"]).name: (one["label"], one["suggested"]) for one in result["suspects"][:2]}
    assert first == {"wrong.png": ("checks", "stripes"), "strayed.jpg": ("stripes", "blobs")}
    assert sorted(map(names, result["duplicates"])) == [
        ["blobs-2.png", "strayed.jpg"],
        ["checks-1.png", "copy.bmp"],
    ]
    assert list(map(names, result["conflicts"])) == [["blobs-2.png", "strayed.jpg"]]
    assert names(result["outliers"][:1]) == ["black.png"] and result["small_classes"] == {"rings": 4}
    assert [names([leak["path"], leak["other"]]) for leak in result["leaks"]] == [
        ["leaked.png", "stripes-3.png"]
    ]
    assert "wrong.png" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "wrong.png: checks, but looks like stripes" in featcomb("audit", data).stdout


def test_a_large_set_is_audited_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr("featcomb_app.learning.solvers.landmarks.EXACT_LIMIT", 30)
    wrong = save(texture("stripes", 50), texture_folder(tmp_path, range(20)) / "checks" / "wrong.png")
    assert featcomb_app.audit(tmp_path, preset="fast").suspects[0].path == str(wrong)
