import signal
import subprocess
import sys
import time

import pytest

# A shell starts background jobs, such as a test run, with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def cpu_clock(monkeypatch):
    """Time limits run on this process's CPU time, so that the machine's load cannot matter."""
    monkeypatch.setattr(time, "monotonic", time.process_time)


@pytest.fixture
def cli(tmp_path):
    """Runs `capacity ARGS` as a real process in tmp_path, and checks its exit status."""

    def run(*args, status=0, **options):
        command = [sys.executable, "-m", "capacity_cli", *map(str, args)]
        done = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, timeout=120, **options
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
