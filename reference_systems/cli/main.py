"""The `vdm-baselines` program."""

from reference_systems.grounded.cli import app as vectors_app
from vdm_bench.cli.common import command_group
from vdm_bench.cli.running import run

app = command_group("Train and run the reference systems.")
app.add_typer(vectors_app, name="vectors")


def main() -> None:
    run(app, "vdm-baselines")
