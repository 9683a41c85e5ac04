from pathlib import PurePosixPath, PureWindowsPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from featcomb_app.errors import FeatcombError
from featcomb_app.labelling.sorting import RECORD, Sorter, folder_name
from featcomb_app.tasks.prediction import Prediction
from featcomb_app.tasks.registry import CLASSES, TASKS

labels = st.text("./\\:%2E a\n", max_size=5) | st.text(min_size=100, max_size=130)


@pytest.fixture
def source(tmp_path):
    (tmp_path / "a.png").write_bytes(b"image")
    return tmp_path / "a.png"


@pytest.fixture
def links_allowed(tmp_path):
    try:
        (tmp_path / "trial").symlink_to("target")
    except OSError:
        pytest.skip("this system does not allow links")


@settings(derandomize=True, deadline=None)
@given(labels, labels)
def test_each_class_gets_one_ordinary_folder_of_its_own(label, other):
    name = folder_name(label)
    assert PurePosixPath(name).parts == PureWindowsPath(name).parts == (name,)
    assert not name.startswith(".") and not name.endswith((".", " ")) and len(name.encode()) <= 255
    assert (name == folder_name(other)) == (label == other)


def test_reserved_names_are_escaped_and_ordinary_ones_kept():
    names = ["nul", "COM1.x", "_unsure", "unsure", "50% off", "console"]
    assert list(map(folder_name, names)) == ["%6Eul", "%43OM1.x", "%5Funsure", *names[3:]]


def test_nothing_is_overwritten_or_copied_twice(tmp_path, source):
    (folder := tmp_path / "sorted" / "cat").mkdir(parents=True)
    (folder / "a.png").write_bytes(b"other")
    for _ in range(2):
        Sorter(folder.parent, CLASSES, link=False).place(Prediction(str(source), "cat", 1, "ok"), "a.png")
    contents = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert contents == {"a.png": b"other", "a (2).png": b"image"}


def test_links_lead_to_the_source(tmp_path, source, links_allowed):
    Sorter(tmp_path / "sorted", CLASSES, link=True).place(Prediction(str(source), "cat", 1, "ok"), "a.png")
    assert {path.name for path in (tmp_path / "sorted").iterdir()} == {"cat", RECORD}
    placed = tmp_path / "sorted" / "cat" / "a.png"
    assert placed.is_symlink() and placed.samefile(source)


def test_a_class_folder_that_links_outside_is_refused(tmp_path, source, links_allowed):
    sorter = Sorter(tmp_path / "sorted", CLASSES, link=False)
    (tmp_path / "sorted" / "cat").symlink_to(tmp_path, target_is_directory=True)
    with pytest.raises(FeatcombError, match="leads out"):
        sorter.place(Prediction(str(source), "cat", 1, "ok"), "a.png")


def sort(source, label, status="ok", *, link=False, task="classes"):
    root = source.parent / "sorted"
    Sorter(root, TASKS[task], link=link).place(Prediction(str(source), label, 1, status), "a.png")
    return sorted(path.relative_to(root).as_posix() for path in root.rglob("*.png"))


@pytest.mark.parametrize("link", [False, True])
def test_sorting_again_leaves_an_image_under_its_new_label_alone(source, link, links_allowed):
    assert sort(source, "cat", "unsure", link=link) == ["_unsure/cat/a.png"]
    assert sort(source, "cat|dog", link=link, task="tags") == ["cat/a.png", "dog/a.png"]
    assert sort(source, "dog", link=link) == ["dog/a.png"]
    assert sort(source, "", link=link, task="tags") == ["_untagged/a.png"]
    assert {path.name for path in (source.parent / "sorted").iterdir()} == {"_untagged", RECORD}


def test_sorting_again_takes_away_nothing_that_a_person_put_there_or_edited(tmp_path, source):
    (own := tmp_path / "sorted" / "fox").mkdir(parents=True)
    (own / "a.png").write_bytes(source.read_bytes())
    sort(source, "fox")
    sort(source, "cat")
    (tmp_path / "sorted/cat/a.png").write_bytes(b"retouched")
    assert sort(source, "dog") == ["cat/a.png", "dog/a.png", "fox/a.png"]


def test_an_image_that_was_dragged_to_another_class_stays_there(tmp_path, source):
    sort(source, "cat")
    (tmp_path / "sorted/cat").rename(tmp_path / "sorted/dog")
    assert sort(source, "cat") == ["dog/a.png"]
