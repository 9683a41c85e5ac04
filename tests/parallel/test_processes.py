import os
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

from featcomb_app import FeatcombError
from featcomb_app.parallel.processes import ProcessWorkers


def signed(batch):
    time.sleep(0.02)
    return [(item, os.getpid()) for item in batch]


def dying(parent, batch):
    if os.getpid() != parent:
        os._exit(1)
    return signed(batch)


def until_another_process_helps(stream):
    for number, (item, process) in enumerate(stream):
        assert item == number
        if process != os.getpid():
            return process
    raise AssertionError("No other process took part.")


def test_a_process_joins_a_long_stream_and_stays_for_the_next():
    with ProcessWorkers(2) as workers:
        first, second = (until_another_process_helps(workers.stream(signed, range(10**5), "")) for _ in "12")
    assert first == second


def counting(calls, batch):
    print("A library talks.", flush=True)
    calls.append(1)
    return [(item, process, len(calls)) for item, process in signed(batch)]


def test_the_work_is_sent_once_and_what_it_prints_does_no_harm():
    with ProcessWorkers(2) as workers:
        stream = workers.stream(partial(counting, []), range(10**5), "")
        assert any(process != os.getpid() and calls == 3 for _, process, calls in stream)


def refusing(parent, batch):
    if os.getpid() != parent:
        raise FeatcombError("Refused over there.")
    return signed(batch)


def test_an_error_in_a_process_reaches_the_caller():
    with ProcessWorkers(2) as workers, pytest.raises(FeatcombError, match="Refused over there"):
        list(workers.stream(partial(refusing, os.getpid()), range(10**5), ""))


_UNGUARDED_SCRIPT = """
import os, signal, sys
from featcomb_app.parallel.processes import ProcessWorkers
from tests.parallel.test_processes import signed, until_another_process_helps
print("started", flush=True)
signal.signal(signal.SIGINT, lambda *_: None)
with ProcessWorkers(2) as workers:
    stream = workers.stream(signed, range(10**5), "")
    os.killpg(os.getpid(), signal.SIGINT)
    until_another_process_helps(stream)
    os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_process_reruns_no_script_ignores_ctrl_c_and_ends_with_a_killed_parent(pytestconfig, tmp_path):
    (tmp_path / "script.py").write_text(_UNGUARDED_SCRIPT)
    # This returns only when every process that shares the standard error has ended.
    done = subprocess.run(
        [sys.executable, tmp_path / "script.py"],
        env=os.environ | {"PYTHONPATH": str(pytestconfig.rootpath)},
        capture_output=True,
        text=True,
        start_new_session=True,
        timeout=200,
    )
    assert (done.returncode, done.stdout, done.stderr) == (-signal.SIGKILL, "started\n", "")


def test_a_short_stream_starts_no_process(monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("A process was started."))
    with ProcessWorkers(2) as workers:
        assert {process for _, process in workers.stream(signed, range(99), "", 99)} == {os.getpid()}


def test_it_works_alone_where_no_process_can_start(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    with ProcessWorkers(2) as workers:
        assert {process for _, process in workers.stream(signed, range(300), "")} == {os.getpid()}


def test_a_process_that_dies_is_an_error():
    with ProcessWorkers(2) as workers, pytest.raises(FeatcombError, match="worker process died"):
        list(workers.stream(partial(dying, os.getpid()), range(10**5), ""))
