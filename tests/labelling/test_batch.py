import csv
import json
import os
from pathlib import Path

import pytest

from featcomb_app.datasets.reading import read_dataset
from featcomb_app.errors import FeatcombError
from featcomb_app.labelling.batch import Batch
from featcomb_app.labelling.job import Job
from featcomb_app.labelling.loop import label_images
from featcomb_app.labelling.sorting import RECORD
from featcomb_app.tasks.prediction import Prediction, Region
from featcomb_app.tasks.registry import TASKS

#: Each file holds the label and status that `predict` gives it.
FILES = {"=a, é.png": "=cat ok", "b.png": " error", "x/c.png": "007 unsure", "y/c.png": "007 unfamiliar"}
OUT = Path("labels.csv")


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, answer in FILES.items():
        (path := Path("photos", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(answer.encode())


def predict(paths):
    for path in paths:
        label, status = path.read_bytes().decode().split(" ")
        yield Prediction(str(path), label, 0.75 if label else None, status, "" if label else 'a "bad"\nfile')


def run(
    out=OUT, *, folder="photos", identity="model", predict=predict, task="classes", resume=False, **options
):
    job = Job(predict, Path(folder), Path(out), TASKS[task], identity, **options)
    return label_images(Batch(job, resume=resume))


def interrupt(out=OUT, **options):
    rows = run(out, **options)
    next(rows), next(rows)
    rows.close()


def files(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != RECORD)
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def test_rows_stream_to_a_partial_file_and_resolve_from_its_folder():
    rows = run("out/l.csv")
    next(rows)
    assert Path("out/l.csv.partial").read_bytes().count(b"\n") == 2 and not Path("out/l.csv").exists()
    assert len(list(rows)) == 3 and files("out") == ["l.csv"]
    with Path("out/l.csv").open(encoding="utf-8-sig", newline="") as file:
        written = list(csv.reader(file))
    assert written[:3] == [
        ["path", "label", "confidence", "status", "note", "predicted", "reviewed"],
        ["../photos/=a, é.png", "'=cat", "0.7500", "ok", "", "'=cat", ""],
        ["../photos/b.png", "", "", "error", 'a "bad"\nfile', "", ""],
    ]


@pytest.mark.parametrize(
    ("out", "unreviewed", "reviewed"),
    [("photos/l.csv", b",\r\n", b",yes\r\n"), ("l.jsonl", b'"reviewed": ""', b'"reviewed": true')],
)
def test_reviewed_output_is_training_input(out, unreviewed, reviewed):
    list(run(out))
    with pytest.raises(FeatcombError, match="guesses"):
        read_dataset([out], purpose="train")
    Path(out).write_bytes(Path(out).read_bytes().replace(unreviewed, reviewed))
    images = read_dataset([out], purpose="train").examples
    assert [image.label for image in images] == ["=cat", "007", "007"]
    assert all(image.source.is_file() for image in images)


def test_a_name_that_is_not_utf8_reads_back():
    try:
        Path(os.fsdecode(b"photos/\xe9.png")).write_bytes(b"cat ok")
    except (OSError, UnicodeError):
        pytest.skip("this system does not allow such names")
    list(run())
    OUT.write_bytes(OUT.read_bytes().replace(b"cat,\r\n", b"cat,yes\r\n"))
    assert [image.source.is_file() for image in read_dataset([OUT], purpose="train").examples] == [True, True]


@pytest.mark.parametrize("out", [OUT, Path("labels.jsonl")])
def test_resuming_from_any_byte_gives_the_unbroken_file(out, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    predictions, whole = list(run(out)), out.read_bytes()
    for cut in range(len(whole) + 1):
        out.unlink()
        interrupt(out)
        Path(f"{out}.partial").write_bytes(whole[:cut])
        assert list(run(out, resume=True)) == predictions
        assert out.read_bytes() == whole


@pytest.mark.parametrize(("added", "expected"), [("z.png", 3), ("a.png", 4)])
def test_resuming_keeps_the_rows_before_the_first_change(added, expected):
    interrupt()
    Path("photos", added).write_bytes(b"cat ok")
    asked = []
    list(run(resume=True, predict=lambda paths: predict(asked.append(path) or path for path in paths)))
    list(run("unbroken.csv"))
    assert len(asked) == expected and OUT.read_bytes() == Path("unbroken.csv").read_bytes()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "--resume"),
        ({"resume": True, "identity": "other"}, "different model"),
        ({"resume": True, "folder": "photos/x"}, "different folder"),
        ({"resume": True, "sort_into": Path("sorted")}, "different --sort-into"),
    ],
)
def test_an_unfinished_run_is_continued_only_by_its_like(options, cause):
    interrupt()
    before = Path("labels.csv.partial").read_bytes()
    with pytest.raises(FeatcombError, match=cause):
        next(run(**options))
    assert Path("labels.csv.partial").read_bytes() == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "--overwrite"),
        ({"resume": True}, "nothing to resume"),
        ({"overwrite": True, "folder": "empty"}, "No images"),
        ({"overwrite": True, "folder": "broken"}, "could be read"),
        ({"overwrite": True, "sort_into": OUT}, "Can't write"),
        ({"overwrite": True, "sort_into": Path("photos")}, "being labelled"),
    ],
)
def test_an_earlier_file_survives_a_failed_run(options, cause):
    Path("empty").mkdir()
    Path("broken").mkdir()
    Path("broken/a.png").write_bytes(b" error")
    OUT.write_bytes(b"corrected")
    with pytest.raises(FeatcombError, match=cause):
        list(run(**options))
    assert [path.read_bytes() for path in Path().glob("labels*")] == [b"corrected"]


def test_leave_to_overwrite_lasts_only_while_the_file_is_unchanged():
    OUT.write_bytes(b"old")
    interrupt(overwrite=True)
    assert len(list(run(resume=True))) == len(FILES)

    rows = run(overwrite=True)
    next(rows)
    OUT.write_bytes(b"corrected meanwhile")
    for attempt in (rows, run(resume=True)):
        with pytest.raises(FeatcombError, match="has changed"):
            list(attempt)
    assert OUT.read_bytes() == b"corrected meanwhile"


def test_sorting_inside_the_folder_survives_a_break_and_is_not_labelled():
    sorted_folder = Path("photos/z")
    interrupt(sort_into=sorted_folder)
    assert len(list(run(resume=True, sort_into=sorted_folder))) == len(FILES)
    assert files(sorted_folder) == ["=cat/=a, é.png", "_unfamiliar/y/c.png", "_unsure/007/x/c.png"]


def test_the_current_folder_can_be_labelled(monkeypatch):
    monkeypatch.chdir("photos/x")
    list(run(folder="."))
    assert OUT.read_bytes().splitlines()[1].startswith(b"c.png,007,")


@pytest.mark.parametrize("options", [{}, {"resume": True}, {"overwrite": True}])
def test_a_second_run_on_the_same_output_is_refused(options):
    first = run()
    next(first)
    with pytest.raises(FeatcombError, match="Another run"):
        next(run(**options))
    list(first), list(run("alone.csv"))
    assert OUT.read_bytes() == Path("alone.csv").read_bytes()


@pytest.mark.parametrize("out", ["out/l.csv", "out/l.jsonl"])
def test_extra_columns_follow_the_usual_ones_and_are_resumed(out):
    asked = []

    def measure(paths):
        for path in paths:
            asked.append(path)
            found = {"score": 1 / 3, "regions": [Region((1, 2, 3, 4), 0.5)], "map": "photos/maps/m.png"}
            answer = Prediction(str(path), -2.5, None, "ok", low=-3.0, high=1e-9, **found)
            yield Prediction(str(path), "", None, "error", "bad") if path.name == "b.png" else answer

    Path("photos/maps").mkdir()
    Path("photos/maps/m.png").touch()
    columns = ("score", "box", "map", "low", "high")
    options = {"predict": measure, "task": "number", "extra_columns": columns, "maps": Path("photos/maps")}
    interrupt(out, **options)
    assert next(iter(list(run(out, resume=True, **options)))).box == (1, 2, 3, 4)
    assert len(asked) == len(FILES)
    last = Path(out).read_text(encoding="utf-8").splitlines()[-1]
    if out.endswith(".csv"):
        assert last == '../photos/y/c.png,-2.5,,ok,,-2.5,,0.3333333,"1,2,3,4",../photos/maps/m.png,-3,1e-09'
    else:
        assert [json.loads(last)[key] for key in ("label", "map", "low")] == [
            -2.5,
            "../photos/maps/m.png",
            -3,
        ]
    with pytest.raises(FeatcombError, match="gives numbers"):
        next(run("other.csv", sort_into=Path("sorted"), **options))
