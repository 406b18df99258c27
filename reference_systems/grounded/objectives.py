"""The terms of a visual loss. Each draws its own examples, and names the words that it moves."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from reference_systems.grounded.contexts import INTEGRATIONS, Encoder
from reference_systems.grounded.losses import BLOCK, appearance_loss, context_loss
from reference_systems.grounded.pairs import Pairs
from reference_systems.grounded.recipes import NEGATIVES
from reference_systems.grounded.scenes import Indices
from reference_systems.grounded.spatial import SPATIAL_VECTORS
from vdm_bench.vectors.word_vectors import WordVectors

Embed = Callable[[Indices], Tensor]
"""From positions in an objective's `words` to those words' vectors."""


class Objective(nn.Module):
    words: Sequence[str]
    examples: float
    """How many the whole run draws."""

    def loss(self, embed: Embed, count: int, generator: np.random.Generator) -> Tensor:
        raise NotImplementedError


class ContextObjective(Objective):
    """O, P and P_full; with `spatial`, which names a spatial vector and an integration, their Sp forms."""

    def __init__(
        self, pairs: Pairs, encoder: Encoder, dimensions: int, epochs: float, spatial: tuple[str, str] | None
    ) -> None:
        super().__init__()
        self._pairs, self.encoder, self.examples = pairs, encoder, pairs.count * epochs
        self._place_of = SPATIAL_VECTORS[spatial[0]] if spatial else None
        self.integration = INTEGRATIONS[spatial[1]](dimensions) if spatial else None
        # A name that is never an entity would keep its random vector, so it gets none.
        self._names = np.unique(pairs.scenes.name_of[pairs.entities])
        self.words = [pairs.scenes.names[name] for name in self._names]

    def loss(self, embed: Embed, count: int, generator: np.random.Generator) -> Tensor:
        scenes, drawn = self._pairs.scenes, self._pairs.draw(BLOCK * math.ceil(count / BLOCK), generator)
        contexts, penalty = self.encoder(drawn.contexts), self.encoder.penalty()
        if self._place_of and self.integration:
            boxes, extents = scenes.boxes[drawn.entities], scenes.extents[drawn.entities]
            places = torch.from_numpy(self._place_of(boxes, drawn.context_boxes, extents))
            contexts, penalty = self.integration(contexts, places), penalty + self.integration.penalty()
        entities = embed(np.searchsorted(self._names, scenes.name_of[drawn.entities]))
        return context_loss(entities, contexts) + penalty


class AppearanceObjective(Objective):
    """L. A word is drawn once for each of its `occurrences`, in each epoch."""

    def __init__(self, appearances: WordVectors, occurrences: Sequence[int], epochs: float) -> None:
        super().__init__()
        self.words, self.examples = appearances.words, sum(occurrences) * epochs
        self._appearances = torch.tensor(appearances.matrix, dtype=torch.float32)
        self._ends = np.cumsum(occurrences)

    def loss(self, embed: Embed, count: int, generator: np.random.Generator) -> Tensor:
        words = np.searchsorted(self._ends, generator.integers(self._ends[-1], size=count), side="right")
        others = (words[:, None] + generator.integers(1, len(self.words), (count, NEGATIVES))) % len(
            self.words
        )
        own, negatives = (self._appearances[torch.from_numpy(each)] for each in (words, others))
        return appearance_loss(embed(words), own, negatives)
