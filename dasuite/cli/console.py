"""How the command reports: notes and progress on stderr, and its exit statuses."""

import logging
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from threading import Event, Lock, Thread

import click

from dasuite.progress import Activity, under_way

FAILED, BAD_INPUT, DIFFERENT, INTERRUPTED = 1, 2, 3, 130
REDRAW_SECONDS = 0.2
LOG_SECONDS = 10.0

# Forks wait for drawing to end. A worker forked in the middle of a write would inherit a held lock.
_drawing = Lock()
if sys.platform == "linux":
    os.register_at_fork(
        before=_drawing.acquire, after_in_parent=_drawing.release, after_in_child=_drawing.release
    )


class Notes(logging.Handler):
    """Prints what the package logs as notes."""

    def emit(self, record: logging.LogRecord) -> None:
        note([record.getMessage()])


def note(messages: Iterable[str]) -> None:
    for message in dict.fromkeys(messages):
        click.echo(f"note: {' '.join(message.split())}", err=True)


@contextmanager
def working() -> Iterator[None]:
    """Show the innermost activity: a bar on a terminal, and elsewhere a line now and then.

    Whatever a user's own method prints goes to stderr meanwhile, so that stdout holds the results
    alone.
    """
    ended = Event()
    # A thread keeps the clock moving through a single long step.
    ticker = Thread(target=_draw_bars if sys.stderr.isatty() else _log_lines, args=[ended])
    ticker.daemon = True
    ticker.start()
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        ended.set()
        ticker.join()


def _innermost() -> Activity | None:
    latest = under_way[-1:]  # A slice is safe while another thread changes the list.
    return latest[0] if latest else None


def _draw_bars(ended: Event) -> None:
    while not ended.wait(REDRAW_SECONDS):
        if current := _innermost():
            _draw_bar(current, ended)


def _draw_bar(current: Activity, ended: Event) -> None:
    """Redraw the bar for as long as its activity is the innermost one, then erase it."""
    width = 0
    while not ended.is_set() and _innermost() is current:
        with _drawing:
            # A terminal that does not know its size says 0.
            width = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1
            click.echo(f"\r{_meter(current, width):{width}}\r", err=True, nl=False)
        ended.wait(REDRAW_SECONDS)
    with _drawing:
        click.echo(f"{'':{width}}\r", err=True, nl=False)


def _log_lines(ended: Event) -> None:
    while not ended.wait(LOG_SECONDS):
        if current := _innermost():
            with _drawing:
                click.echo(_meter(current, width=0), err=True)


def _meter(current: Activity, width: int) -> str:
    """The count, the time and the rate, with a bar unless `width` is 0."""
    from tqdm import tqdm

    in_bytes = current.unit == "B"
    return tqdm.format_meter(
        current.done,
        current.total or 0,
        time.monotonic() - current.started,
        ncols=width,
        prefix=current.description,
        ascii=not sys.stderr.encoding.lower().startswith("utf"),
        unit="B" if in_bytes else f" {current.unit}",
        unit_scale=in_bytes,
    )
