"""The paper's two visual losses, summed over a mini-batch."""

import torch
from torch import Tensor
from torch.nn import functional

from reference_systems.grounded.recipes import MARGIN, NEGATIVES

BLOCK = 32
"""A mini-batch is a whole number of blocks, within which pairs lend each other their contexts."""


def context_loss(entities: Tensor, contexts: Tensor) -> Tensor:
    """Equation 1. Pair i's negatives are the contexts of pairs i+1 to i+5, round its block.

    The pairs are independent draws, so these are random contexts, and none is encoded twice.
    """
    shape = (-1, BLOCK, entities.shape[1])
    scores = entities.view(shape) @ contexts.view(shape).transpose(1, 2)
    columns = (torch.arange(BLOCK)[:, None] + torch.arange(NEGATIVES + 1)) % BLOCK
    chosen = scores.gather(2, columns.expand(len(scores), -1, -1))
    return -functional.logsigmoid(chosen * torch.tensor([1.0] + [-1.0] * NEGATIVES)).sum()


def appearance_loss(entities: Tensor, own: Tensor, negatives: Tensor) -> Tensor:
    """The max-margin loss of model L. `negatives` has one more axis: several for each entity."""
    to_own = functional.cosine_similarity(entities, own, dim=-1)
    to_negatives = functional.cosine_similarity(entities[:, None], negatives, dim=-1)
    return functional.relu(MARGIN - to_own[:, None] + to_negatives).sum()
