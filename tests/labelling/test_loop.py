import numpy as np

import featcomb_app
from tests.command import rows_of
from tests.pictures import save


def test_the_result_counts_the_files_rows(model_path, test_folder, tmp_path, caplog):
    result = featcomb_app.label(model_path, test_folder, tmp_path / "labels.csv", jobs=1)
    rows = rows_of(result.out)
    assert result.images == len(rows) == result.statuses.total() == 18
    assert {name: counts.total() for name, counts in result.per_class.items()} == dict.fromkeys(
        ("blobs", "checks", "stripes"), 6
    )
    assert "would be usual" not in caplog.text


def test_a_run_of_unfamiliar_images_says_so_with_its_cause(model_path, tmp_path, caplog):
    for number in range(8):
        save(np.full((48, 48), number % 2, np.uint8), tmp_path / "dark" / f"{number}.png")
    result = featcomb_app.label(model_path, tmp_path / "dark", tmp_path / "labels.csv", jobs=1)
    assert result.causes == {"a black frame": 8}
    assert "8 of 8 images (100%) are unfamiliar" in caplog.text and "a black frame" in caplog.text
