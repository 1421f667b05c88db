"""Long calls: Ctrl-C, and progress on stderr, as a live bar or an occasional line in a log."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import TypeVar

from capacity.errors import Interrupted
from capacity.progress import Progress

from .output import note

QUIET_SECONDS = 0.5
FIRST_LOG_LINE_SECONDS = 5.0
LONGEST_LOG_GAP_SECONDS = 300.0
YEAR_SECONDS = 365 * 86400

T = TypeVar("T")


def _time_left(fraction: float, gained: float, elapsed: float) -> str:
    if gained <= 0:
        return "no estimate of the time yet"
    seconds = elapsed * (1 - fraction) / gained
    if (years := float(f"{seconds / YEAR_SECONDS:.1g}")) > 1:
        return f"about {years:,.0f} years left at this pace"
    return f"about {timedelta(seconds=round(seconds))} left"


def _done(fraction: float) -> str:
    """A small share keeps a digit, so that slow work does not look like none."""
    return (
        f"{fraction:.0%} done"
        if fraction >= 0.01
        else f"{100 * fraction:.1g}% done" * (fraction > 0)
    )


def _open_bar(stack: ExitStack) -> Callable[[float, str, str], None]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=16),
        TaskProgressColumn(),
        TextColumn("{task.fields[left]}"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = stack.enter_context(bar).add_task("", total=1, left="")
    return lambda done, text, left: bar.update(task, completed=done, description=text, left=left)


@contextmanager
def progress() -> Iterator[Progress]:
    """Yields `report(fraction_done, text)`. Quick work shows nothing."""
    start = time.monotonic()
    next_line = FIRST_LOG_LINE_SECONDS
    draw = None
    resumed_at = 0.0

    def report(fraction: float, text: str) -> None:
        nonlocal next_line, draw, resumed_at
        elapsed = time.monotonic() - start
        # What a run has at once came from a checkpoint, and says nothing of its pace.
        if elapsed < QUIET_SECONDS or fraction < resumed_at:
            resumed_at = fraction
        left = _time_left(fraction, fraction - resumed_at, elapsed - QUIET_SECONDS)
        if sys.stderr.isatty():
            if elapsed > QUIET_SECONDS:
                draw = draw or _open_bar(stack)
                draw(fraction, text, left)
        elif elapsed > next_line:
            note(", ".join(filter(None, [text, _done(fraction), left])))
            next_line = elapsed + min(elapsed, LONGEST_LOG_GAP_SECONDS)

    with ExitStack() as stack:
        yield report


def interrupt_on_sigterm() -> None:
    """A batch system ends a job with SIGTERM, which deserves the same care as Ctrl-C."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def interruptible(call: Callable[..., T], *args: object, **keywords: object) -> tuple[T, bool]:
    """What a long call reached, with its progress shown, and whether Ctrl-C ended it."""
    try:
        with progress() as report:
            return call(*args, progress=report, **keywords), False
    except Interrupted as stop:
        return stop.campaign if stop.result is None else stop.result, True
