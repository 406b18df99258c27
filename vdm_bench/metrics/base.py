"""A metric turns each pair into a row of additive numbers, and a sum of rows into a score."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vdm_bench.metrics.corpus import Corpus, Reference
from vdm_bench.support.cache import Cache
from vdm_bench.support.progress import progress_bar

Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Runtime:
    cache: Cache
    device: str = "auto"
    fast: bool = False
    checkpoint: Callable[[], None] = lambda: None
    """Called between steps of long work. It may raise, to stop the work."""


class Metric(ABC):
    key: str
    label: str
    revision = 1
    """Part of the signature. Raise it with any change that can move a number."""

    @abstractmethod
    def settings(self, fast: bool) -> str:
        """The signature's fields, as `name:value|name:value`. Must load no model."""

    @abstractmethod
    def measure(self, corpus: Corpus, runtime: Runtime) -> Numbers:
        """One row for each instance."""

    @abstractmethod
    def aggregate(self, totals: Numbers) -> Numbers:
        """The 0-100 score of each sum of rows (the last axis), or NaN where there is none."""

    def signature(self, fast: bool = False) -> str:
        return f"{self.key}|v:{self.revision}|{self.settings(fast)}"

    def context(self, reference: Reference) -> list[str]:
        """More fields for the signature, where a score depends on more of the gold than its digest covers."""
        return []

    def per_instance(self, rows: Numbers) -> tuple[str, Numbers]:
        """A column name, and each instance's own score."""
        return self.key, self.aggregate(rows)

    def covered(self, rows: Numbers) -> int | None:
        """How many instances count, for a metric that leaves some out."""
        return None

    def warnings(self, corpus: Corpus, rows: Numbers) -> list[str]:
        return []


class MeanMetric(Metric):
    """Rows start with a score from 0 to 1, and then 1 if the instance counts."""

    def aggregate(self, totals: Numbers) -> Numbers:
        return 100 * ratio(totals[..., 0], totals[..., 1], otherwise=np.nan)


def ratio(numerator: Numbers, denominator: Numbers, otherwise: float = 0.0) -> Numbers:
    quotient = np.full(np.shape(denominator), otherwise)
    np.divide(numerator, denominator, out=quotient, where=denominator != 0)
    return quotient


def row_of_each(
    pairs: Sequence[tuple[str, str]], row: Callable[[str, str], Sequence[float]], label: str
) -> Numbers:
    """`row(prediction, gold)` for every pair, computed once for each distinct one."""
    rows = dict.fromkeys(pairs, row(*pairs[0]))
    with progress_bar(label, len(rows), "pair") as progress:
        for pair in rows:
            rows[pair] = row(*pair)
            progress.update()
    return np.array([rows[pair] for pair in pairs], dtype=np.float64)
