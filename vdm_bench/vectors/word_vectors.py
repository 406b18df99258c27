"""Words and their vectors, and the one spelling by which words are matched."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.floating[Any]]


def word_key(word: str) -> str:
    """One spelling for `Ice cream` and `ice_cream`."""
    return "_".join(unicodedata.normalize("NFC", word).lower().split())


def unit_length(matrix: Matrix) -> Matrix:
    """A row of zeros stays as it is."""
    lengths = np.linalg.norm(matrix, axis=-1, keepdims=True)
    scaled: Matrix = matrix / np.where(lengths == 0, 1, lengths)
    return scaled


@dataclass(frozen=True, eq=False)
class WordVectors:
    words: Sequence[str]
    matrix: Matrix
    """One row a word."""

    @cached_property
    def row_of(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def __contains__(self, word: str) -> bool:
        return word in self.row_of

    def rows(self, words: Iterable[str]) -> NDArray[np.float64]:
        return self.matrix[[self.row_of[word] for word in words]].astype(np.float64)

    def restricted(self, wanted: Iterable[str]) -> "WordVectors":
        """Those of the words that have a vector, sorted."""
        words = sorted(self.row_of.keys() & set(wanted))
        return WordVectors(words, self.matrix[[self.row_of[word] for word in words]])
