import pytest

from featcomb_app.errors import FeatcombError
from tests.datasets.labelled import LABEL_HEADER, dataset, labels


@pytest.mark.parametrize("other", ["unlabelled/a.png", "incoming/a.png", "Unlabeled/may/a.png"])
def test_a_lone_training_split_beside_other_images_holds_the_classes(write, caplog, other):
    write("d/train/cat/a.png", "d/train/dog/a.png", f"d/{other}")
    assert labels("d") == {"train/cat/a.png": "cat", "train/dog/a.png": "dog"}
    assert other.split("/")[0] in caplog.text


def test_trains_beside_buses_are_a_class(write):
    write("d/train/red/a.png", "d/train/blue/a.png", "d/bus/red/a.png", "d/bus/blue/a.png")
    assert set(labels("d").values()) == {"train", "bus"}


def test_unlabelled_beside_labelled_is_a_class(write):
    write("d/labelled/a.png", "d/unlabelled/a.png")
    assert set(labels("d").values()) == {"labelled", "unlabelled"}


def test_what_sorting_set_aside_is_left_out_and_named(write, caplog):
    write("d/cat/a.png", "d/_unsure/cat/b.png", "d/_unfamiliar/c.png")
    assert labels("d") == {"cat/a.png": "cat"}
    assert "_unsure" in caplog.text and "_unfamiliar" in caplog.text


def test_letter_case_makes_no_new_class_but_letters_stay_apart(write):
    write("d/train/cat/a.png", "d/test/Cat/b.png", "d/test/Cat/c.png", "held/CAT/d.png", "e.png", "f.png")
    assert set(labels("d", purpose="evaluate").values()) == {"cat"}
    assert labels("held", known_labels=("cat", "dog")) == {"CAT/d.png": "cat"}
    assert labels(write("l.csv", text="path,label\ne.png,a\nf.png,A\n")) == {"e.png": "a", "f.png": "A"}


def test_a_folder_is_read_by_its_one_list(write):
    write("d/images/1.png", "d/images/2.png")
    write("d/prices.csv", text="item,price\nlens,3\n")
    write("d/guesses.csv", text=LABEL_HEADER + "images/1.png,dog,0.9,ok,,dog,\n")
    write("d/answers.csv", text="id,label\n1,cat\n2,dog\n")
    assert labels("d") == {"images/1.png": "cat", "images/2.png": "dog"}
    write("d/others.csv", text="id,label\n1,dog\n")
    with pytest.raises(FeatcombError, match=r"several lists.*answers\.csv.*others\.csv"):
        labels("d")


def test_class_folders_win_over_a_list_unless_they_are_only_batches(write):
    write("d/one/a.png", "d/one/b.png", "d/two/c.png")
    write("d/l.csv", text="path,label,size\none/a.png,1,s\none/b.png,1,m\ntwo/c.png,2,s\n")
    assert list(labels("d").values()) == ["one", "one", "two"]
    assert list(labels("d", target=("size",)).values()) == ["s", "m", "s"]
    write("d/l.csv", text="path,label\none/a.png,cat\none/b.png,dog\ntwo/c.png,cat\n")
    assert list(labels("d").values()) == ["cat", "dog", "cat"]


@pytest.mark.parametrize(
    "lists",
    [
        {"metadata.csv": "file_name,label\ntrain/a.png,cat\ntest/a.png,dog\n"},
        {
            "train/metadata.csv": "file_name,label\na.png,cat\n",
            "test/metadata.jsonl": '{"file_name": "a.png", "label": "dog"}\n',
        },
        {"train.csv": "id,label\na,cat\n", "test.csv": "id,label\na,dog\n"},
    ],
)
def test_lists_keep_a_folders_splits(write, lists):
    write("d/train/a.png", "d/test/a.png")
    for name, text in lists.items():
        write(f"d/{name}", text=text)
    assert labels("d") == {"train/a.png": "cat"}
    assert labels("d", purpose="evaluate") == {"test/a.png": "dog"}
    assert {example.split for example in dataset("d", purpose="all").examples} == {"train", "test"}
