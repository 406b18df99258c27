"""Pictures as bags of named boxes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]
Boxes = NDArray[np.float32]
"""Rows of x, y, width and height, in pixels, with y pointing down."""


class Scene(NamedTuple):
    file_name: str
    size: tuple[int, int] | None
    """The width and height that the boxes refer to, where the annotations say."""
    objects: Sequence[tuple[str, Sequence[float]]]
    picture: Path | None = None


@dataclass(frozen=True, eq=False)
class Scenes:
    """The objects of all the scenes in one list, scene after scene."""

    names: Sequence[str]
    name_of: Indices
    boxes: Boxes
    scene_of: Indices
    sources: Sequence[Scene]
    """Without their objects."""

    @classmethod
    def of(cls, scenes: Sequence[Scene], min_count: int) -> "Scenes":
        counts = Counter(name for scene in scenes for name, _ in scene.objects)
        number_of = {name: at for at, name in enumerate(sorted(n for n in counts if counts[n] >= min_count))}
        objects = [
            (number_of[name], box, position)
            for position, scene in enumerate(scenes)
            for name, box in scene.objects
            if name in number_of
        ]
        boxes = np.array([box for _, box, _ in objects], dtype=np.float32).reshape(-1, 4)
        # A box without area would make a ratio of sizes undefined.
        boxes[:, 2:] = np.maximum(boxes[:, 2:], 1)
        name_of, scene_of = (np.array([each[at] for each in objects], dtype=np.int64) for at in (0, 2))
        return cls(list(number_of), name_of, boxes, scene_of, [each._replace(objects=()) for each in scenes])

    @cached_property
    def counts(self) -> Indices:
        return np.bincount(self.name_of, minlength=len(self.names))

    @cached_property
    def extents(self) -> Boxes:
        """For each object, how far its scene's boxes reach: about the picture's longer side."""
        reach = np.ones(len(self.sources), dtype=np.float32)
        np.maximum.at(reach, self.scene_of, (self.boxes[:, :2] + self.boxes[:, 2:]).max(axis=1))
        return reach[self.scene_of]
