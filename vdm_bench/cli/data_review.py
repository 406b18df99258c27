"""`vdm-bench data review` and `data agreement`: checking a benchmark's instances."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from vdm_bench.cli.common import JsonOption, KeyOption, command_group, print_json
from vdm_bench.cli.outputs import check_output
from vdm_bench.errors import UsageError, counted

logger = logging.getLogger(__name__)

app = command_group("Review a benchmark's instances.")


@app.command()
def review(
    name: Annotated[str, typer.Argument(metavar="BENCHMARK", help="A name or a folder.", show_default=False)],
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The page to write.", show_default=False)],
    split: Annotated[
        list[str] | None, typer.Option(help="train, validation or test. Repeatable. Default: test.")
    ] = None,
    key: KeyOption = None,
) -> None:
    """Write an offline page on which each instance is accepted or rejected."""
    from vdm_bench.data.catalog import load_benchmark
    from vdm_bench.pages.review import write_review_page

    check_output(out, key)
    count = write_review_page(load_benchmark(name), split or ["test"], out, key)
    typer.echo(f"Wrote {out}, with {counted(count, 'instance')}. Open it in a browser.", err=True)


@app.command()
def agreement(
    a: Annotated[Path, typer.Argument(help="Decisions, as a review's page saved them.", show_default=False)],
    b: Annotated[Path, typer.Argument(help="Another review of the same page.", show_default=False)],
    rejected: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the ids that either rejects, for `data build --exclude`."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Give Cohen's kappa of two reviews, and list their disagreements."""
    from vdm_bench.audit.agreement import REJECTED_HEADING, agreement
    from vdm_bench.data.decisions import read_decisions
    from vdm_bench.formats.text import read_bytes
    from vdm_bench.support.atomic import write_atomically

    if a.resolve() == b.resolve():
        raise UsageError(f"{a} is given twice. Give the files of two reviews.")
    if rejected and not (rejected.is_file() and read_bytes(rejected).startswith(REJECTED_HEADING.encode())):
        check_output(rejected, a, b)
    found = agreement(read_decisions(a), read_decisions(b))
    for each in (found.a, found.b):
        if undecided := list(each.by_id.values()).count(None):
            message = "%s leaves %s undecided, and so neither counted for kappa nor rejected by it."
            logger.warning(message, each.file, counted(undecided, "instance"))
    if rejected:
        write_atomically(rejected, found.rejected_list())
        advice = "" if found.rejected else " There is nothing to exclude."
        typer.echo(f"Wrote {counted(len(found.rejected), 'id')} to {rejected}.{advice}", err=True)
    if as_json:
        print_json(found.to_dict())
    else:
        typer.echo(found.to_text(), nl=False)
