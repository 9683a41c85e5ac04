import subprocess
import sys
import tracemalloc

from featcomb_app.labelling.digest import ERRORS, LEAST_SURE, UNFAMILIAR, LabellingDigest
from featcomb_app.model.prediction import Prediction


def feed(digest, rows):
    for n in rows:
        status = ("ok", "unsure", "unfamiliar", "error")[n % 4]
        digest.add(Prediction(f"{n}.jpg", f"class{n % 3}", n * 7919 % 100 / 100, status))


def test_it_counts_everything_and_keeps_the_least_confident_in_order():
    digest = LabellingDigest()
    feed(digest, range(6000))
    assert digest.images == 6000
    assert set(digest.statuses.values()) == {1500}
    assert digest.per_class["class0"] == {"ok": 500, "unsure": 500, "unfamiliar": 500}
    familiar = sorted((n for n in range(6000) if n % 4 < 2), key=lambda n: n * 7919 % 100)
    assert [one.path for one in digest.least_sure] == [f"{n}.jpg" for n in familiar[:LEAST_SURE]]
    assert (len(digest.unfamiliar), len(digest.errors)) == (UNFAMILIAR, ERRORS)


def test_memory_does_not_grow():
    digest = LabellingDigest()
    tracemalloc.start()
    feed(digest, range(5000))
    before = tracemalloc.get_traced_memory()[0]
    feed(digest, range(5000, 30_000))
    growth = tracemalloc.get_traced_memory()[0] - before
    tracemalloc.stop()
    assert growth < 100_000


def test_it_imports_nothing_heavy():
    code = "import sys, featcomb_app.labelling.digest; print({'numpy', 'jinja2', 'PIL'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
