import pytest

from featcomb_app.datasets.examples import Reading
from featcomb_app.datasets.reading import read_dataset, read_splits
from featcomb_app.errors import FeatcombError
from tests.datasets.labelled import LABEL_HEADER, labels


def test_class_folders_keep_their_names(write, caplog):
    write("d/007/a.png", "d/NA/deep/b.png", "d/cafe\u0301/c.png", "d/train/d.png", "d/__MACOSX/e.png")
    write("d/loose.png", "d/hollow/notes.txt")
    assert list(labels("d").values()) == ["007", "NA", "café", "train"]
    assert "loose.png" in caplog.text and "hollow" in caplog.text


@pytest.mark.parametrize(
    ("purpose", "splits"),
    [("train", ["Train", "valid"]), ("evaluate", ["test"]), ("all", ["Train", "test", "valid"])],
)
def test_split_folders(write, caplog, purpose, splits):
    write("d/Train/cat/a.png", "d/valid/cat/a.png", "d/test/cat/a.png", "d/extra/a.png")
    assert labels("d", purpose=purpose) == {f"{split}/cat/a.png": "cat" for split in splits}
    assert ("holds splits" in caplog.text) == (purpose != "all") and "extra" in caplog.text


@pytest.mark.parametrize(
    ("files", "purpose", "cause"),
    [
        (["other/a.png"], "train", "does not exist"),
        (["d/a.png"], "train", "no class folder"),
        (["d/train/a.png", "d/test/a.png"], "train", "no class folder"),
        (["d/cat/notes.txt"], "train", "No images"),
        (["d/train/cat/a.png", "d/val/cat/a.png"], "evaluate", "no test folder"),
    ],
)
def test_unusable_folders(write, files, purpose, cause):
    write(*files)
    with pytest.raises(FeatcombError, match=cause):
        labels("d", purpose=purpose)


def test_groups_come_from_subfolders_or_a_column(write):
    write("d/cat/a.png", "d/cat/ann/x/b.png", "d/dog/bob/c.png")
    write("l.csv", text="path,label,Group\nd/cat/a.png,cat,\nd/cat/ann/x/b.png,cat,\nd/dog/bob/c.png,dog,7")

    def groups(data, **options):
        return [image.group for image in read_dataset([data], Reading(**options), purpose="train").examples]

    assert groups("d") == [None, None, None]
    assert groups("d", group_by_subfolder=True) == [None, "ann", "bob"]
    assert groups("l.csv") == [None, None, "7"]
    assert groups("l.csv", group_by_subfolder=True) == [None, "ann", "7"]


@pytest.mark.parametrize(
    "text",
    [
        'path,label\n"i/a, b.png",007\ni/é.png,NA\n',
        "\ufeffFile Name;CLASS\r\ni\\a, b.png;007\r\n;\r\n\r\ni\\e\u0301.png;NA",
        'My "list, 2024\n\n\tCategory\tImage\n1\tNA \t./i/é.png \n2\t007\ti/a, b.png\n',
        'sep=,\rpath, label,\r"i/a, b.png", "007",\rpath, label,\ri/é.png, NA\rTotal,2\r',
        "i/a, b.png;007\ni/é.png;NA\ni/é.png;NA\n",
    ],
)
def test_lists_as_people_save_them(write, text):
    write("d/i/a, b.png", "d/i/é.png")
    images = read_dataset([write("d/list.csv", text=text)], purpose="train").examples
    assert [image.label for image in images] == ["007", "NA"]
    assert all(image.source.is_file() for image in images)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_must_be_named(write, encoding):
    write("a.png")
    write("l.csv", text="path,label\na.png,café\n", encoding=encoding)
    with pytest.raises(FeatcombError, match="--encoding"):
        labels("l.csv")
    assert labels("l.csv", encoding=encoding) == {"a.png": "café"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("path,label\n", "no rows"),
        ("path,x,y\na.png,cat,1\n", "could be in 'x', 'y'. Choose with --target"),
        ("path,label,split\na.png,x,fit\na.png,x,fit\na.png,x,test\n", "line 2: 'fit'"),
        ("path\na.png\n", "no column of labels"),
        ("path,label\na.png,cat\na,b.png,cat\n", "line 3: more cells"),
        ('path,label\na.png,"cat\nb.png,dog\n', "line 2.*quotation"),
        ("path,label,Label\na.png,cat,dog\n", "two 'label' columns"),
        ("path,label\nb.png,cat\n", "None of the images"),
        ("path,label\na.png,\n", "has a label"),
        (LABEL_HEADER + "a.png,cat,0.9,ok,,cat,\n", "guesses"),
        ("path,label,confidence,status\na.png,cat,0.9,ok\n", "guesses"),
    ],
)
def test_unusable_lists(write, text, cause):
    write("a.png")
    with pytest.raises(FeatcombError, match=cause):
        labels(write("l.csv", text=text))


def test_a_missing_image_stays_listed_and_names_hide_outside_folders(write, tmp_path):
    write("private/a.png", "private/b.png")
    text = f"path,label\n{tmp_path / 'private/a.png'},x\n../private/b.png,y\ngone/c.png,z\n"
    assert labels(write("d/l.csv", text=text)) == {"a.png": "x", "b.png": "y", "gone/c.png": "z"}


@pytest.mark.parametrize(
    ("label", "predicted", "reviewed", "taken"),
    [
        ("cat", "cat", "", None),
        ("cat", "cat", "no", None),
        ("cat", "cat", "?", None),
        ("cat", "", "", None),
        ("7", "007", "", None),
        ("1,5", "1.50", "", None),
        ("TRUE", "true", "", None),
        ("-a", "'-a", "", None),
        ("", "cat", "yes", None),
        ("cat", "cat", "Yes", "cat"),
        ("7", "7", "x", "007"),
        ("Cat ", "7", "", "cat"),
        ("'-a", "cat", "", "-a"),
    ],
)
def test_only_what_a_person_decided_is_taken(write, caplog, label, predicted, reviewed, taken):
    write("d/cat/a.png", "d/007/b.png", "new.png")
    text = LABEL_HEADER.replace(",", ";") + f"new.png;{label};0,9;ok;;{predicted};{reviewed}\n"
    assert labels("d", write("l.csv", text=text)).get("new.png") == taken
    assert f"left out {0 if taken else 1}" in caplog.text


def test_a_label_that_could_be_two_classes_is_refused(write):
    write("d/07/a.png", "d/007/b.png", "new.png")
    with pytest.raises(FeatcombError, match="could be '007' or '07'"):
        labels("d", write("l.csv", text=LABEL_HEADER + "new.png,7,0.9,ok,,7,yes\n"))


def test_later_data_overrides_earlier(write):
    write("d/cat/a.png", "d/cat/b.png")
    write("l.jsonl", text='{"path": "d/dog/../cat/a.png", "label": "dog", "predicted": "cat"}\n\n')
    write("d/dog/c.png")
    assert labels("d", "l.jsonl") == {"cat/b.png": "cat", "dog/c.png": "dog", "cat/a.png": "dog"}
    assert labels("l.jsonl", "d") == labels("d", "d") == labels("d")


def test_a_split_column_acts_as_split_folders_do(write):
    write("a.png", "b.png")
    write("l.csv", text="path,label,Split\na.png,x,train\nb.png,x,TEST\n")
    assert (labels("l.csv"), labels("l.csv", purpose="evaluate")) == ({"a.png": "x"}, {"b.png": "x"})


def test_read_splits(write, tmp_path):
    write("d/b.png", "d/a.png", "d/c.png")
    text = (
        "path,label,one,note,two\nb.png,train,Train,x,test\na.png,test,val,y,train\nc.png,test,test,z,test\n"
    )
    images, splits = read_splits(write("s.csv", text=text), root=tmp_path / "d", encoding=None)
    assert [image.source for image in images] == [
        tmp_path / "d" / name for name in ("b.png", "a.png", "c.png")
    ]
    assert splits == {"one": ["train", "val", "test"], "two": ["test", "train", "test"]}
    with pytest.raises(FeatcombError, match="line 3: 'vall'"):
        read_splits(write("s.csv", text=text.replace("val", "vall")), root=tmp_path / "d", encoding=None)
