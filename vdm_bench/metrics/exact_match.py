"""The share of predictions that equal the gold after normalisation."""

import numpy as np

from vdm_bench.metrics.base import MeanMetric, Numbers, Runtime
from vdm_bench.metrics.corpus import Corpus


class ExactMatch(MeanMetric):
    key = "exact_match"
    label = "Exact match"

    def settings(self, fast: bool) -> str:
        return "norm:standard"

    def measure(self, corpus: Corpus, runtime: Runtime) -> Numbers:
        return np.array([(prediction == gold, 1) for prediction, gold in corpus.pairs], dtype=np.float64)
