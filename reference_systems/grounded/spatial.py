"""The two spatial vectors of section 4.1, for a context's box as seen from the entity's."""

from collections.abc import Callable

import numpy as np

from reference_systems.grounded.scenes import Boxes

SIZE = 4


def deltas(entities: Boxes, contexts: Boxes, extents: Boxes) -> Boxes:
    """The offset of the centres as a share of the picture, then the ratios of width and of height."""
    ratios = contexts[:, 2:] / entities[:, 2:]
    # Raw ratios reach the hundreds. This keeps their order, is 1 for equal sizes, and stays below 2.
    return np.hstack([_offsets(entities, contexts) / extents[:, None], 2 * ratios / (1 + ratios)])


def categories(entities: Boxes, contexts: Boxes, extents: Boxes) -> Boxes:
    """Whether the context is below, beside, above and bigger. With one centre, it is beside."""
    right, down = _offsets(entities, contexts).T
    below, above = (abs(right) <= down) & (down > 0), (abs(right) <= -down) & (down < 0)
    bigger = contexts[:, 2:].prod(axis=1) >= entities[:, 2:].prod(axis=1)
    return np.column_stack([below, ~(below | above), above, bigger]).astype(np.float32)


def _offsets(entities: Boxes, contexts: Boxes) -> Boxes:
    offsets: Boxes = contexts[:, :2] - entities[:, :2] + (contexts[:, 2:] - entities[:, 2:]) / 2
    return offsets


SPATIAL_VECTORS: dict[str, Callable[[Boxes, Boxes, Boxes], Boxes]] = {"delta": deltas, "c": categories}
