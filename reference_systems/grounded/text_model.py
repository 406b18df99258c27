"""The text model T: gensim's skip-gram, fed in chunks so that it can pause, resume and share its vectors."""

import logging
import os
from collections import Counter
from pathlib import Path

import numpy as np
from gensim.models import Word2Vec

from reference_systems.grounded.recipes import NEGATIVES, TextSettings, rate_at
from reference_systems.grounded.store import Trained, keep, kept
from reference_systems.grounded.text_stream import Sentences, Text
from vdm_bench.errors import invalid
from vdm_bench.support.progress import progress_bar
from vdm_bench.vectors.word_vectors import Matrix

logger = logging.getLogger(__name__)
# It warns whenever the rate rises between calls, or a chunk is small.
logging.getLogger("gensim").setLevel(logging.ERROR)

WORDS_IN_A_CHUNK = 1_000_000
MAX_WORKERS = 16
"""gensim gets no faster past this, as one Python thread feeds the workers."""


def worker_count() -> int:
    return min(
        MAX_WORKERS, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )


class SkipGram:
    def __init__(self, counts: dict[str, int], settings: TextSettings, seed: int) -> None:
        self.counts = counts
        self._model = Word2Vec(
            vector_size=settings.dimensions,
            window=settings.window,
            sample=settings.sample,
            negative=NEGATIVES,
            sg=1,
            min_count=1,
            sorted_vocab=0,
            seed=seed,
            workers=worker_count(),
        )
        self._model.lifecycle_events = None
        self._model.build_vocab_from_freq(counts)

    @classmethod
    def restored(cls, state: Trained, settings: TextSettings, seed: int) -> "SkipGram":
        model = cls(dict(zip(state.words, state.arrays["counts"].tolist(), strict=True)), settings, seed)
        model.vectors[:], model._model.syn1neg[:] = state.arrays["vectors"], state.arrays["contexts"]
        return model

    @property
    def vectors(self) -> Matrix:
        """The table itself, in the order of `counts`: writing to it changes the model."""
        table: Matrix = self._model.wv.vectors
        return table

    def learn(self, chunk: Sentences, first_rate: float, last_rate: float) -> None:
        words = sum(map(len, chunk))
        self._model.train(chunk, total_words=words, epochs=1, start_alpha=first_rate, end_alpha=last_rate)

    def state(self, **facts: int) -> Trained:
        counts = np.array(list(self.counts.values()))
        arrays = {"vectors": self.vectors, "contexts": self._model.syn1neg, "counts": counts}
        return Trained(list(self.counts), arrays, facts)


def train_text(text: Text, settings: TextSettings, seed: int, checkpoint: Path) -> Trained:
    """Goes on from the last whole epoch at `checkpoint`."""
    state = kept(checkpoint)
    if state is None:
        counts, tokens = _vocabulary(text, settings.min_count)
        model, done = SkipGram(counts, settings, seed), 0
    elif (done := state.facts["epochs"]) < settings.epochs:
        logger.info("Resuming T after epoch %d", done)
        model, tokens = SkipGram.restored(state, settings, seed + done), state.facts["tokens"]
    else:
        return state
    total, seen = tokens * settings.epochs, tokens * done
    with progress_bar("T", total - seen, "word") as progress:
        for epoch in range(done, settings.epochs):
            for chunk in text.chunks(WORDS_IN_A_CHUNK):
                words = sum(map(len, chunk))
                model.learn(chunk, rate_at(settings, seen / total), rate_at(settings, (seen + words) / total))
                seen += words
                progress.update(words)
            keep(checkpoint, model.state(epochs=epoch + 1, tokens=tokens))
    return model.state(epochs=settings.epochs, tokens=tokens)


def _vocabulary(text: Text, min_count: int) -> tuple[dict[str, int], int]:
    """The counts of the words that are kept, commonest first, and the number of all tokens."""
    counts: Counter[str] = Counter()
    with progress_bar("Counting words", None, "word") as progress:
        for sentence in text.sentences():
            counts.update(sentence)
            progress.update(len(sentence))
    common = {word: count for word, count in counts.most_common() if count >= min_count}
    if len(common) < 2:
        raise invalid(text.files[0], f"fewer than two words occur {min_count} times", "Give more text")
    return common, counts.total()
