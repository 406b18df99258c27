"""A tiny embedded demo. Its ratings and features are model-labelled, and its vectors are made up."""

from pathlib import Path

from vdm_bench.vectors.concreteness import ConcretenessSet
from vdm_bench.vectors.data_folder import norm_sets
from vdm_bench.vectors.set_files import read_pair_table, read_word_ratings
from vdm_bench.vectors.sets import EvaluationSet
from vdm_bench.vectors.similarity import SimilaritySet

FOLDER = Path(__file__).parent / "demo_files"
VECTORS = FOLDER / "vectors.txt"
NOTICE = "The demo's sets are tiny and model-labelled. Its scores show the output, and measure nothing."


def demo_sets() -> list[EvaluationSet]:
    return [
        SimilaritySet("demo_similarity", read_pair_table(FOLDER / "similarity.csv", "rating")),
        *norm_sets(FOLDER / "words.txt", FOLDER / "features.csv"),
        ConcretenessSet("demo_concreteness", read_word_ratings(FOLDER / "concreteness.csv")),
    ]
