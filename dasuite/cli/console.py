"""What goes to stderr: notes and progress. And the exit statuses."""

import logging
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from threading import Event, Lock, Thread

import click

FAILED, BAD_INPUT, DIFFERENT, INTERRUPTED = 1, 2, 3, 130
REDRAW_SECONDS = 0.2
LOG_SECONDS = 10.0

# A worker forked in the middle of a write would inherit a locked stderr.
_drawing = Lock()
if sys.platform == "linux":
    os.register_at_fork(
        before=_drawing.acquire, after_in_parent=_drawing.release, after_in_child=_drawing.release
    )


class Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note([record.getMessage()])


def note(messages: Iterable[str]) -> None:
    for message in dict.fromkeys(messages):
        click.echo(f"note: {' '.join(message.split())}", err=True)


@contextmanager
def working(unit: str) -> Iterator[Callable[[int, int | None], None]]:
    """Show progress: a bar on a terminal, and elsewhere a line now and then.

    The block reports (done, total). Whatever a user's own method prints goes to stderr meanwhile,
    so that stdout holds the results alone.
    """
    state: tuple[int, int | None] = (0, None)
    ended, start = Event(), time.monotonic()

    def report(done: int, total: int | None) -> None:
        nonlocal state
        state = done, total

    def draw_bar() -> None:
        with bar:
            while not ended.wait(REDRAW_SECONDS):
                bar.n, bar.total = state
                with _drawing:
                    bar.refresh()

    def log_lines() -> None:
        while not ended.wait(LOG_SECONDS):
            count = f"{state[0]} of {state[1]}" if state[1] else state[0]
            with _drawing:
                click.echo(f"{unit} {count} done after {time.monotonic() - start:.0f} s", err=True)

    if on_terminal := sys.stderr.isatty():
        from tqdm import tqdm

        tqdm.monitor_interval = 0
        columns, lines = shutil.get_terminal_size()  # tqdm draws nothing if these are unknown
        bar = tqdm(unit=f" {unit}", leave=False, ncols=columns - 1, nrows=lines)
    # A thread keeps the clock moving through a single long step.
    ticker = Thread(target=draw_bar if on_terminal else log_lines, daemon=True)
    ticker.start()
    try:
        with redirect_stdout(sys.stderr):
            yield report
    finally:
        ended.set()
        ticker.join()
