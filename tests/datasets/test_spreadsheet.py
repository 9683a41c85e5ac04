from hypothesis import given, settings
from hypothesis import strategies as st

from featcomb_app.datasets.spreadsheet import as_text, from_text


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("'=+-@\t\r\n a", max_size=5) | st.text())
def test_any_cell_is_no_formula_and_reads_back(cell):
    assert not as_text(cell).lstrip(" ").startswith(("=", "+", "-", "@"))
    assert not as_text(cell).startswith(("\t", "\r"))
    assert from_text(as_text(cell)) == cell


def test_ordinary_names_are_left_alone():
    for name in ("cat", "007", "'s-Hertogenbosch", "a=b", ""):
        assert as_text(name) == from_text(name) == name
