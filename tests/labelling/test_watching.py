import shutil

import pytest

import featcomb_app
from featcomb_app.errors import FeatcombError
from featcomb_app.labelling import watching
from featcomb_app.model.predictor import Request
from featcomb_app.parallel.workers import Workers
from tests.command import error_of, rows_of
from tests.pictures import save, texture
from tests.running import running


def test_files_are_labelled_once_when_whole_and_across_a_kill(model_path, tmp_path):
    inbox, out = tmp_path / "inbox", tmp_path / "out.csv"
    first = save(texture("checks", 50), inbox / "first.png")
    whole = save(texture("stripes", 50), inbox / "slow.jpg").read_bytes()
    (inbox / "slow.jpg").write_bytes(whole[:-300])
    shutil.copy(first, inbox / "late.png.part")
    command = ("label", model_path, inbox, "-o", out, "--watch", "--jobs", 1, "--sort-into", inbox / "sorted")
    with running(*command) as process:
        assert "first.png: checks" in process.stdout.readline()
        assert "Another run" in error_of(*command)
        (inbox / "slow.jpg").write_bytes(whole)
        assert "slow.jpg: stripes" in process.stdout.readline()
    with out.open("ab") as file:
        file.write(b"inbox/late.png,che")
    (inbox / "late.png.part").rename(inbox / "late.png")
    with running(*command) as process:
        assert "late.png: checks" in process.stdout.readline()
    assert [row["path"] for row in rows_of(out)] == ["inbox/first.png", "inbox/slow.jpg", "inbox/late.png"]
    assert len(list((inbox / "sorted").rglob("*.*g"))) == 3


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_a_file_that_stays_unreadable_gets_one_error_row(name, model_path, tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "QUIET_SECONDS", 0)
    monkeypatch.setattr(watching, "PATIENCE_SECONDS", 0)
    (tmp_path / "a.png").write_text("no image")

    def next_row(out=tmp_path / name):
        model = featcomb_app.load(model_path)
        return next(watching.watch_folder(model, tmp_path, out, request=Request(), workers=Workers(1)))

    assert next_row().status == "error"
    save(texture("blobs", 50), tmp_path / "b.png")
    assert next_row().label == "blobs"
    assert (tmp_path / name).read_text().count("a.png") == 1
    (tmp_path / name).write_text("someone's own notes\n")
    with pytest.raises(FeatcombError, match="not a label file"):
        next_row()
