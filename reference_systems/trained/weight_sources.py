"""Decides which weights a run starts from, and says where they are not the paper's."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from reference_systems.common.hub import BART, BERT, SIGLIP
from reference_systems.trained.job import Job
from reference_systems.trained.run_folder import Run
from vdm_bench.errors import MissingRequirementError, UsageError, invalid
from vdm_bench.support.pretrained import Pretrained

ADDRESSES = {
    "volta-vl-bert": "https://sid.erda.dk/share_redirect/cCMQ8SXHdf",
    "volta-lxmert": "https://sid.erda.dk/share_redirect/fYBrp01t8M",
    "unc-lxmert": "https://huggingface.co/unc-nlp/lxmert-base-uncased",
}
_NAMES_IN_A_FOLDER = ("model.safetensors", "pytorch_model.bin")
_FROM_BERT = (
    "The encoder started from bert-base-uncased, not from VOLTA's weights: it had no pretraining on pictures."
)
_FROM_LXMERT_B = "The frozen LXMERT is the encoder of an LXMERT_B run on this benchmark, not UNC's model."
_TOY = "A toy network that started from random weights. Its scores mean nothing."


@dataclass(frozen=True)
class WeightSources:
    models: tuple[Pretrained, ...] = ()
    published: Path | None = None
    lxmert_run: Run | None = None
    """A run of lxmert-b, whose encoder stands in for UNC's."""
    caveats: tuple[str, ...] = ()

    def fingerprints(self) -> list[str]:
        names = [f"{model.name}@{model.revision}" for model in self.models]
        if file := self.published or (self.lxmert_run and self.lxmert_run.weights_path):
            with file.open("rb") as stream:
                names.append(f"sha256:{hashlib.file_digest(stream, 'sha256').hexdigest()}")
        return names


def weight_sources_of(job: Job) -> WeightSources:
    system, wanted = job.system, job.system.published_weights
    is_toy = job.recipe.training.size == "tiny"
    models = (BART,) if system.output_vocabulary == "bart" and not is_toy else ()
    caveats = (_TOY,) * is_toy
    if not is_toy and _starts_at_words(job):
        return WeightSources((BART, SIGLIP))
    if wanted is None:
        return WeightSources(models, caveats=caveats)
    if wanted in job.published:
        if job.recipe.training.normalise_features:
            raise UsageError(
                f"--{wanted} was pretrained on raw features, and the {job.recipe.name} recipe normalises "
                "them. Pass --recipe paper, or a recipe with normalise_features = false."
            )
        return WeightSources(models, published=_file_of_weights(job.published[wanted]), caveats=caveats)
    if job.recipe.needs_published_weights and not job.allow_substitutes:
        raise MissingRequirementError(
            f"Under the {job.recipe.name} recipe, {system.name} starts from published weights. Download "
            f"{ADDRESSES[wanted]} and pass --{wanted} PATH. To train without them, pass --allow-substitutes."
        )
    if system.has_frozen_lxmert:
        return WeightSources(models, lxmert_run=_donor(job).run, caveats=(*caveats, _FROM_LXMERT_B))
    return WeightSources(caveats=caveats) if is_toy else WeightSources((*models, BERT), caveats=(_FROM_BERT,))


def _starts_at_words(job: Job) -> bool:
    """Only veBART_FR projects the features themselves, and only SigLIP's share a space with words."""
    training = job.recipe.training
    return (job.system.name, training.features, training.projection_start) == ("vebart-fr", "siglip", "words")


def prerequisite_of(job: Job) -> Job | None:
    """The training that must end before this one can begin."""
    lxmert_run = weight_sources_of(job).lxmert_run
    if lxmert_run is None:
        return None
    donor = _donor(job)
    if not lxmert_run.is_finished:
        return donor
    lxmert_run.require_settings(donor.settings())
    return None


def _donor(job: Job) -> Job:
    donor = job.of_system("lxmert-b")
    for setting in ("size", "features", "normalise_features"):
        if getattr(donor.recipe.training, setting) != getattr(job.recipe.training, setting):
            cause = f"vebart-lx takes the encoder of lxmert-b, and the two differ in {setting}"
            raise invalid(job.recipe_name, cause, "Give both the same value")
    return donor


def _file_of_weights(path: Path) -> Path:
    for candidate in (path, *(path / name for name in _NAMES_IN_A_FOLDER)):
        if candidate.is_file():
            return candidate
    cure = f"Name a file of weights, or a folder that holds {' or '.join(_NAMES_IN_A_FOLDER)}"
    raise invalid(path, "there are no weights here", cure)
