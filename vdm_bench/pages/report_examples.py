"""The report's examples, as compact data that its script searches and draws."""

from collections.abc import Sequence
from typing import Any

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from vdm_bench.data.inputs import Instance
from vdm_bench.errors import counted
from vdm_bench.evaluation.disclosure import Shown
from vdm_bench.formats.text import MAX_DEFINITION_CHARACTERS
from vdm_bench.pages.rendering import label_of
from vdm_bench.pages.thumbnails import close_up, thumbnails

# With the rest of the page, these keep all of DEMETER under 10 MB.
DATA_BYTES = 9_000_000
TEXT_BYTES = 6_000_000
SHORTEST_EXCERPT = 30
# Per cent of a picture's side. Enlarging the thumbnail would show nothing of a smaller box.
SMALL_BOX = 25


def examples_json(
    names: Sequence[str],
    systems: Sequence[Shown],
    keys: Sequence[str],
    primary: str,
    confusions: Sequence[list[int]],
) -> tuple[Markup, list[str]]:
    """The data, and notes on what was left out. The scores of `primary` decide who gets a picture first."""
    shown, notes = systems[0], []
    count = len(shown.inputs)
    data: dict[str, Any] = {
        "names": names,
        "ids": [instance.id for instance in shown.inputs],
        "words": [instance.word for instance in shown.inputs],
        "flags": [each.flags for each in systems],
        "labels": dict(zip(keys, map(label_of, shown.scores), strict=False)),
        "scores": [
            {
                key: [None if value is None else round(value, 1) for value in values]
                for key, values in zip(keys, each.scores.values(), strict=False)
            }
            for each in systems
        ],
        "slices": [
            [f"{label_of(name)}: {value}", positions]
            for name, members in shown.slices.items()
            for value, positions in members.items()
        ]
        + [[f"Confusion {number}", positions] for number, positions in enumerate(confusions, start=1)],
    }
    texts = {"gold": shown.gold} | {f"predictions{at}": each.predictions for at, each in enumerate(systems)}
    longest = MAX_DEFINITION_CHARACTERS
    while (size := len(_dumped(data | texts).encode())) > TEXT_BYTES and longest > SHORTEST_EXCERPT:
        longest //= 2
        texts = {name: [_excerpt(text, longest) for text in listed] for name, listed in texts.items()}
        notes = [f"To keep the page small, texts are cut at {longest:,} characters."]
    worst_first = list(range(count))
    if shown.scores:
        worst_first.sort(key=lambda at: data["scores"][0][primary][at] or 0)
    pictures, picture_notes = _pictures(shown.inputs, worst_first, DATA_BYTES - size - 40 * count)
    return _dumped(data | texts | pictures), notes + picture_notes


def _dumped(data: dict[str, Any]) -> Markup:
    return htmlsafe_json_dumps(data, ensure_ascii=False, separators=(",", ":"))


def _excerpt(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[:longest] + "…"


def _pictures(
    instances: Sequence[Instance], order: Sequence[int], budget: int
) -> tuple[dict[str, Any], list[str]]:
    made = thumbnails([picture for at in order if (picture := instances[at].image) is not None], budget)
    number_of = {path: number for number, path in enumerate(made)}
    placed = [
        [number_of[each.image], made[each.image].percentages(each.box) if each.box else None]
        if each.image in made
        else None
        for each in instances
    ]
    lacking = sum(each.image is not None and each.image not in made for each in instances)
    examples = counted(lacking, "example shows", "examples show")
    note = (
        f"{examples} no picture: it is absent or unreadable, or the page was full. "
        "The lowest scores get theirs first."
    )
    budget -= sum(len(each.uri) for each in made.values())
    close_ups: dict[int, Any] = {}
    for at in order:
        path, box = instances[at].image, instances[at].box
        if (
            path in made
            and box
            and min(made[path].percentages(box)[2:]) < SMALL_BOX
            and (near := close_up(path, box))
        ):
            if (budget := budget - len(near[0]) - 40) < 0:
                break
            close_ups[at] = near
    pictures = {"pictures": [each.uri for each in made.values()], "placed": placed, "closeUps": close_ups}
    return pictures, [note] * (lacking > 0)
