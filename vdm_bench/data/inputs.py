"""A split's inputs: what a model sees."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vdm_bench.formats.json_files import json_lines
from vdm_bench.formats.problems import Problems
from vdm_bench.formats.text import read_text


@dataclass(frozen=True)
class Instance:
    """DEMETER has `word` and `images`, DIONYSUS has `image` and `box`, and the official gold has neither."""

    id: str
    word: str | None = None
    images: tuple[Path, ...] = ()
    box: tuple[float, float, float, float] | None = None
    """x, y, width and height, in pixels of `image`."""
    definition: str | None = None
    """Filled in only on request, for training."""

    @property
    def image(self) -> Path | None:
        return self.images[0] if self.images else None


def read_input_rows(path: Path) -> dict[str, dict[str, Any]]:
    """Each id's row as it stands in the file, with picture paths that cannot leave the folder."""
    problems = Problems(path)
    rows: dict[str, dict[str, Any]] = {}
    for line, row in json_lines(read_text(path), problems):
        if fault := _fault(row):
            problems.add("faulty inputs", fault, "Build or fetch the benchmark again", line)
        elif rows.setdefault(id := str(row["id"]), row) is not row:
            problems.add("repeated ids", "the id is repeated", "Build or fetch the benchmark again", line, id)
    problems.raise_any()
    return rows


def pictures_of(row: dict[str, Any]) -> list[str]:
    return [row["image"]] if "image" in row else row.get("images", [])


def instance_of(row: dict[str, Any], folder: Path) -> Instance:
    box = tuple(row["box"]) if "box" in row else None
    return Instance(str(row["id"]), row.get("word"), tuple(folder / name for name in pictures_of(row)), box)


def stays_inside_folder(name: Any) -> bool:
    """Whether `name` is a relative path that climbs nowhere, on any operating system."""
    return (
        isinstance(name, str)
        and not any(character in name for character in "\\:\0")
        and not {"", ".."}.intersection(name.split("/"))
    )


def _fault(row: Any) -> str | None:
    if not isinstance(row, dict) or type(row.get("id")) not in (str, int):
        return "the row has no id"
    if not isinstance(row.get("word", ""), str):
        return '"word" is not text'
    pictures = pictures_of(row)
    if not (isinstance(pictures, list) and all(map(stays_inside_folder, pictures))):
        return "a picture's path does not lie inside the benchmark's folder"
    box = row.get("box", [0, 0, 0, 0])
    if not (isinstance(box, list) and len(box) == 4 and all(map(_is_coordinate, box))):
        return '"box" is not [x, y, width, height]'
    return None


def _is_coordinate(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < math.inf
