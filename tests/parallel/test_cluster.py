import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import distributed
import pytest

import featcomb_app
from featcomb_app import FeatcombError
from featcomb_app.model.file import model_digest
from featcomb_app.model.postprocessing import Request
from featcomb_app.parallel import cluster
from tests.command import error_of, featcomb
from tests.pictures import texture_folder


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


class Cluster:
    def __init__(self, stack):
        self.stack, self.address, self.workers = stack, free_address(), []
        self._start(
            "scheduler", "--port", self.address.rpartition(":")[2], "--dashboard-address", "127.0.0.1:0"
        )
        self.client = stack.enter_context(distributed.Client(self.address, timeout=60, set_as_default=False))

    def add_workers(self, count, cwd=None):
        self.workers += [
            self._start("worker", self.address, "--nthreads", "1", "--no-nanny", cwd=cwd)
            for _ in range(count)
        ]
        self.client.wait_for_workers(len(self.workers), timeout=60)

    def _start(self, *arguments, cwd=None):
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        process = self.stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd=cwd))
        self.stack.callback(process.kill)
        return process


@pytest.fixture
def dask():
    with ExitStack() as stack:
        yield Cluster(stack)


@pytest.mark.slow
def test_results_equal_the_local_ones_even_if_a_worker_is_killed(
    dask, train_folder, test_folder, model_path, tmp_path
):
    dask.add_workers(2, cwd=tmp_path)
    remote = featcomb_app.train(train_folder, scheduler=dask.address, cache=False)
    assert model_digest(remote.model) == model_digest(featcomb_app.load(model_path).model)

    for name, options in (("local.csv", []), ("remote.csv", ["--scheduler", dask.address])):
        featcomb(
            "label", model_path, test_folder.name, "-o", tmp_path / name, *options, cwd=test_folder.parent
        )
    assert (tmp_path / "local.csv").read_bytes() == (tmp_path / "remote.csv").read_bytes()

    paths = sorted(test_folder.glob("*/*"))
    with cluster.ClusterWorkers(dask.address) as workers:
        stream = remote.stream(paths * 12, Request(), workers)
        predictions = [next(stream)]
        dask.workers[0].kill()
        predictions += stream
    assert predictions == remote.classify(paths) * 12
    held = dask.client.run(
        lambda dask_worker: [name for name in dask_worker.plugins if name.startswith("featcomb")]
    )
    assert list(held.values()) == [[]]


def test_an_unreachable_scheduler(model_path, test_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    assert "No Dask scheduler answers" in error_of(
        "label", model_path, test_folder, "-o", tmp_path / "a.csv", "--scheduler", free_address()
    )


@pytest.mark.slow
def test_a_cluster_without_workers_at_the_start_or_later(dask, train_folder, model_path, monkeypatch):
    monkeypatch.setattr(cluster, "WORKERLESS_SECONDS", 0.5)
    with pytest.raises(FeatcombError, match="no workers"):
        featcomb_app.train(train_folder, scheduler=dask.address)
    dask.add_workers(1)
    with cluster.ClusterWorkers(dask.address) as workers:
        stream = featcomb_app.load(model_path).stream(
            sorted(train_folder.glob("*/*")) * 9, Request(), workers
        )
        dask.workers[0].kill()
        with pytest.raises(FeatcombError, match="no workers"):
            list(stream)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a path that differs between processes")
def test_a_worker_that_cannot_see_the_files(dask, tmp_path, monkeypatch):
    dask.add_workers(1)
    monkeypatch.chdir(texture_folder(tmp_path, range(2)))
    with pytest.raises(FeatcombError, match="can't see /proc/self/cwd"):
        featcomb_app.train("/proc/self/cwd", scheduler=dask.address)


def test_a_worker_with_another_version(dask, train_folder, tmp_path):
    shutil.copytree(Path(featcomb_app.__file__).parent, tmp_path / "featcomb_app")
    (tmp_path / "featcomb_app" / "novelty.py").write_text("NEW = True\n")
    dask.add_workers(1, cwd=tmp_path)
    with pytest.raises(FeatcombError, match="another version of featcomb"):
        featcomb_app.train(train_folder, scheduler=dask.address)
