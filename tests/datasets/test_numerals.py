import pytest
from hypothesis import given
from hypothesis import strategies as st

from featcomb_app.errors import FeatcombError
from featcomb_app.tasks.labels import label_text
from featcomb_app.tasks.numerals import read_numbers
from tests.datasets.labelled import labels


def listed(write, cells, delimiter=","):
    rows = (f'{write(f"{at:02}.png")}{delimiter}"{cell}"{delimiter}ann\n' for at, cell in enumerate(cells))
    return write("l.csv", text=delimiter.join(["path", "count", "counter\n"]) + "".join(rows))


@pytest.mark.parametrize(
    ("cells", "delimiter", "values"),
    [
        (["1,5", "-2", "\u22120,25", "1e3"], ",", [1.5, -2, -0.25, 1000]),
        (["1.234", "2"], ",", [1.234, 2]),
        (["1,234", "0,5"], ",", [1.234, 0.5]),
        (["1,234", "7"], ";", [1.234, 7]),
        (["1,234", "1,000.5"], ",", [1234, 1000.5]),
        (["1.234,5", "2\u00a0000", "1.000.000"], ";", [1234.5, 2000, 1e6]),
    ],
)
def test_numbers_as_people_write_them(write, cells, delimiter, values):
    assert list(labels(listed(write, cells, delimiter), task="number").values()) == values


@pytest.mark.parametrize("cell", ["many", "12 mg", "inf", "1e999", "1,234", "1-2", "1_000"])
def test_a_cell_that_is_not_one_number_is_named(write, cell):
    with pytest.raises(FeatcombError, match=f"line 4: '{cell}'"):
        labels(listed(write, ["1", "2", cell]), task="number")


def test_a_missing_number_is_skipped_and_named(write, caplog):
    assert labels(listed(write, ["1", "2", "n/a", ""]), task="number") == {"00.png": 1, "01.png": 2}
    assert "'n/a' on line 4" in caplog.text


def test_folders_may_be_named_by_numbers(write):
    write("d/0,5/a.png", "d/10/a.png", "d/-3/a.png")
    assert sorted(labels("d", task="number").values()) == [-3, 0.5, 10]
    write("d/many/a.png")
    with pytest.raises(FeatcombError, match="'many' is not a number"):
        labels("d", task="number")


def test_dozens_of_numeric_classes_point_to_numbers(write, caplog):
    assert len(labels(listed(write, list(range(30)) * 2), target=("count",))) == 60
    assert "--task number" in caplog.text
    with pytest.raises(FeatcombError, match="--task number"):
        labels(listed(write, range(30)), target=("count",))


@given(st.floats(allow_nan=False, allow_infinity=False, width=32))
def test_a_written_number_reads_back(number):
    assert read_numbers([(label_text(number), "")]) == [pytest.approx(number, rel=1e-14)]
