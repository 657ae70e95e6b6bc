"""How the command reports: notes on stderr, and its exit statuses."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout

import click

from dasuite.errors import InputError, RunError

FAILED, BAD_INPUT, DIFFERENT, INTERRUPTED, TERMINATED = 1, 2, 3, 130, 143


class Notes(logging.Handler):
    """Prints what the package logs as notes."""

    def emit(self, record: logging.LogRecord) -> None:
        note([record.getMessage()])


def note(messages: Iterable[str]) -> None:
    for message in dict.fromkeys(messages):
        click.echo(f"note: {' '.join(message.split())}", err=True)


@contextmanager
def working() -> Iterator[None]:
    """Show progress. What a user's method prints goes to stderr, so stdout holds results alone."""
    from dasuite import progress

    progress.is_shown = True
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        progress.is_shown = False


@contextmanager
def running(method: str) -> Iterator[None]:
    """As `working`. Whatever the block raises is reported on one line, as this method's failure."""
    from dasuite.experiment.execution.runner import explain

    try:
        with working():
            yield
    except (InputError, RunError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        if isinstance(error, OSError) and error.filename:  # `main` reports these itself.
            raise
        raise RunError(f"{method.rpartition(':')[2]} failed: {explain(error)}") from error
