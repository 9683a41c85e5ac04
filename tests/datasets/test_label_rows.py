import io
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from featcomb_app.datasets.label_rows import LabelFormat
from featcomb_app.tasks.prediction import Prediction
from featcomb_app.tasks.registry import CLASSES

names = st.text("'=-\",;\t\r\n\\ aé", max_size=6) | st.text()


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(["a.csv", "a.jsonl"]), names, names, names)
def test_any_row_reads_back(out, path, label, note):
    file_format = LabelFormat(Path(out), CLASSES)
    row = file_format.encode(path, Prediction("", label, 0.123456, "ok", note))
    assert file_format.read(io.BytesIO(row + row), "a") == (row, Prediction("a", label, 0.1235, "ok", note))
