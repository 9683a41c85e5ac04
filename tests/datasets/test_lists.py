import datetime
import io
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image

from featcomb_app.errors import FeatcombError
from tests.datasets.labelled import dataset, labels


@pytest.mark.parametrize(
    ("names", "ids"),
    [
        (["scans/a1.png", "scans/b2.JPG"], ["a1", "B2"]),
        (["007.png", "010.png"], ["7", "10.0"]),
        (["x/Blood_00007.jpg", "x/Blood_00017.jpg"], ["7", "17"]),
        (["x/cam2_07_v1.jpg", "x/cam2_12_v1.jpg"], ["007", "12"]),
        (["x/IMG_ab.jpg", "x/IMG_cd.jpg"], ["ab", "cd"]),
        (["x/1.2.png", "x/1.3.png"], ["1.2", "1.3"]),
        (["x/p/1.png", "x/q/1.png"], ["p/1", "q\\1"]),
        (["x/p/1.png", "x/q/1.png"], ["C:\\old\\p\\1.png", "/old/q/1.png"]),
        (["x/a.jpg", "x/b.jpg"], ["a.tif", "b.tif"]),
    ],
)
@pytest.mark.parametrize("header", ["id,finding\n", "Sample,finding\n", "file,label\n"])
def test_ids_find_their_files(write, names, ids, header):
    write(*names, "logo.png")
    write("l.csv", text=f"{header}{ids[0]},cat\n{ids[1]},dog\n")
    assert labels("l.csv") == dict(zip(names, ["cat", "dog"], strict=True))


def test_an_id_that_fits_two_files_names_both_unless_a_folder_is_given(write):
    write("train/1.png", "test/1.png")
    write("l.csv", "train.csv", text="id,label\n1,cat\n")
    with pytest.raises(FeatcombError, match=r"line 2: '1' fits both test.1\.png and train.1\.png"):
        labels("l.csv")
    assert dataset("l.csv", images=Path("test")).examples[0].source == Path("test/1.png")
    assert labels("train.csv") == {"train/1.png": "cat"}


def test_a_look_alike_never_stands_in_for_a_missing_image(write, caplog):
    write("i/1.png", "i/2.png", "i/thumb_3.png", "i/thumb_4.png", "other/3.png")
    write("paths.csv", text="path,label\ni/1.png,a\ni/2.png,b\ni/3.png,c\n")
    assert labels("paths.csv") == {"i/1.png": "a", "i/2.png": "b", "i/3.png": "c"}
    write("ids.csv", text="id,label\n1,a\n2,b\n4,c\n")
    assert labels("ids.csv") == {"i/1.png": "a", "i/2.png": "b"}
    assert "'4' on line 4" in caplog.text


def test_the_target_picks_a_column_and_only_a_remembered_one_may_be_missing(write):
    write("a.png", "d/cat/b.png")
    write("l.csv", text="patient_id,image_id,Colour,Shape\np1,a,red,round\n")
    with pytest.raises(FeatcombError, match="could be in 'Colour', 'Shape'"):
        labels("l.csv")
    found = dataset("l.csv", target=("shape",))
    assert (found.examples[0].label, found.target) == ("round", ("Shape",))
    write("plain.csv", text="path,label\na.png,cat\n")
    for data in ("plain.csv", "d"):
        with pytest.raises(FeatcombError, match=r"no column 'shape'|no list"):
            labels(data, target=("shape",))
        assert list(labels(data, target=("shape",), target_is_remembered=True).values()) == ["cat"]


def test_cells_made_of_other_labels_are_no_classes(write, caplog):
    cells = ["rust", "miner", "rust, miner", "Miner|phoma", "pike, Esox lucius"]
    rows = "".join(f'{write(f"{number}.png")},"{cell}"\n' for number, cell in enumerate(cells))
    assert list(labels(write("l.csv", text="path,label\n" + rows)).values()) == ["rust", "miner", cells[4]]
    assert "left out 2 row(s)" in caplog.text and "--task tags" in caplog.text


@pytest.mark.parametrize(
    "columns", ["confidence,status\na.png,cat,high,checked", "confidence,status\na.png,cat,5,ok"]
)
def test_a_persons_own_columns_do_not_make_a_label_file(write, columns):
    write("a.png")
    assert labels(write("l.csv", text=f"path,label,{columns}\n")) == {"a.png": "cat"}


def test_a_workbook_gives_its_typed_cells_from_the_sheet_that_lists_images(write):
    write("i/007.png", "i/008.png", "d/1-2/c.png")
    book = openpyxl.Workbook()
    book.active.append(["About", "this study"])
    sheet = book.create_sheet()
    for row in (["Grades"], [], [None, "ID", "Grade"], [None, 7, 3], [None, 8, datetime.date(2024, 1, 2)]):
        sheet.append(row)
    sheet["D3"], sheet["D4"] = "Group", "ann"
    sheet.merge_cells("D4:D5")
    book.save("l.xlsx")
    assert [example.group for example in dataset("l.xlsx").examples] == ["ann", "ann"]
    assert labels("d", "l.xlsx") == {"1-2/c.png": "1-2", "i/007.png": "3", "i/008.png": "1-2"}
    with pytest.raises(FeatcombError, match="Can't read the workbook"):
        labels(write("broken.xlsx"))


def test_a_data_frame_holds_paths_or_ids(write):
    write("i/01.png", "i/02.png", "i/03.png")
    by_id = pd.DataFrame({"id": [1, 2, 3], "grade": [0, 1, None]}).set_index("id")
    assert labels(by_id, images=Path("i")) == {"01.png": "0", "02.png": "1"}
    by_path = pd.DataFrame(
        {"file": [Path("i/01.png"), "i/02.png"], "label": ["a", "b"], "split": ["train", "test"]}
    )
    assert labels(by_path, purpose="evaluate") == {"i/02.png": "b"}


def test_a_data_frame_holds_images_in_memory():
    mask = np.ones((4, 4), bool)
    images = [b"bytes", np.zeros((4, 4)), Image.new("L", (4, 4)), io.BytesIO(b"stream")]
    cells = [*images, {"bytes": b"packed", "path": None}]
    frame = pd.DataFrame(
        {"picture": cells, "label": list("abcde"), "mask": [mask, "1,2,3,4", None, None, None]}
    )
    examples = dataset(frame).examples
    assert [example.label for example in examples] == list("abcde")
    assert all(example.source is image for example, image in zip(examples, images, strict=False))
    assert examples[4].source == b"packed"
    assert examples[0].mask is mask and [one.mask for one in examples[1:3]] == [((1, 2, 3, 4),), None]


def test_a_mask_cell_holds_a_file_or_boxes(write):
    write("a.png", "b.png", "c.png", "m/a.png")
    text = 'path,label,mask\na.png,x,m/a.png\nb.png,x,"1,2,3,4; 5,6,7,8"\nc.png,x,\n'
    masks = [example.mask for example in dataset(write("l.csv", text=text)).examples]
    assert masks == [Path("m/a.png"), ((1, 2, 3, 4), (5, 6, 7, 8)), None]
    for wrong, cause in (
        (text.replace(",8", ""), "line 3.*X,Y,W,H"),
        (text.replace("m/", "n/"), "line 2.*--masks"),
    ):
        with pytest.raises(FeatcombError, match=cause):
            dataset(write("l.csv", text=wrong))


def test_anomalies_need_no_labels(write):
    write("flat/a.png", "flat/b.png")
    all_good = {"flat/a.png": "good", "flat/b.png": "good"}
    assert labels("flat", task="anomaly") == {"a.png": "good", "b.png": "good"}
    for text in ("flat/a.png\nflat/b.png\n", "path,camera\nflat/a.png,left\nflat/b.png,right\n"):
        assert labels(write("l.csv", text=text), task="anomaly") == all_good
    write("l.csv", text="path,camera,result\nflat/a.png,left,OK\nflat/b.png,right,dent\n")
    assert labels("l.csv", task="anomaly") == {"flat/a.png": "OK", "flat/b.png": "dent"}
