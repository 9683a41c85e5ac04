import pandas as pd
import pytest

from featcomb_app.errors import FeatcombError
from featcomb_app.tasks.labels import Tags
from tests.datasets.labelled import dataset, labels


def tags(*present, unknown=()):
    return Tags(frozenset(present), frozenset(unknown))


EXPECTED = {"a.png": tags("rust", "miner"), "b.png": tags("rust"), "c.png": tags()}


@pytest.mark.parametrize(
    "text",
    [
        "path,rust,miner\na.png,1,1\nb.png,1.0,0\nc.png,0,0\n",
        "id;rust;miner\na;yes;WAHR\nb;x;no\nc;No;FALSE\n",
        "path,tags\na.png,rust|miner\nb.png,rust\nc.png,\n",
        "path,label\na.png,miner; rust;\nb.png,Rust\nc.png,none\n",
        'path,findings\na.png,"rust, miner"\nb.png,rust\nc.png,-\n',
        "path,tags\na.png,\"['rust', 'miner']\"\nb.png,['rust']\nc.png,[]\n",
        "path,tag\na.png,rust\nb.png,rust\n./a.png,miner\nc.png,\n",
    ],
)
def test_every_layout_gives_the_same_tags(write, text):
    write("a.png", "b.png", "c.png")
    assert labels(write("l.csv", text=text), task="tags", known_labels=("rust",)) == EXPECTED


def test_lists_in_a_data_frame_are_tags(write):
    write("a.png", "b.png", "c.png")
    frame = pd.DataFrame({"path": list(EXPECTED), "tags": [["rust", "miner"], ("rust",), []]})
    assert labels(frame, task="tags") == EXPECTED


def test_a_blank_is_unknown_and_a_tag_that_no_image_has_is_listed(write):
    write("a.png", "b.png")
    write("l.csv", text="path,rust,miner,grade\na.png,,0,3\nb.png,1,NA,2\n")
    found = dataset("l.csv", task="tags", target=("rust", "miner"))
    assert [one.label for one in found.examples] == [tags(unknown=["rust"]), tags("rust", unknown=["miner"])]
    assert (found.tags, found.target) == (("miner", "rust"), ("rust", "miner"))


def test_copies_in_several_folders_are_one_image(write):
    write("d/rust/a.png", "d/miner/renamed.png", text="one")
    write("d/rust/b.png", text="two")
    write("d/miner/b.png", text="six")
    write("d/_untagged/c.png")
    assert labels("d", task="tags") == {
        "_untagged/c.png": tags(),
        "miner/b.png": tags("miner"),
        "miner/renamed.png": tags("rust", "miner"),
        "rust/b.png": tags("rust"),
    }


@pytest.mark.parametrize(
    ("text", "target", "cause"),
    [
        ("path,rust\na.png,1\na.png,0\na.png,maybe\n", ("rust",), "line 4: 'maybe'"),
        ("path,grade\na.png,3\n", ("grade",), "line 2: '3'"),
        ("path,a|b\na.png,1\n", ("a|b",), r"can't hold '\|'"),
        ("path,rust,grade\na.png,1,3\n", (), "--target"),
    ],
)
def test_what_is_no_tag_is_named(write, text, target, cause):
    write("a.png")
    with pytest.raises(FeatcombError, match=cause):
        labels(write("l.csv", text=text), task="tags", target=target)
