"""Progress bars for long work. Any layer may make one, and only the command line shows them."""

import shutil
import sys
from threading import RLock
from typing import NoReturn

from tqdm import tqdm

REDRAW_SECONDS = 0.2
LOG_SECONDS = 10.0  # between redraws, where stderr is not a terminal

is_shown = False

# By default tqdm starts a thread and takes a lock across processes, which forks would inherit.
tqdm.monitor_interval = 0
tqdm.set_lock(RLock())


class _LoggedBar(tqdm):  # type: ignore[type-arg]
    """A log shows only whole lines, which cannot be erased."""

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        if msg is None:  # Any other message is a blank with which to erase the bar.
            sys.stderr.write(f"{self}\n")


def activity(description: str, unit: str, total: int | None = None) -> "tqdm[NoReturn]":
    """A bar that is erased when its `with` block ends. The unit "B" is bytes."""
    is_terminal = sys.stderr and sys.stderr.isatty()
    seconds = REDRAW_SECONDS if is_terminal else LOG_SECONDS
    line = "{desc}: {n_fmt}" + (" of {total_fmt}" if total else "") + " [{elapsed}]"
    # tqdm would draw nothing on a terminal that does not know its size.
    columns, lines = shutil.get_terminal_size()
    kind: type[tqdm[NoReturn]] = tqdm if is_terminal else _LoggedBar
    return kind(
        desc=description,
        total=total,
        bar_format=None if is_terminal else line,
        unit=unit if unit == "B" else f" {unit}",
        unit_scale=unit == "B",
        delay=seconds,
        mininterval=seconds,
        miniters=0,
        ncols=columns - 1,
        nrows=lines,
        leave=False,
        disable=not is_shown,
    )
