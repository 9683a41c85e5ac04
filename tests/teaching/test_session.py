import shutil
import sys

import pytest

from featcomb_app.datasets.examples import Reading
from featcomb_app.datasets.reading import read_dataset
from featcomb_app.errors import FeatcombError
from featcomb_app.tasks.labels import label_text
from featcomb_app.tasks.registry import TASKS
from featcomb_app.teaching.session import Session
from tests.command import rows_of
from tests.pictures import save, texture, texture_folder


@pytest.fixture
def folder(tmp_path):
    for number in range(6):
        save(texture("blobs", number), tmp_path / "images" / f"{number}.png")
    return tmp_path / "images"


def opened(folder, task=None):
    session = Session(folder, folder / "taught.csv", task)
    return session, [session.row_of.get(session.folder / f"{number}.png") for number in range(6)]


def trained_on(folder, task="classes"):
    examples = read_dataset([folder / "taught.csv"], Reading(task=TASKS[task]), purpose="train").examples
    return {
        one.name: (label_text(one.label), one.mask) if one.mask else label_text(one.label) for one in examples
    }


def test_every_step_is_in_the_list_and_can_be_taken_back(folder):
    session, rows = opened(folder)
    session.decide(rows[:3], "=cat; 猫")
    session.decide(rows[3:4], "dog")
    session.decide(rows[4:5], " DOG ")
    session.decide(rows[2:3], None, left_out=True)
    session.draw(rows[0], [(1, 2, 3, 4), (5, 6, 7, 8)])
    before = {
        "0.png": ("=cat; 猫", ((1, 2, 3, 4), (5, 6, 7, 8))),
        "1.png": "=cat; 猫",
        "3.png": "dog",
        "4.png": "dog",
    }
    assert trained_on(folder) == before
    assert "'=cat; 猫" in [row["label"] for row in rows_of(folder / "taught.csv")]

    session.rename(None, "bird")
    session.rename("=cat; 猫", "Dog")
    assert (session.names.known, trained_on(folder)["1.png"]) == (("dog", "bird"), "dog")
    session.replay(back=True)
    assert trained_on(folder) == before

    moved, _ = opened(shutil.copytree(folder, folder.with_name("moved")))
    assert (moved.labels, moved.left_out) == (session.labels, [rows[2]])
    assert moved.names.known == ("=cat; 猫", "dog", "bird")
    while session.next_steps[0]:
        session.replay(back=True)
    assert opened(folder)[0].labels == {}
    assert sorted(session.replay(back=False)) == sorted(rows[:3])


@pytest.mark.parametrize(
    ("task", "given", "read"),
    [("tags", ["b|a", ""], ["a|b", ""]), ("number", ["-2.5", "1e3"], ["-2.5", "1000"])],
)
def test_tags_and_numbers_are_read_back_without_naming_the_task(folder, task, given, read):
    session, rows = opened(folder, task)
    for row, label in zip(rows, [*given, given[0]], strict=False):
        session.decide([row], label)
    session.decide(rows[2:3], None)
    assert list(trained_on(folder, task).values()) == read
    assert opened(folder)[0].labels == session.labels


def test_a_failed_decision_changes_nothing(folder):
    session, rows = opened(folder)
    session.decide(rows[:1], "a")
    for label in (" ", "a\nb", "x" * 500):
        with pytest.raises(FeatcombError, match="name"):
            session.decide(rows[1:2], label)
    folder.rename(folder.with_name("elsewhere"))
    with pytest.raises(FeatcombError, match="was moved"):
        session.decide(rows[1:2], "b")
    assert (session.labels, session.names.known, folder.exists()) == ({rows[0]: "a"}, ("a",), False)


def test_a_list_of_ones_own_keeps_its_columns_its_rows_and_outside_edits(folder):
    own = "file;class;patient;split\n0.png;a;Ann;test\ngone.png;b;Bo;train\n"
    (folder / "taught.csv").write_text(own)
    session, rows = opened(folder)
    session.decide(rows[:2], "b")
    with (folder / "taught.csv").open("a") as file:
        file.write("2.png,c,Cy,train\n")
    session.decide(rows[3:4], "a")
    assert [list(row.values()) for row in rows_of(folder / "taught.csv")] == [
        ["gone.png", "b", "Bo", "train"],
        ["0.png", "b", "Ann", "test"],
        ["1.png", "b", "", "train"],
        ["2.png", "c", "Cy", "train"],
        ["3.png", "a", "", "train"],
    ]
    assert (folder / "taught.csv.original").read_text() == own


def test_a_models_guesses_are_not_taken_for_labels(folder):
    (folder / "taught.csv").write_text("path,label,predicted,reviewed\n0.png,a,a,\n1.png,b,a,\n")
    session, rows = opened(folder)
    assert session.labels == {rows[1]: "b"}
    with pytest.raises(FeatcombError, match="guesses"):
        session.decide(rows[:1], "a")


@pytest.mark.parametrize(
    ("names", "taken"), [(("cat", "dog", "unlabelled"), 4), (("2024-05-01", "batch 2"), 0), (("all",), 0)]
)
def test_class_folders_are_labels_and_batches_are_not(tmp_path, names, taken):
    assert opened(texture_folder(tmp_path, range(2), names))[0].take_subfolders() == taken


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such names, or links.")
def test_odd_names_are_kept_and_links_out_of_the_folder_are_not(folder):
    (folder / "link.png").symlink_to(save(texture("blobs", 9), folder.parent / "private.png"))
    for number, name in enumerate(["bad\udcff.png", '"a,b"\n.png', "-1.png"]):
        (folder / f"{number}.png").rename(folder / name)
    session, _ = opened(folder)
    session.decide(range(session.count), "a")
    assert opened(folder)[0].labels == dict.fromkeys(range(6), "a")
