"""`vdm-bench data`: list and install benchmarks."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vdm_bench.cli.common import JsonOption, command_group, print_json

if TYPE_CHECKING:
    from vdm_bench.data.benchmark import Benchmark

app = command_group("Install, build, audit and seal benchmarks.")


@app.command("list")
def list_benchmarks(as_json: JsonOption = False) -> None:
    """List the benchmarks that can be named."""
    from vdm_bench.data.benchmark import SPLITS
    from vdm_bench.data.catalog import DEMO_FOLDER, known_benchmarks
    from vdm_bench.data.official import OFFICIAL
    from vdm_bench.formats.tables import Table

    known = known_benchmarks()
    absent = [name for name in OFFICIAL if all(benchmark.name != name for benchmark in known)]
    if as_json:
        listed = [{**benchmark.manifest, "folder": str(benchmark.folder)} for benchmark in known]
        print_json({"benchmarks": listed, "not_installed": absent})
        return
    rows = [
        [
            benchmark.name,
            benchmark.task,
            *(benchmark.count(split) if split in benchmark.splits else None for split in SPLITS),
            ", ".join(filter(benchmark.is_sealed, benchmark.splits)) or None,
            "(embedded)" if benchmark.folder.parent == DEMO_FOLDER.resolve() else str(benchmark.folder),
        ]
        for benchmark in known
    ]
    notes = [f"{name} is not installed. Run: vdm-bench data fetch {name}" for name in absent]
    typer.echo(Table(["name", "task", *SPLITS, "sealed", "folder"], rows, notes).render(), nl=False)


@app.command()
def fetch(
    name: Annotated[str, typer.Argument(help="demeter or dionysus.")],
    url: Annotated[str | None, typer.Option(help="A mirror of the authors' gold file.")] = None,
) -> None:
    """Download the official gold, and check it against its pinned SHA-256."""
    from vdm_bench.data.official import fetch_official

    _announce(fetch_official(name.lower(), url))


@app.command("import")
def import_gold(
    name: Annotated[str, typer.Argument(help="demeter or dionysus.")],
    file: Annotated[Path, typer.Argument(help="word+img.test.json or img+img.test.fix.json.")],
) -> None:
    """Install the official gold from a local copy, checked against its pinned SHA-256."""
    from vdm_bench.data.official import import_official

    _announce(import_official(name.lower(), file))


def _announce(benchmark: "Benchmark") -> None:
    typer.echo(f"Installed {benchmark.name} ({benchmark.count():,} test instances) in {benchmark.folder}")
