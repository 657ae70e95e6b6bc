"""The `dasuite` command, and how its errors become one line and an exit status."""

import errno
import logging
import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from dasuite import __version__
from dasuite.cli import process
from dasuite.cli.console import BAD_INPUT, FAILED, INTERRUPTED, TERMINATED, Notes
from dasuite.errors import InputError, RunError, advice, describe

COMMANDS = ["check", "data", "methods", "predict", "report", "run", "suggest", "sweep"]


class Application(click.Group):
    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        """Making every command's options would slow the start of each."""
        return import_module(f"dasuite.cli.{name}").command if name in COMMANDS else None

    def main(self, *args: Any, **kwargs: Any) -> NoReturn:
        kwargs["standalone_mode"] = False
        try:
            status = super().main(*args, **kwargs)
            sys.stdout.flush()
            sys.exit(status)
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            sys.exit(BAD_INPUT)
        except click.NoSuchOption as error:
            # click's own suggestions are loose: it offers --preprocess for --epochs.
            remedy = advice(error.option_name, error.possibilities or ())
            _stop(f"no such option {error.option_name}; {remedy}", BAD_INPUT)
        except click.ClickException as error:
            _stop(error.format_message(), error.exit_code)
        except InputError as error:
            _stop(str(error), BAD_INPUT)
        except RunError as error:
            _stop(str(error), FAILED)
        except click.Abort:
            _stop("interrupted", INTERRUPTED)
        except process.Terminated:
            _stop("terminated", TERMINATED)
        except MemoryError as error:
            _stop(f"out of memory ({describe(error)}); use fewer rows", FAILED)
        except OSError as error:
            full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            remedy = "free some space and run again" if full else "check the path"
            _stop(
                f"{error.filename or 'output'}: {error.strerror or error}; {remedy}",
                FAILED if full else BAD_INPUT,
            )


def _stop(message: str, status: int) -> NoReturn:
    click.echo(f"error: {' '.join(message.split())}", err=True)
    sys.exit(status)


@click.group(
    cls=Application,
    commands=[*map(click.Command, COMMANDS)],  # By these, click lists and suggests the names.
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="dasuite")
def cli() -> None:
    """Benchmark domain-adaptation methods on the field's data sets and on your own files."""
    logger = logging.getLogger("dasuite")
    logger.handlers, logger.propagate = [Notes()], False
    logger.setLevel(logging.INFO)


def main() -> None:
    runs_methods = sys.argv[1:2] in (["run"], ["sweep"]) and not {"-h", "--help"} & set(sys.argv)
    process.prepare(runs_methods)
    try:
        cli(prog_name="dasuite")
    finally:
        process.finish(runs_methods)
