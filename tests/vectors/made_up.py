"""Made-up evaluation sets in the published files' forms, and vectors that go with them."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np

WORDS = [f"w{a}{b}" for a in "abcdef" for b in "abcdefghij"]


def write_text_vectors(path, words, matrix, header=True):
    lines = [
        f"{word} {' '.join(map(repr, map(float, row)))}" for word, row in zip(words, matrix, strict=True)
    ]
    Path(path).write_text("\n".join([f"{len(words)} {len(matrix[0])}"] * header + lines) + "\n", "utf-8")
    return Path(path)


def cosine(first, second):
    return float(first @ second / np.linalg.norm(first) / np.linalg.norm(second))


@dataclass
class MadeUp:
    folder: Path
    matrix: np.ndarray
    pairs: dict
    """By set: rows of word, word and rating."""
    features: dict
    """By category and feature: a label for each word."""
    concreteness: np.ndarray

    def vectors(self, path, words=WORDS, noise=0.0, scale=1.0):
        matrix = scale * (self.matrix + np.random.RandomState(1).normal(0, 1, self.matrix.shape) * noise)
        return write_text_vectors(path, words, [matrix[WORDS.index(word)] for word in words])


def make_data(folder):
    generator = np.random.RandomState(0)
    matrix = generator.normal(0, 1, (len(WORDS), 6)).astype(np.float32).astype(np.float64)
    all_pairs = list(combinations(range(len(WORDS)), 2))

    def rated(count):
        chosen = [all_pairs[at] for at in generator.permutation(len(all_pairs))[:count]]
        return [
            (WORDS[a], WORDS[b], round(5 + 3 * cosine(matrix[a], matrix[b]) + generator.normal(0, 0.7), 1))
            for a, b in chosen
        ]

    pairs = {name: rated(90) for name in ("wordsim353", "men", "simlex999", "semsim")}
    pairs["vissim"] = [(a, b, round(rating + generator.normal(), 1)) for a, b, rating in pairs["semsim"]]
    labels = (matrix[:, :3] + generator.normal(0, 0.6, (len(WORDS), 3)) > 0.4).astype(int).T
    features = {
        "taste": {"is_sweet": labels[0]},
        "visual-colour": {"is_red": labels[1], "is_blue": labels[2]},
    }
    concreteness = (4 + matrix[:, 3] + generator.normal(0, 0.3, len(WORDS))).round(2)
    made_up = MadeUp(folder, matrix, pairs, features, concreteness)
    for name, lines in _files(made_up).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        ending = "\r\n" if name.endswith(("combined.csv", "999.txt")) else "\n"
        (folder / name).write_bytes("".join(line + ending for line in lines).encode())
    return made_up


def _files(made_up):
    pairs, men = made_up.pairs, "similarity/men/MEN_dataset_"
    lemmas = [f"{a}x-n {b}-v {rating:f}" for a, b, rating in pairs["men"]]
    judgements = zip(pairs["semsim"], pairs["vissim"], strict=True)
    return {
        "similarity/wordsim353/combined.csv": [
            "Word 1,Word 2,Human (mean)",
            *(f"{a.title()},{b},{rating}" for a, b, rating in pairs["wordsim353"]),
        ],
        men + "natural_form_full": [f"{a} {b} {rating:f}" for a, b, rating in pairs["men"]],
        men + "lemma_form_full": lemmas,
        men + "lemma_form.dev": lemmas[:29:-1],
        men + "lemma_form.test": lemmas[29::-1],
        "similarity/simlex999/SimLex-999.txt": [
            "word1\tword2\tPOS\tSimLex999\tconc(w1)",
            *(f"{a}\t{b}\tN\t{rating}\t2.5" for a, b, rating in pairs["simlex999"]),
        ],
        "similarity/semsim_vissim/similarity_judgements.txt": [
            "WORDPAIR\tSEMANTIC\tVISUAL",
            "waa_(animal)#wab\t1.00\t1.00",
            *(f"{a}#{b}\t{semantic}\t{visual}" for (a, b, semantic), (_, _, visual) in judgements),
            "",
        ],
        "norms/mcrae43/all_words.txt": WORDS,
        "norms/mcrae43/caracteristics.txt": [
            ",".join([feature, category, *map(str, labels)])
            for category, features in made_up.features.items()
            for feature, labels in features.items()
        ],
        "norms/usf/concreteness.txt": [f"{w},{r}" for w, r in zip(WORDS, made_up.concreteness, strict=True)],
    }
