"""The `vdm-bench` command, and the one place where errors become exit codes.

Commands import the library inside their bodies, so that `--help` answers at once.
"""

import gc
import io
import logging
import sys
from typing import Annotated

import typer

from vdm_bench.cli import data, evaluate
from vdm_bench.cli.common import command_group
from vdm_bench.errors import InvalidInputError, MissingRequirementError, UsageError

EXIT_CODES: dict[type[Exception], int] = {
    InvalidInputError: 1,
    OSError: 1,
    UsageError: 2,
    MissingRequirementError: 3,
}

app = command_group("Score, compare and rank predictions for Visual Definition Modeling.")
app.add_typer(evaluate.app)
app.add_typer(data.app, name="data")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"vdm-bench {version('vdm-bench')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


class _StandardErrorHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        typer.echo(prefix + record.getMessage(), err=True)


def main() -> None:
    # Commands build many small objects that stay alive, which the default would sweep again and again.
    gc.set_threshold(100_000)
    logger = logging.getLogger("vdm_bench")
    logger.setLevel(logging.INFO)
    logger.handlers = [_StandardErrorHandler()]
    logger.propagate = False
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="vdm-bench")
    except tuple(EXIT_CODES) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(next(code for kind, code in EXIT_CODES.items() if isinstance(error, kind)))
