"""Spots predictions that give, word for word, definitions that the training split never showed."""

from vdm_bench.evaluation.target import SplitTarget
from vdm_bench.lexicon.glosses import matching_key
from vdm_bench.metrics.corpus import Corpus, Reference
from vdm_bench.support.folders import StrPath

# A short definition, or a rare hit, can be honest luck.
FEWEST_WORDS = 5
FEWEST_DEFINITIONS = 3
SMALLEST_SHARE = 0.05


def unseen_positions(target: SplitTarget, reference: Reference, key: StrPath | None) -> list[int]:
    benchmark = target.benchmark
    if "train" in benchmark.splits and benchmark.has_gold("train"):
        seen = {matching_key(item.definition) for item in benchmark.gold("train", key).items}
    elif "train" in benchmark.splits or benchmark.kind == "official":
        # There was a training split, and we cannot know what it held.
        return []
    else:
        seen = set()
    return [
        position
        for position, text in enumerate(reference.normalised)
        if len(text.split()) >= FEWEST_WORDS and matching_key(text) not in seen
    ]


def recites(corpus: Corpus, unseen: list[int]) -> bool:
    pairs = [corpus.pairs[position] for position in unseen]
    recited = {gold for prediction, gold in pairs if matching_key(prediction) == matching_key(gold)}
    return len(recited) >= max(FEWEST_DEFINITIONS, SMALLEST_SHARE * len({gold for _, gold in pairs}))
