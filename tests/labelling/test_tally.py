import subprocess
import sys
import tracemalloc

from featcomb_app.labelling.tally import ERRORS, LEAST_SURE, UNFAMILIAR, Tally
from featcomb_app.tasks.prediction import Prediction
from featcomb_app.tasks.registry import CLASSES


def feed(tally, rows):
    for n in rows:
        status = ("ok", "unsure", "unfamiliar", "error")[n % 4]
        tally.add(Prediction(f"{n}.jpg", f"class{n % 3}", n * 7919 % 100 / 100, status))


def test_it_counts_everything_and_keeps_the_least_confident_in_order():
    tally = Tally(CLASSES)
    feed(tally, range(6000))
    assert tally.images == 6000
    assert set(tally.statuses.values()) == {1500}
    assert tally.per_class["class0"] == {"ok": 500, "unsure": 500, "unfamiliar": 500}
    familiar = sorted((n for n in range(6000) if n % 4 < 2), key=lambda n: n * 7919 % 100)
    assert [one.path for one in tally.least_sure] == [f"{n}.jpg" for n in familiar[:LEAST_SURE]]
    assert (len(tally.unfamiliar), len(tally.errors)) == (UNFAMILIAR, ERRORS)


def test_memory_does_not_grow():
    tally = Tally(CLASSES)
    tracemalloc.start()
    feed(tally, range(5000))
    before = tracemalloc.get_traced_memory()[0]
    feed(tally, range(5000, 30_000))
    growth = tracemalloc.get_traced_memory()[0] - before
    tracemalloc.stop()
    assert growth < 100_000


def test_it_imports_nothing_heavy():
    code = "import sys, featcomb_app.labelling.tally; print({'numpy', 'jinja2', 'PIL'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
