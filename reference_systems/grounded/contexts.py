"""f in equation 1: from a context, and perhaps its place, to a vector among the words."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from reference_systems.grounded import spatial
from reference_systems.grounded.recipes import PENALTY


class Encoder(nn.Module):
    matrix: nn.Parameter

    def penalty(self) -> Tensor:
        return PENALTY * self.matrix.square().sum()


class Lookup(Encoder):
    """V, which starts at zero as word2vec's contexts do."""

    def __init__(self, names: int, dimensions: int, sparse: bool) -> None:
        super().__init__()
        self.matrix, self._sparse = nn.Parameter(torch.zeros(names, dimensions)), sparse

    def forward(self, names: Tensor) -> Tensor:
        return rows_of(self.matrix, names, self._sparse)

    def penalty(self) -> Tensor:
        return torch.zeros(())


class Projection(Encoder):
    """N, on the network's activations."""

    def __init__(self, channels: int, dimensions: int) -> None:
        super().__init__()
        self.matrix = nn.Parameter(torch.zeros(dimensions, channels))

    def forward(self, activations: Tensor) -> Tensor:
        return activations @ self.matrix.T


class Concatenation(Encoder):
    """M(v ⊕ s). It starts as v, which is the model without places."""

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.matrix = nn.Parameter(torch.eye(dimensions, dimensions + spatial.SIZE))

    def forward(self, contexts: Tensor, places: Tensor) -> Tensor:
        return torch.cat([contexts, places], dim=1) @ self.matrix.T


class Bilinear(Encoder):
    """s M v. It starts as a multiple of v."""

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.matrix = nn.Parameter(torch.eye(dimensions).repeat(spatial.SIZE, 1, 1) / 2)

    def forward(self, contexts: Tensor, places: Tensor) -> Tensor:
        by_place = (contexts @ self.matrix.flatten(0, 1).T).view(len(contexts), spatial.SIZE, -1)
        return (by_place * places[:, :, None]).sum(dim=1)


def rows_of(table: Tensor, rows: Tensor, sparse: bool) -> Tensor:
    """A sparse gradient spares small batches a pass over the table. Adam needs a dense one."""
    return functional.embedding(rows, table, sparse=True) if sparse else table.index_select(0, rows)


INTEGRATIONS: dict[str, type[Concatenation | Bilinear]] = {"concat": Concatenation, "bilinear": Bilinear}
