"""A real scheduler and real workers, as processes on loopback."""

import json
import socket
import subprocess

import pytest

import capacity
from capacity.campaigns import cluster, scheduling

distributed = pytest.importorskip("distributed")

LOOPBACK = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")
SILENT = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@pytest.fixture
def scheduler(spawn):
    options = "--port", 0, "--scheduler-file", "scheduler.json"
    return spawn("-m", "dask", "scheduler", *LOOPBACK, *options, **SILENT)


@pytest.fixture
def address(scheduler, wait_for, tmp_path):
    file = tmp_path / "scheduler.json"
    wait_for(lambda: file.exists() and file.read_text().endswith("}"))
    return json.loads(file.read_text())["address"]


@pytest.fixture
def client(address):
    with distributed.Client(address, set_as_default=False) as client:
        yield client


@pytest.fixture
def start_worker(spawn, address, tmp_path):
    options = *LOOPBACK, "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path
    return lambda *more: spawn("-m", "dask", "worker", address, *options, *more, **SILENT)


def test_losing_a_worker_loses_nothing(address, client, start_worker, monkeypatch, run, results):
    monkeypatch.setattr(scheduling, "TICK_SECONDS", 0.005)
    victim, _ = start_worker("--name", "victim"), start_worker()
    client.wait_for_workers(2, timeout=60)
    workers = client.scheduler_info()["workers"].items()
    [doomed] = [worker for worker, about in workers if about["name"] == "victim"]

    def kill_when_busy(fraction, text):
        if fraction > 0 and victim.poll() is None and client.processing()[doomed]:
            victim.kill()
            victim.wait()

    options = {"N": [8, 22], "trials": 2000, "kappa": "0.1"}
    remote = run("remote.csv", scheduler=address, progress=kill_when_busy, **options)
    assert victim.returncode == -9
    assert results(remote) == results(run(**options))

    # A campaign that stops takes its long trials with it, and so frees the one thread left.
    assert capacity.run_campaign(44, 5, counts="all", scheduler=address, time_limit=1).computed == 0
    assert client.submit(abs, -1).result(timeout=30) == 1


def test_another_stream_version_is_refused(address, start_worker, run, tmp_path):
    other = tmp_path / "other.py"
    other.write_text("from capacity.model import instances\ninstances.STREAM_VERSION = 2\n")
    late = []

    def join_late(fraction, text):
        assert "waiting for workers" in text or late
        if not late:
            late.append(start_worker("--preload", other))

    for name in ("joined-late.csv", "there-before.csv"):
        with pytest.raises(capacity.CapacityError, match="has stream version 2, not 1"):
            run(name, scheduler=address, progress=join_late, time_limit=60)
    assert (tmp_path / "joined-late.csv").read_text().count("\n") == 1
    assert not (tmp_path / "there-before.csv").exists()


def test_a_lost_scheduler_is_one_line_and_the_file_resumes(
    scheduler, address, start_worker, spawn, wait_for, run, results, tmp_path
):
    start_worker()
    path, options = tmp_path / "run.csv", ("--N", 22, "--trials", 10**8, "--scheduler", address)
    campaign = spawn("-m", "capacity_cli", "enumerate", *options, "--out", path)
    wait_for(lambda: path.exists() and path.read_text().count("\n") > 1)
    scheduler.kill()
    _, notes = campaign.communicate(timeout=60)
    assert campaign.returncode == 1
    assert notes.splitlines()[-1].startswith("Error: the cluster failed")
    assert "Traceback" not in notes
    total = len(results(path)) + 10
    assert results(run(N=22, trials=total)) == results(run("whole.csv", N=22, trials=total))


@pytest.mark.parametrize("typed", ["", "127.0.0.1", "127.0.0.1:port", "tls://127.0.0.1:0"])
def test_an_unusable_address_is_refused(run, typed):
    with pytest.raises(capacity.InputError, match=r"must be like tcp://|needs certificates"):
        run(scheduler=typed)


def test_an_unreachable_scheduler_is_an_error(run, monkeypatch, tmp_path):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(capacity.InputError, match="cannot reach a Dask scheduler"):
            run(scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert not list(tmp_path.iterdir())
