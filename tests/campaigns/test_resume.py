import builtins
import fcntl
import io
import random
import resource
import signal
import time
from pathlib import Path

import pandas as pd
import pytest

import capacity

ENUMERATE = ("-m", "capacity_cli", "enumerate", "--out", "run.csv")


def size(path):
    return path.stat().st_size if path.exists() else 0


def test_only_missing_trials_are_computed(run, results):
    path = run(first_trial=10, trials=5)
    run(first_trial=30, trials=20)
    run(N=9, kappa="0.50", trials=3)
    assert capacity.run_campaign(8, 40, out=path).computed == 25
    before = path.read_bytes(), path.stat().st_mtime_ns
    assert capacity.run_campaign(8, 50, out=path).computed == 0
    assert capacity.run_campaign(9, 2, kappa=0.5, out=path).sizes[0].trials == 2
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before
    run("whole.csv", trials=50)
    assert sorted(results(path)) == sorted(results(run("whole.csv", N=9, kappa=0.5, trials=3)))


def test_missing_counts_are_never_passed_over(run, caplog):
    path = run(counts="none")
    with pytest.raises(capacity.InputError, match=r"40 trials at N = 8 .* lack the counts"):
        run(counts="all")
    run(trials=50)
    assert "40 trials at N = 8" in caplog.text
    capacity.merge([path, run("counted.csv")], path)
    assert capacity.run_campaign(8, 50, counts="all", out=path).computed == 0


def test_killed_at_random_moments(spawn, wait_for, run, results, tmp_path):
    path, moments = tmp_path / "run.csv", random.Random(4)
    for _ in range(6):
        before = size(path)
        process = spawn(*ENUMERATE, "--N", 22, "--trials", 10**7, "--threads", 2)
        wait_for(lambda before=before: size(path) > before + 1000)
        time.sleep(moments.uniform(0, 0.15))
        process.kill()
        assert process.wait() == -signal.SIGKILL
    total = len(results(path)) + 100
    assert total > 110
    assert results(run(N=22, trials=total)) == results(run("whole.csv", N=22, trials=total))


@pytest.mark.parametrize("counts", ["all", "none"])
def test_cut_at_every_byte(run, counts):
    path = run(trials=3, kappa=-0.5, counts=counts)
    whole = path.read_bytes()
    last_line = whole.rindex(b"\n", 0, -1)
    for length in [0, 1, whole.index(b"\n"), *range(last_line, len(whole))]:
        path.write_bytes(whole[:length])
        # These rows are plainly whole, even without their line ends.
        if (finished := whole[:length].count(b"\n") - 1 + whole.startswith(b"\n", length)) > 0:
            assert capacity.read_histogram(path).trials.sum() == finished
            assert capacity.verify(path).witnesses == finished
        assert run(trials=3, kappa=-0.5, counts=counts).read_bytes() == whole


@pytest.mark.parametrize("kept", [0, 1, 30])
def test_zeros_left_by_a_power_cut_are_removed(run, kept):
    whole = run("whole.csv").read_bytes()
    path = run(trials=20)
    path.write_bytes(whole[: size(path) + kept] + bytes(500))
    assert run().read_bytes() == whole


@pytest.mark.parametrize(("number", "N"), [(signal.SIGINT, "8,44"), (signal.SIGTERM, "20")])
def test_interrupts_exit_130_within_a_second(spawn, wait_for, tmp_path, number, N):
    path, trials = tmp_path / "run.csv", 50 if "44" in N else 10**8
    process = spawn(*ENUMERATE, "--N", N, "--trials", trials, "--counts", "all")
    wait_for(lambda: size(path) and path.read_text().count("\n") > 50)
    process.send_signal(number)
    summary, notes = process.communicate(timeout=10)
    assert process.returncode == 130
    assert "same command" in notes
    stored = pd.read_csv(path)
    assert stored.trial.tolist() == list(range(len(stored)))
    assert f" {len(stored):,} " in summary


def test_a_full_disk_leaves_whole_lines(cli, run):
    def fill_at_20_kB():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    whole = run("whole.csv", trials=2000)
    arguments = "enumerate", "--N", 8, "--trials", 2000, "--out", "run.csv"
    assert "cannot write run.csv" in cli(*arguments, status=1, preexec_fn=fill_at_20_kB).stderr
    kept = whole.with_name("run.csv").read_bytes()
    assert whole.read_bytes().startswith(kept)
    assert kept.endswith(b"\n")
    assert kept.count(b"\n") > 1
    cli("merge", "whole.csv", "run.csv", "--out", "run.csv", status=1, preexec_fn=fill_at_20_kB)
    assert sorted(path.name for path in whole.parent.iterdir()) == ["run.csv", "whole.csv"]
    assert whole.with_name("run.csv").read_bytes() == kept
    assert run(trials=2000).read_bytes() == whole.read_bytes()


def test_a_second_writer_is_refused(spawn, wait_for, run, tmp_path):
    path, link = tmp_path / "run.csv", tmp_path / "link.csv"
    first = spawn(*ENUMERATE, "--N", 44, "--trials", 9, "--counts", "all", "--threads", 1)
    wait_for(lambda: size(path))
    link.symlink_to(path)
    for write in (run, lambda: run("link.csv"), lambda: capacity.merge(path, path)):
        with pytest.raises(capacity.InputError, match="another run is writing"):
            write()
    first.kill()
    first.wait()
    assert len(pd.read_csv(run())) == 40


def test_a_locked_file_is_read_only_through_its_lock(run, results, monkeypatch):
    """On SMB, a lock keeps every other descriptor from reading."""

    def open_as_on_smb(file, *arguments, **options):
        if isinstance(file, str | Path) and Path(file) == path:
            with io.FileIO(file) as other:
                fcntl.flock(other, fcntl.LOCK_SH | fcntl.LOCK_NB)
        return plain_open(file, *arguments, **options)

    path, more, plain_open = run(trials=10), run("more.csv", first_trial=20, trials=20), open
    for module in (builtins, io):
        monkeypatch.setattr(module, "open", open_as_on_smb)
    run(trials=20)
    capacity.merge([path, more], path)
    assert results(path) == results(run("whole.csv"))
    assert capacity.read_trials(run(control=True)).control.count() == 40


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: b"my thesis",
        lambda text: b"N,M_N\n8,7\n",
        lambda text: text.replace(b",", b";"),
        lambda text: text + b"a note of mine",
        lambda text: text + b"12 May: a note of mine",
        lambda text: text.replace(b",7,", b",7,,", 1)[:-3],
    ],
)
def test_a_file_that_is_not_ours_is_untouched(run, spoil):
    path = run()
    path.write_bytes(spoilt := spoil(path.read_bytes()))
    with pytest.raises(capacity.InputError, match=r"run\.csv"):
        run(trials=50)
    assert path.read_bytes() == spoilt
