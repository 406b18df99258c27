"""What the leaderboard needs of word vectors. Each function wants every set in `data`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vdm_bench.vectors.data_folder import read_sets
from vdm_bench.vectors.entry_file import entry_bytes, read_entry
from vdm_bench.vectors.reading import read_vectors
from vdm_bench.vectors.reported import reported_tables
from vdm_bench.vectors.scoring import compare_vectors, score_vectors
from vdm_bench.vectors.sets import words_of

__all__ = [
    "check_entry_vectors",
    "data_signatures",
    "entry_vectors",
    "rank_entries",
    "reported_tables",
    "score_entry",
]


def entry_vectors(source: Path, data: Path) -> bytes:
    """The content of an entry's `vectors.safetensors`."""
    return entry_bytes(read_vectors(source, words_of(read_sets(data))), source)


def check_entry_vectors(path: Path) -> None:
    """Raise `InvalidInputError` unless this is a sound `vectors.safetensors`."""
    read_entry(path)


def data_signatures(data: Path) -> dict[str, str]:
    """The signatures that `score_entry` would give. A stored result with others is stale."""
    return {each.name: each.signature() for each in read_sets(data)}


def score_entry(path: Path, data: Path) -> dict[str, Any]:
    sets = read_sets(data)
    return score_vectors(read_vectors(path, words_of(sets)), sets).to_dict()


def rank_entries(paths: Sequence[Path], data: Path) -> dict[str, list[tuple[int, int]]]:
    """For each similarity set, each entry's best and worst rank on the pairs that all of them cover."""
    sets = read_sets(data, ["similarity"])
    # An entry with no word of these sets is still an entry, so the other tasks' words are read too.
    wanted = words_of(read_sets(data))
    entries = {str(position): read_vectors(path, wanted) for position, path in enumerate(paths)}
    systems = compare_vectors(entries, sets).systems if entries else []
    return {each.name: [system.ranks[each.name] for system in systems] for each in sets}
