"""The figures of the paper's Tables 1 and 2."""

from collections.abc import Collection, Mapping, Sequence

from vdm_bench.data.builders.plan import Example
from vdm_bench.formats.tables import Cell, Table

_KNOWN_FROM_INPUTS = ("instances", "words", "images")


def statistics_table(task: str, splits: Mapping[str, Sequence[Example]], hidden: Collection[str]) -> Table:
    """A hidden split shows only what its inputs show."""
    columns = {split: _FIGURES[task](examples) for split, examples in splits.items()}
    rows: list[list[Cell]] = []
    for name in next(iter(columns.values())):
        secret = () if name in _KNOWN_FROM_INPUTS else hidden
        rows.append([name, *(None if split in secret else column[name] for split, column in columns.items())])
    return Table(["", *splits], rows)


def _demeter_figures(examples: Sequence[Example]) -> dict[str, int | float]:
    concepts = len({example.concept for example in examples})
    pictured = {
        (example.concept, picture.content.digest) for example in examples for picture in example.pictures
    }
    return {
        "instances": len(examples),
        "words": len({example.word for example in examples}),
        "images": len({digest for _, digest in pictured}),
        "concepts": concepts,
        "avg. words per concept": len({(example.concept, example.word) for example in examples}) / concepts,
        "avg. images per concept": len(pictured) / concepts,
    }


def _dionysus_figures(examples: Sequence[Example]) -> dict[str, int | float]:
    objects = len({example.category for example in examples})
    pictured = {(example.category, example.pictures[0].content.digest) for example in examples}
    return {
        "instances": len(examples),
        "objects": objects,
        "images": len({digest for _, digest in pictured}),
        "avg. subregions per concept": len(examples) / objects,
        "avg. images per concept": len(pictured) / objects,
    }


_FIGURES = {"demeter": _demeter_figures, "dionysus": _dionysus_figures}
