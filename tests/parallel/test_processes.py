import multiprocessing
import os
import subprocess
import sys
import time
from functools import partial
from itertools import islice

import pytest

from featcomb_app import FeatcombError
from featcomb_app.parallel import processes
from featcomb_app.parallel.processes import ProcessWorkers


def signed(batch):
    time.sleep(0.02)
    return [(item, os.getpid()) for item in batch]


def dying(parent, batch):
    if os.getpid() != parent:
        os._exit(1)
    return signed(batch)


def growing(held, parent, batch):
    """Like a model that unpacks its stored images when it is first used."""
    if os.getpid() != parent and not held:
        held.append(b"x" * 400_000_000)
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


def test_a_process_that_was_idle_too_long_is_replaced(monkeypatch):
    monkeypatch.setattr(processes, "IDLE_SECONDS", 0.2)
    with ProcessWorkers(2) as workers:
        stream = workers.stream(signed, range(10**5), "")
        first = until_another_process_helps(stream)
        time.sleep(1.5)
        assert any(process not in (first, os.getpid()) for _, process in stream)


def test_a_process_whose_work_takes_much_memory_is_kept():
    with ProcessWorkers(2) as workers:
        stream = workers.stream(partial(growing, [], os.getpid()), range(10**5), "")
        first = until_another_process_helps(stream)
        assert {process for _, process in islice(stream, 3000)} == {first, os.getpid()}


_INTERRUPT_A_STARTING_PROCESS = """
import multiprocessing, os, signal
from featcomb_app.parallel.processes import ProcessWorkers
from tests.test_processes import signed, until_another_process_helps
signal.signal(signal.SIGINT, signal.default_int_handler)
with ProcessWorkers(2) as workers:
    stream = workers.stream(signed, range(10**5), "")
    (child,) = multiprocessing.active_children()
    os.kill(child.pid, signal.SIGINT)
    assert until_another_process_helps(stream) == child.pid
"""


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_the_first_process_is_deaf_to_ctrl_c_while_it_starts(pytestconfig):
    command = [sys.executable, "-c", _INTERRUPT_A_STARTING_PROCESS]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_short_stream_stays_in_this_process():
    with ProcessWorkers(2) as workers:
        assert {process for _, process in workers.stream(signed, range(99), "", 99)} == {os.getpid()}


def test_a_daemon_works_alone(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    with ProcessWorkers(2) as workers:
        assert {process for _, process in workers.stream(signed, range(2000), "")} == {os.getpid()}


def test_a_process_that_dies_is_an_error():
    with ProcessWorkers(2) as workers, pytest.raises(FeatcombError, match="worker process died"):
        list(workers.stream(partial(dying, os.getpid()), range(10**5), ""))
