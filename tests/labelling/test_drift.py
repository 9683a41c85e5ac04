import numpy as np

from featcomb_app.labelling.drift import DriftMonitor
from featcomb_app.tasks.prediction import Prediction


def warnings_for(shares, caplog):
    monitor, random = DriftMonitor(0.03, window=100), np.random.default_rng(0)
    for at, share in enumerate(shares):
        monitor.add(
            Prediction(str(at), "a", 1.0, "unfamiliar" if random.random() < share else "ok", "darker")
        )
    return [int(record.args[2].split()[-1]) for record in caplog.records]


def test_a_long_ordinary_run_raises_no_alarm(caplog):
    assert warnings_for([0.03] * 50_000, caplog) == []


def test_late_drift_is_seen_soon_and_repeated_once_a_window(caplog):
    first, second, *_ = warnings_for([0.03] * 5000 + [0.8] * 150, caplog)
    assert 5000 < first < 5030 and second == first + 100 and "darker" in caplog.text
