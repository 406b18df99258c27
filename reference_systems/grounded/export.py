"""Writes vectors in word2vec's formats."""

import gzip
from pathlib import Path

from vdm_bench.support.atomic import write_atomically
from vdm_bench.vectors.word_vectors import WordVectors


def write_word2vec(path: Path, vectors: WordVectors) -> None:
    """Binary if the name ends in `.bin` or `.bin.gz`, else text. gensim's writer is not atomic."""
    rows = zip(vectors.words, vectors.matrix.astype("<f4"), strict=True)
    if path.name.lower().removesuffix(".gz").endswith(".bin"):
        lines = (word.encode() + b" " + row.tobytes() + b"\n" for word, row in rows)
    else:
        lines = (f"{word} {' '.join(map('{:.6g}'.format, row.tolist()))}\n".encode() for word, row in rows)
    content = b"".join([b"%d %d\n" % vectors.matrix.shape, *lines])
    write_atomically(path, gzip.compress(content, 1, mtime=0) if path.suffix.lower() == ".gz" else content)
