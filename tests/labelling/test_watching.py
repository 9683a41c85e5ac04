import shutil
from itertools import islice

import pytest

import featcomb_app
from featcomb_app.errors import FeatcombError
from featcomb_app.labelling import watching
from featcomb_app.labelling.job import Job
from featcomb_app.labelling.loop import label_images
from featcomb_app.model.postprocessing import Request
from featcomb_app.parallel.workers import Workers
from tests.command import error_of, rows_of
from tests.pictures import save, texture, texture_folder
from tests.running import running


@pytest.mark.slow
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


def watch(model, folder, out, **options):
    job = Job.of(featcomb_app.load(model), folder, out, Request(**options), Workers(1))
    return label_images(watching.Watch(job))


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(watching, "QUIET_SECONDS", 0)
    monkeypatch.setattr(watching, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(watching, "POLL_SECONDS", 0)


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_a_file_that_stays_unreadable_gets_one_error_row(name, model_path, tmp_path, impatient):
    (tmp_path / "a.png").write_text("no image")

    def next_row(out=tmp_path / name):
        return next(watch(model_path, tmp_path, out))

    assert next_row().status == "error"
    save(texture("blobs", 50), tmp_path / "b.png")
    assert next_row().label == "blobs"
    assert (tmp_path / name).read_text().count("a.png") == 1
    (tmp_path / name).write_text("someone's own notes\n")
    with pytest.raises(FeatcombError, match="not a label file"):
        next_row()


def test_another_model_is_named_and_one_of_other_classes_is_refused(
    model_path, train_folder, tmp_path, impatient, caplog
):
    inbox, out = tmp_path / "inbox", tmp_path / "out.csv"

    def arrives(model, seed):
        save(texture("checks", seed), inbox / f"{seed}.png")
        return next(watch(model, inbox, out)).label

    assert (
        arrives(model_path, 1) == arrives(model_path, 2) == "checks" and "different model" not in caplog.text
    )
    featcomb_app.train(train_folder, features="lbp").save(tmp_path / "retrained")
    assert arrives(tmp_path / "retrained", 3) == "checks"
    assert "2 row(s) in" in caplog.text and "different model" in caplog.text
    others = texture_folder(tmp_path / "others", range(4), ["rings", "blobs"])
    featcomb_app.train(others, features="lbp").save(tmp_path / "foreign")
    before = out.read_bytes()
    with pytest.raises(FeatcombError, match="different model, which gave checks"):
        arrives(tmp_path / "foreign", 4)
    assert out.read_bytes() == before


def test_what_the_model_cannot_give_is_refused_before_any_file_arrives(model_path, tmp_path):
    (tmp_path / "inbox").mkdir()
    command = "label", model_path, tmp_path / "inbox", "-o", tmp_path / "out.csv", "--watch"
    assert "no heatmaps" in error_of(*command, "--maps", tmp_path / "maps")
    assert not (tmp_path / "out.csv").exists()


def test_drift_is_reported_while_watching(model_path, tmp_path, impatient, caplog):
    for seed in range(8):
        save(texture("checks", seed) // 50, tmp_path / "inbox" / f"{seed}.png")
    rows = watch(model_path, tmp_path / "inbox", tmp_path / "out.csv")
    assert [one.status for one in islice(rows, 8)] == ["unfamiliar"] * 8
    assert caplog.text.count("would be usual") == 1 and "a black frame" in caplog.text
