"""What a campaign adds to the engines' cost: threads, small trials and large files.

    python benchmarks/campaigns.py [TRIALS ...]

TRIALS are the sizes of the files to resume and merge, by default 10^6 and 10^7. The larger needs
about 3 GB of temporary space.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import capacity

REPEATS = 7


def command(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak megabytes of one whole `capacity` process."""
    line = [sys.executable, "-m", "capacity_cli", *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, line)
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def best_seconds(*rivals: Callable[[], object]) -> list[float]:
    """The rivals take turns, so that a busy moment hits them alike."""

    def seconds(work: Callable[[], object]) -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    rounds = [[seconds(rival) for rival in rivals] for _ in range(REPEATS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def large_files(trials: int) -> None:
    with TemporaryDirectory() as folder:
        run, copy, merged, compact = (Path(folder, f"{name}.csv") for name in "abcd")
        enumerate_ = "enumerate", "--N", 12, "--out", run, "--trials"
        costs = {"run": command(*enumerate_, trials), "resume": command(*enumerate_, trials + 1)}
        costs["merge"] = command("merge", run, "--out", copy)
        costs["merge with a copy"] = command("merge", run, copy, "--out", merged)
        costs["merge --histogram"] = command("merge", run, "--histogram", "--out", compact)
        costs["summary"] = command("summary", run)
        print(f"{trials:,} trials at N = 12 with counts, {run.stat().st_size / 1e6:.0f} MB")
    for name, (seconds, megabytes) in costs.items():
        print(f"  {name:18} {seconds:7.2f} s {megabytes:5.0f} MB")


def two_threads() -> None:
    main_job = "enumerate", "--N", 24, "--trials", 1000, "--threads"
    work_1, work_2, whole_1, whole_2 = best_seconds(
        lambda: capacity.run_campaign(24, 1000, threads=1),
        lambda: capacity.run_campaign(24, 1000, threads=2),
        lambda: command(*main_job, 1),
        lambda: command(*main_job, 2),
    )
    print("1,000 trials at N = 24, on one thread and on two")
    print(f"  the work       {work_1:.3f} s  {work_2:.3f} s  {work_1 / work_2:.2f}×")
    print(f"  whole command  {whole_1:.3f} s  {whole_2:.3f} s  {whole_1 / whole_2:.2f}×")


def small_trials(trials: int = 10**6) -> None:
    from capacity.engines.batches import plan_job, solve_batch

    job = plan_job(capacity.Experiment(), 0, 12, "all")

    def saved_run() -> None:
        with TemporaryDirectory() as folder:
            command(
                "enumerate", "--N", 12, "--trials", trials, "--threads", 1, "--out", f"{folder}/a"
            )

    engine, whole = best_seconds(lambda: solve_batch(job, range(trials)), saved_run)
    print(f"{trials:,} trials at N = 12, on one thread")
    print(f"  engine alone {engine:.2f} s, command with --out {whole:.2f} s: {whole / engine:.2f}×")


if __name__ == "__main__":
    # These come first: a child's peak memory is never reported below its parent's.
    for size in sys.argv[1:] or (10**6, 10**7):
        large_files(int(size))
    two_threads()
    small_trials()
