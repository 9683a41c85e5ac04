import shutil
from pathlib import Path

import pytest

from featcomb_app.datasets.examples import Decision
from featcomb_app.datasets.label_rows import earlier_rows
from featcomb_app.errors import FeatcombError
from featcomb_app.tasks.labels import Tags
from tests.datasets.labelled import LABEL_HEADER, dataset, labels

MENDED = {"cat/a.png": "dog", "dog/b.png": "dog", "new/c.png": "cat"}


@pytest.fixture(autouse=True)
def project(write):
    write("work/old/photos/cat/a.png", "work/old/photos/dog/b.png", "work/old/new/c.png")


@pytest.fixture
def corrections(write):
    def corrections(name, *rows, earlier=()):
        lines = [",".join(row.values()) for row in earlier_rows(earlier)]
        lines += [f"{path},{label},0.5,ok,,guess,{mark[0] if mark else 'yes'}" for path, label, *mark in rows]
        return write(name, text=LABEL_HEADER + "\n".join(lines))

    return corrections


@pytest.mark.parametrize("change", [shutil.copytree, shutil.move])
@pytest.mark.parametrize("saved_in", ["home/Downloads", "work/old", "elsewhere/fresh"])
@pytest.mark.parametrize("start", ["", "../", "old/", "{}/work/old/", "C:\\Users\\old\\"])
def test_corrections_follow_the_folder(corrections, tmp_path, change, saved_in, start):
    change("work/old", "elsewhere/fresh")
    start = start.format(tmp_path)
    file = corrections(f"{saved_in}/c.csv", (f"{start}photos/cat/a.png", "dog"), (f"{start}new/c.png", "cat"))
    found = dataset("elsewhere/fresh/photos", file)
    assert {one.name: one.label for one in found.examples} == MENDED
    assert all(one.source.resolve().is_relative_to(tmp_path / "elsewhere") for one in found.examples)
    assert found.decisions == (Decision("photos/cat/a.png", "dog"), Decision("new/c.png", "cat"))


@pytest.mark.parametrize("change", [shutil.copytree, shutil.move])
def test_corrections_follow_data_that_was_renamed(corrections, change):
    change("work/old/photos", "work/old/pictures")
    file = corrections("work/old/c.csv", ("photos/cat/a.png", "dog"), ("new/c.png", "cat"))
    assert labels("work/old/pictures", file) == MENDED


def test_a_page_may_have_been_written_beside_its_images(corrections, write):
    file = corrections("home/c.csv", ("c.png", "cat"))
    assert labels("work/old/photos", file)["new/c.png"] == "cat"
    write("work/old/newer/c.png")
    with pytest.raises(FeatcombError, match=r"line 2: 'c.png' could be .*new.c\.png or .*newer.c\.png"):
        labels("work/old/photos", file)
    assert labels("work/old/photos", file, images=Path("work/old/newer"))["newer/c.png"] == "cat"


def test_a_different_image_of_the_same_name_is_not_taken_for_a_copy(corrections, write, tmp_path):
    write("work/2023/photos/cat/a.png", "work/old/batch/new/c.png")
    absolute = corrections("c.csv", (tmp_path / "work/2023/photos/cat/a.png", "dog"))
    assert labels("work/old/photos", absolute)["cat/a.png"] == "cat"
    beside = corrections("work/old/batch/c.csv", ("new/c.png", "dog"))
    assert "batch/new/c.png" in labels("work/old/photos", beside)
    deleted = corrections("work/old/c.csv", ("new/c.png", "dog"), ("new/cat/a.png", "dog"))
    assert labels("work/old/photos", deleted)["cat/a.png"] == "cat"


def test_rounds_add_up_and_later_rows_win(corrections, write):
    write("work/old/new/d.png", "work/old/new/e.png")
    rows = [("../photos/cat/a.png", "dog"), ("../new/c.png", "dog"), ("../photos/dog/b.png", "", "leave out")]
    first = dataset("work/old/photos", corrections("home/1.csv", *rows, ("../new/e.png", "cat")))
    assert "dog/b.png" not in [example.name for example in first.examples]

    shutil.move("work/old", "moved")
    Path("moved/new/e.png").unlink()
    file = corrections("home/2.csv", ("new/c.png", "cat"), ("new/d.png", "dog"), earlier=first.decisions)
    second = dataset("moved/photos", file)
    readable = {one.name: one.label for one in second.examples if one.source.exists()}
    assert readable == {"cat/a.png": "dog", "new/c.png": "cat", "new/d.png": "dog"}
    assert len(second.decisions) == 5 and Decision("photos/dog/b.png", "", True) in second.decisions

    write("moved/held/cat/z.png")
    assert set(labels("moved/held", corrections("3.csv", earlier=second.decisions), purpose="evaluate")) == {
        "cat/z.png"
    }
    back = corrections("home/3.csv", ("photos/dog/b.png", "cat"), earlier=second.decisions)
    assert labels("moved/photos", back)["dog/b.png"] == "cat"


def test_a_correction_never_changes_a_split(corrections, write):
    write("d/train/cat/a.png", "d/test/cat/b.png", "d/test/cat/c.png", "new/n.png")
    write("l.csv", text="path,label,split\nd/train/cat/a.png,cat,train\nd/test/cat/b.png,cat,test\n")
    file = corrections(
        "c.csv", ("d/train/cat/a.png", "dog"), ("d/test/cat/b.png", "dog"), ("new/n.png", "dog")
    )

    def stems(*data, **options):
        return {Path(name).stem: label for name, label in labels(*data, **options).items()}

    for data in (["d"], ["d/train"], ["l.csv"], []):
        assert stems(*data, file) == {"a": "dog", "n": "dog"}
    assert stems("d", file, purpose="evaluate") == {"b": "dog", "c": "cat"}
    assert stems("l.csv", file, purpose="evaluate") == {"b": "dog"}
    assert "a" not in stems("d/test", file, purpose="evaluate")
    assert stems("d", write("by-hand.csv", text="path,label\nd/test/cat/b.png,dog\n")) == {"a": "cat"}


def test_a_plain_list_can_leave_images_out(write):
    text = "path,label,reviewed\nnew/c.png,dog,\nphotos/cat/a.png,,Leave out\nnew/c.png,cat,\n"
    write("work/old/taught.csv", text=text)
    assert labels("work/old/taught.csv", "work/old/photos") == {"new/c.png": "cat", "dog/b.png": "dog"}


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("1-2", "2-Jan"),
        ("1-2", "01/02/2027"),
        ("10-20", "Oct-20"),
        ("3-5", "03. Mai"),
        ("SEPT2", "2-Sep"),
        ("2024-03-09", "3/9/2024"),
        ("4006381333931", "4,00638E+12"),
        ("1234567890123456789", "1234567890123450000"),
    ],
)
def test_what_a_spreadsheet_made_of_a_class_is_undone(corrections, write, name, saved):
    write(f"d/{name}/a.png", "d/other/b.png", "n.png")
    assert labels("d", corrections("c.csv", ("n.png", f'"{saved}"')))["n.png"] == name


def test_a_rewritten_label_that_fits_no_class_or_two_blames_the_spreadsheet(corrections, write):
    write("d/4006381333931/a.png", "d/4006381333948/b.png", "n.png")
    for saved in ("4.00638E+12", "2-Jan"):
        with pytest.raises(FeatcombError, match="spreadsheet"):
            labels("d", corrections("c.csv", ("n.png", saved)))


@pytest.mark.parametrize(
    ("task", "cells", "taken"),
    [
        ("tags", "dog|cat;0,9;ok;;cat|dog;", None),
        ("tags", ";0,9;ok;;;", None),
        ("tags", ";0,9;ok;;;yes", Tags(frozenset())),
        ("tags", ";0,9;ok;;cat;", Tags(frozenset())),
        ("tags", "Cat, dog;0,9;ok;;;", Tags(frozenset({"cat", "dog"}))),
        ("number", "-1,50;;ok;;-1.5;", None),
        ("number", "-2,5;;ok;;-1,5;", -2.5),
        ("number", "3;;ok;;3;x", 3.0),
    ],
)
def test_tags_and_numbers_are_corrected_too(write, task, cells, taken):
    write("n.png", "numbers/1/a.png")
    write("l.csv", text=LABEL_HEADER.replace(",", ";") + f"n.png;{cells}\n")
    found = dataset("numbers" if task == "number" else "work/old/photos", "l.csv", task=task)
    assert {one.source.name: one.label for one in found.examples}.get("n.png") == taken
