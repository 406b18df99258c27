"""Recipes: the settings of training and generation, read from TOML."""

import json
import math
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, cast

from reference_systems.common.documents import check
from vdm_bench.errors import invalid, unknown_name
from vdm_bench.formats.text import read_text

RECIPE_FOLDER = Path(__file__).parent / "recipes"
LARGEST_RECIPE_BYTES = 100_000
EDITION = 3
"""Of the built-in recipes. Before one changes, copy it to recipes/edition_N/ and raise this."""
ADDED_SETTINGS = {"decoder_start": "authors", "box_scale": 1.0, "projection_start": "random"}
"""What a recipe or a run means by leaving out a setting that the first edition lacked."""


@dataclass(frozen=True)
class Training:
    """schemas/recipe.schema.json describes each setting."""

    size: str
    features: str
    regions: int
    normalise_features: bool
    dropout: float
    freeze_words: bool
    frozen_encoder_layers: int
    encoder_output_scale: float
    box_scale: float
    decoder_start: str
    projection_start: str
    steps: int
    max_epochs: int
    batch: int
    rate: float
    new_weights_rate: float
    schedule: str
    warmup_steps: int
    weight_decay: float
    gradient_clip: float
    validate_every: int
    patience: int
    seed: int

    def steps_for(self, examples: int) -> int:
        if not self.max_epochs:
            return self.steps
        return min(self.steps, math.ceil(self.max_epochs * examples / self.batch))


@dataclass(frozen=True)
class Generation:
    beams: int
    repetition_penalty: float
    no_repeat_ngram: int
    length_penalty: float
    early_stopping: bool
    max_length: int


@dataclass(frozen=True)
class Recipe:
    name: str
    edition: int
    small_run: bool
    needs_published_weights: bool
    training: Training
    generation: Generation
    substitutes: bool = False
    """Whether it was read for a system that lacks its published weights."""


def built_in_recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(RECIPE_FOLDER.glob("*.toml"))}


def load_recipe(
    name_or_file: str,
    system: str,
    task: str,
    edition: int = EDITION,
    *,
    substitutes: bool = False,
    **overrides: Any,
) -> Recipe:
    """Later wins: the base, this file, its tables (task, system, both, substitutes), and `overrides`."""
    path, given = _path_of(name_or_file, edition), {k: v for k, v in overrides.items() if v is not None}
    settings: dict[str, Any] = ADDED_SETTINGS | _settings(path, system, task, edition, substitutes) | given
    try:
        training, generation = (_picked(settings, part) for part in (Training, Generation))
        flags = settings["small_run"], settings["needs_published_weights"]
    except KeyError as error:
        raise invalid(path, f"it does not set {error}", 'Set it, or add base = "small" at the top') from None
    return Recipe(path.stem, edition, *flags, Training(**training), Generation(**generation), substitutes)


def _picked(settings: dict[str, Any], part: Any) -> dict[str, Any]:
    """JSON Schema takes 1e3 for an integer, so each value is given its field's type."""
    return {field.name: cast(type, field.type)(settings[field.name]) for field in fields(part)}


def _path_of(name_or_file: str, edition: int) -> Path:
    if name_or_file in (built_in := built_in_recipes()):
        kept = (RECIPE_FOLDER / f"edition_{n}" / f"{name_or_file}.toml" for n in range(edition, EDITION))
        return next((path for path in kept if path.exists()), built_in[name_or_file])
    if not (path := Path(name_or_file)).suffix and not path.exists():
        raise unknown_name("recipe", name_or_file, built_in)
    return path


def _settings(path: Path, system: str, task: str, edition: int, substitutes: bool) -> dict[str, Any]:
    text = read_text(path, LARGEST_RECIPE_BYTES)
    try:
        document: dict[str, Any] = tomllib.loads(text)
        json.dumps(document, allow_nan=False)  # TOML also has dates and nan, which no setting takes.
    except (ValueError, TypeError, RecursionError) as error:
        raise invalid(path, f"it is not a recipe in TOML ({error})", "Mend that value or line") from None
    check(document, "recipe", path)
    base_path = _path_of(document["base"], edition) if "base" in document else None
    base = _settings(base_path, system, task, edition, substitutes) if base_path else {}
    for_task: dict[str, Any] = document.get("tasks", {}).get(task, {})
    for_system: dict[str, Any] = document.get("systems", {}).get(system, {})
    for_both: dict[str, Any] = for_task.get("systems", {}).get(system, {})
    for_substitute: dict[str, Any] = document.get("substitutes", {}).get(system, {}) if substitutes else {}
    return base | document | for_task | for_system | for_both | for_substitute
