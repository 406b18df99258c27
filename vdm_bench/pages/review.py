"""One offline page on which a benchmark's instances are accepted or rejected."""

import base64
import hashlib
import logging
import shlex
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from vdm_bench.data.benchmark import SPLITS, Benchmark
from vdm_bench.data.decisions import decisions_header
from vdm_bench.data.inputs import Instance
from vdm_bench.errors import MissingRequirementError, counted, unknown_name
from vdm_bench.pages.rendering import STATIC, render
from vdm_bench.pages.thumbnails import Thumbnail, thumbnail
from vdm_bench.support.atomic import write_atomically
from vdm_bench.support.progress import progress_bar

logger = logging.getLogger(__name__)

# No picture may be left out, so a large split gets smaller ones.
SIDE_FOR_FEW, SIDE_FOR_MANY, FEW = 480, 320, 2000
HIDDEN_GOLD = "This page holds hidden gold. Give it to nobody who takes part, and delete it after the review."


def write_review_page(benchmark: Benchmark, splits: Collection[str], out: Path, key: Path | None) -> int:
    """Returns the number of instances."""
    if unknown := set(splits).difference(benchmark.splits):
        raise unknown_name(f"split of {benchmark.name}", min(unknown), benchmark.splits)
    # In one order, so that the order of the options does not change the digest.
    splits = [split for split in SPLITS if split in splits]
    instances = [each for split in splits for each in benchmark.labelled(split, key)]
    pictures = _pictures(benchmark, instances)
    number_of = {path: number for number, path in enumerate(pictures)}
    data = {
        "header": decisions_header(benchmark, splits),
        "pictures": [each.uri for each in pictures.values()],
        "instances": [_shown(each, pictures, number_of) for each in instances],
    }
    is_secret = any(map(benchmark.is_sealed, splits))
    script = (STATIC / "review.js").read_text(encoding="utf-8")
    page = render(
        "review.html",
        name=benchmark.name,
        splits=splits,
        warning=HIDDEN_GOLD if is_secret else None,
        data=htmlsafe_json_dumps(data, separators=(",", ":")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    write_atomically(out, page, 0o600 if is_secret else 0o666)
    if is_secret:
        logger.warning("%s: %s", out, HIDDEN_GOLD)
    return len(instances)


def _pictures(benchmark: Benchmark, instances: Sequence[Instance]) -> dict[Path, Thumbnail]:
    paths = list(dict.fromkeys(path for each in instances for path in each.images))
    side, made = SIDE_FOR_FEW if len(paths) <= FEW else SIDE_FOR_MANY, {}
    with progress_bar("Thumbnails", len(paths), "picture") as progress:
        for path in paths:
            if path.is_file() and (found := thumbnail(path, side)):
                made[path] = found
            progress.update()
    if not made:
        name = benchmark.name if benchmark.kind == "official" else str(benchmark.folder)
        raise MissingRequirementError(
            f"A review needs the pictures, and this copy of {benchmark.name} has none. "
            f"Run: vdm-bench data fetch {shlex.quote(name)} --pictures"
        )
    if lacking := [path for path in paths if path not in made]:
        message = "%s absent or unreadable, such as %s. The page marks the gap."
        logger.warning(message, counted(len(lacking), "picture is", "pictures are"), lacking[0])
    return made


def _shown(
    instance: Instance, pictures: Mapping[Path, Thumbnail], number_of: Mapping[Path, int]
) -> dict[str, Any]:
    boxed = pictures.get(instance.image) if instance.image else None
    return {
        "id": instance.id,
        "word": instance.word,
        "definition": instance.definition,
        "pictures": [number_of.get(path) for path in instance.images] or [None],
        "box": boxed.percentages(instance.box) if boxed and instance.box else None,
    }
