"""The names of the models, and what each is made of."""

from dataclasses import dataclass, replace
from typing import Literal

from vdm_bench.errors import unknown_name

Context = Literal["objects", "objects in photos", "patches", "whole picture"]
Kind = Literal["text", "centred", "alone", "sequential", "sequential for all", "joint"]


@dataclass(frozen=True)
class Model:
    name: str
    label: str
    """As the paper writes it."""
    description: str
    kind: Kind
    context: Context | None = None
    spatial: tuple[str, str] | None = None
    appearance: bool = False

    @property
    def needs_photos(self) -> bool:
        return self.context not in (None, "objects")

    @property
    def is_blind(self) -> bool:
        return self.context is None and not self.appearance

    @property
    def knows_all_words(self) -> bool:
        return self.kind not in ("alone", "sequential")


_CONTEXTS = (
    Model("o", "O", "Predicts the other objects in a picture", "alone", "objects"),
    Model("p", "P", "Predicts patches of the picture round an object", "alone", "patches"),
    Model("p-full", "P_full", "Predicts the picture with the object masked out", "alone", "whole picture"),
)
_PLACES = {"delta": ("δ", "offsets and size ratios"), "c": ("c", "below, beside, above and bigger")}
_INTEGRATIONS = {"concat": ("⊕", "concatenation"), "bilinear": ("b", "a bilinear product")}
_SPATIAL = tuple(
    replace(
        base,
        name=f"sp-{base.name}-{place}-{integration}",
        label=f"Sp({base.label},{place_sign},{integration_sign})",
        description=f"{base.description}, with their place ({place_text}) joined by {integration_text}",
        spatial=(place, integration),
    )
    for base in _CONTEXTS
    for integration, (integration_sign, integration_text) in _INTEGRATIONS.items()
    for place, (place_sign, place_text) in _PLACES.items()
)
_VISUAL = (
    Model("l", "L", "Draws a word towards its object's appearance", "alone", appearance=True),
    *_CONTEXTS,
    *_SPATIAL,
    Model(
        "l-plus-o", "L+O", "Sums the losses of appearance and objects", "alone", "objects", appearance=True
    ),
)
_JOINT = tuple(
    replace(
        base,
        name=f"{base.name}-plus-t",
        label=f"{base.label}+T",
        description=f"{base.description}, jointly with the text model",
        kind="joint",
    )
    for base in _VISUAL
)
MODELS = {
    model.name: model
    for model in (
        *_VISUAL,
        Model(
            "o-photos", "O (photos)", "Control: O, on the photos that P sees", "alone", "objects in photos"
        ),
        Model("t", "T", "Skip-gram on text alone", "text"),
        Model("t-centred", "T, centred", "Control: T less its mean vector", "centred"),
        Model(
            "t-continued", "T, continued", "Control: the joint models' extra text, without pictures", "joint"
        ),
        Model(
            "o-concat-t",
            "O⊕T",
            "O and T side by side, then PCA; words with pictures",
            "sequential",
            "objects",
        ),
        Model(
            "o-concat-t-all",
            "O⊕T, all words",
            "O and T side by side, then PCA; O is predicted from T for words without pictures",
            "sequential for all",
            "objects",
        ),
        *_JOINT,
    )
}
REPRODUCED = [model for model in MODELS.values() if not (model.spatial and model.needs_photos)]
"""The rows of the paper's tables, and the controls."""


def model_named(name: str) -> Model:
    """By its name, or by the paper's label."""
    by_label = {model.label.lower(): model for model in MODELS.values()}
    if found := MODELS.get(name.lower()) or by_label.get(name.lower()):
        return found
    raise unknown_name("model", name, MODELS)
