import subprocess
import sys
import time

import pytest

import capacity


@pytest.fixture
def run(tmp_path):
    """Runs a campaign into a file in tmp_path, and gives its path."""

    def run(name="run.csv", N=8, trials=40, **options):
        capacity.run_campaign(N, trials, out=tmp_path / name, **options)
        return tmp_path / name

    return run


@pytest.fixture
def spawn(tmp_path):
    """Starts `python ARGS` in tmp_path, and kills it when the test ends."""
    processes = []

    def spawn(*args, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, *map(str, args)]
        processes.append(subprocess.Popen(command, cwd=tmp_path, **pipes | options))
        return processes[-1]

    yield spawn
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def wait_for():
    def wait_for(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "waited a minute in vain"
            time.sleep(0.002)

    return wait_for


@pytest.fixture
def results():
    """A trial file's rows without the witness, the one cell that may differ between runs."""

    def results(path):
        rows = [line.split(",") for line in path.read_text().splitlines(keepends=True)]
        return [row[:9] + row[10:] for row in rows]

    return results


@pytest.fixture
def edit():
    """Changes cells of one line, counted from 1, of a comma-separated file."""

    def edit(path, line, **cells):
        rows = [text.split(",") for text in path.read_text().splitlines()]
        for name, value in cells.items():
            column = rows[0].index(name)
            rows[line - 1][column] = str(
                value(rows[line - 1][column]) if callable(value) else value
            )
        path.write_text("".join(",".join(row) + "\n" for row in rows))

    return edit
