"""The frozen ResNet that turns pictures into grids of activations. It loads on first use."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from reference_systems.grounded.store import file_digests
from vdm_bench.errors import MissingRequirementError
from vdm_bench.vectors.word_vectors import Matrix

MODEL = "microsoft/resnet-50"
REVISION = "34c2154c194f829b11125337b98c8f5f9965ff19"
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


class Network:
    def __init__(self, folder: Path | None = None) -> None:
        """`folder` holds a ResNet as transformers saves it, in place of the pinned one."""
        self._folder = folder
        self._device = "cuda" if torch.cuda.is_available() else "cpu"

    @property
    def identity(self) -> list[str]:
        return file_digests([self._folder / "model.safetensors"]) if self._folder else [MODEL, REVISION]

    @property
    def channels(self) -> int:
        return int(self._model.config.hidden_sizes[-1])

    def grids(self, pictures: Sequence[Image.Image], side: int) -> Matrix:
        """Axes: picture, row, column, channel."""
        pixels = torch.from_numpy(np.stack([np.asarray(each.resize((side, side))) for each in pictures]))
        normalised = (pixels / 255 - torch.tensor(IMAGENET_MEAN)) / torch.tensor(IMAGENET_DEVIATION)
        with torch.inference_mode():
            output = self._model(normalised.permute(0, 3, 1, 2).to(self._device)).last_hidden_state
        grids: Matrix = output.permute(0, 2, 3, 1).cpu().numpy()
        return grids

    @cached_property
    def _model(self) -> Any:
        from transformers import ResNetModel
        from transformers.utils import logging

        # The saved classifier's weights go unused, which it would report at length.
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        source, revision = (self._folder, None) if self._folder else (MODEL, REVISION)
        try:
            model, loading = ResNetModel.from_pretrained(
                source, revision=revision, use_safetensors=True, output_loading_info=True
            )
        except Exception as error:  # The hub's errors come from several libraries, with no common base.
            raise _unavailable(source, type(error).__name__) from None
        if any(not key.endswith("num_batches_tracked") for key in loading["missing_keys"]):
            raise _unavailable(source, "it is not a ResNet")
        return model.eval().to(self._device, memory_format=torch.channels_last)


def _unavailable(source: object, reason: str) -> MissingRequirementError:
    return MissingRequirementError(
        f"The models of pixels need a ResNet, and {source} cannot be loaded ({reason}). With the network "
        f"at hand, run:\n  hf download {MODEL} config.json model.safetensors --revision {REVISION}\n"
        "Or give a ResNet's folder with --cnn."
    )
