"""Opens a benchmark's pictures."""

from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from vdm_bench.data.benchmark import Benchmark
from vdm_bench.data.pictures import UnreadablePictureError, naming_warnings, open_picture, read_picture
from vdm_bench.errors import MissingRequirementError, UsageError, counted, invalid
from vdm_bench.support.folders import StrPath


def load_picture(path: Path) -> Image.Image:
    try:
        with naming_warnings(path):
            return open_picture(read_picture(path)).convert("RGB")
    except UnreadablePictureError as error:
        cure = "Restore it, or build or fetch the benchmark again"
        raise invalid(path, f"the picture cannot be used: {error}", cure) from None


def require_inputs(benchmark: Benchmark, *splits: str) -> None:
    """Refuse a benchmark that lacks one of these splits, or has ids alone."""
    for split in splits:
        if split not in benchmark.splits or not all(benchmark.pictures_by_id(split).values()):
            raise UsageError(
                f"{benchmark.name} has no {split} split with pictures. "
                "Build a benchmark with `vdm-bench data build`, or try --benchmark dionysus-demo."
            )


def require_pictures(benchmark: Benchmark, names: Iterable[StrPath]) -> None:
    if missing := [str(name) for name in names if not (benchmark.folder / name).is_file()]:
        pictures = counted(
            len(missing), f"picture of {benchmark.name} is", f"pictures of {benchmark.name} are"
        )
        raise MissingRequirementError(
            f"{pictures} not on disk, such as {min(missing)}. Run:\n"
            f"  vdm-bench data fetch {benchmark.name} --pictures"
        )
