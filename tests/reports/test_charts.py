import pytest

from featcomb_app.reports.charts import count_axis, number_axis


@pytest.mark.parametrize("values", [[0, 1], [1, 1], [0, 0], [0.871, 0.874], [0.07, 0.58], [0.57]])
def test_an_axis_of_shares_covers_its_values_and_stays_within_0_and_1(values):
    axis = number_axis("", values, shares=True)
    assert 0 <= axis.low <= min(values) <= max(values) <= axis.high <= 1
    assert 2 <= len(set(axis.ticks.values())) == len(axis.ticks) <= 7


@pytest.mark.parametrize("values", [[1], [1, 2], [1, 39], [5, 30], [7, 2000]])
def test_an_axis_of_counts_has_a_few_whole_ticks(values):
    axis = count_axis("", values)
    assert 1 <= len(axis.ticks) <= 11
    assert all(text.isdigit() for text in axis.ticks.values())
    assert all(0 < axis.position(value) < 100 for value in [*values, *axis.ticks])
