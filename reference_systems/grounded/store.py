"""Finished work, kept in the cache under a digest of all that it depends on, so that a run resumes."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from vdm_bench.errors import invalid
from vdm_bench.support.atomic import write_atomically
from vdm_bench.support.cache import cache_key
from vdm_bench.support.folders import cache_folder
from vdm_bench.vectors.word_vectors import WordVectors

REVISION = 1
"""Raise it with any change to training, so that older work is not taken up."""


@dataclass(frozen=True)
class Trained:
    words: Sequence[str]
    arrays: Mapping[str, NDArray[Any]]
    facts: Mapping[str, Any] = field(default_factory=dict)

    @property
    def vectors(self) -> WordVectors:
        return WordVectors(self.words, self.arrays["vectors"])


def work_path(name: str, suffix: str, *dependencies: object) -> Path:
    return cache_folder() / "vectors" / f"{name}-{cache_key(REVISION, *map(repr, dependencies))[:16]}{suffix}"


def file_digests(paths: Iterable[Path]) -> list[str]:
    digests = []
    for path in paths:
        try:
            with path.open("rb") as stream:
                digests.append(hashlib.file_digest(stream, "sha256").hexdigest())
        except OSError as error:
            raise invalid(path, f"cannot be read ({error.strerror})", "Check the path") from None
    return digests


def keep(path: Path, trained: Trained) -> None:
    if not all(np.isfinite(array).all() for array in trained.arrays.values()):
        raise invalid(path.name.rpartition("-")[0], "training diverged", "Try a smaller --alpha")
    about = json.dumps({"words": list(trained.words), "facts": trained.facts}).encode()
    write_atomically(path, save({**trained.arrays, "about": np.frombuffer(about, np.uint8)}))


def kept(path: Path) -> Trained | None:
    try:
        arrays = load_file(path)
    except (FileNotFoundError, SafetensorError):
        return None
    about = json.loads(arrays.pop("about").tobytes())
    return Trained(about["words"], arrays, about["facts"])
