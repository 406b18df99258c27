"""A made-up world of three topics. Its text mixes them up, and its scenes and photos keep them apart."""

import gzip
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from reference_systems.grounded import recipes
from tests.vectors.made_up import WORDS, make_data, write_text_vectors

TOPICS = [WORDS[0:8], WORDS[8:16], WORDS[16:24]]
PICTURED = WORDS[:24]
COLOURS = [(230, 30, 30), (30, 230, 30), (30, 30, 230)]


@pytest.fixture(autouse=True)
def _one_thread():
    """The tiny network gains nothing from threads, and loses much to them on a busy machine."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def tiny(monkeypatch):
    """Stands in for the `small` recipe."""
    small = recipes.SMALL
    recipe = replace(
        small,
        text=replace(small.text, dimensions=8, epochs=2, sample=0),
        visual=replace(small.visual, rate=0.03, batch=128, sample=0, object_epochs=3, patch_epochs=20),
        pictures=replace(small.pictures, side=32, patches=2, objects_per_name=20),
        joint=replace(small.joint, rate=0.05, text_stride=2, visual_share=1, alphas=(0.01, 1.0)),
    )
    monkeypatch.setitem(recipes.RECIPES, "small", recipe)
    return recipe


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    folder, generator = tmp_path_factory.mktemp("world"), np.random.RandomState(0)
    data = make_data(folder / "words").folder
    for part in ("text", "scenes"):
        (data / part).mkdir()
    (data / "text/a.txt").write_text(
        "".join(" ".join(generator.choice(WORDS, 10)) + "\n" for _ in range(400))
    )
    scenes = [
        [(name, generator.randint(4, 12, 4).tolist()) for name in generator.choice(TOPICS[number % 3], 4)]
        for number in range(450)
    ]
    records = [
        {
            "image_id": id,
            "objects": [{"names": [name], **dict(zip("xywh", box, strict=True))} for name, box in scene],
        }
        for id, scene in enumerate(scenes)
    ]
    (data / "scenes/objects.json.gz").write_bytes(gzip.compress(json.dumps(records).encode()))
    appearances = np.repeat(np.eye(3, 12), 8, axis=0)
    write_text_vectors(data / "scenes/appearance_2048.txt.gz", PICTURED, appearances)
    _write_coco(folder / "coco", scenes)
    _write_resnet(folder / "cnn")
    return folder


def _write_coco(folder: Path, scenes):
    for part in ("annotations", "val2017"):
        (folder / part).mkdir(parents=True)
    for id in range(len(scenes)):
        Image.new("RGB", (48, 40), COLOURS[id % 3]).save(folder / f"val2017/{id}.jpg")
    document = {
        "images": [
            {"id": id, "file_name": f"{id}.jpg", "width": 48, "height": 40} for id in range(len(scenes))
        ],
        "categories": [{"id": id, "name": name} for id, name in enumerate(PICTURED)],
        "annotations": [
            {"id": 10 * id + at, "image_id": id, "category_id": PICTURED.index(name), "bbox": box}
            for id, scene in enumerate(scenes)
            for at, (name, box) in enumerate(scene)
        ],
    }
    (folder / "annotations/instances_val2017.json").write_text(json.dumps(document))


def _write_resnet(folder):
    from transformers import ResNetConfig, ResNetModel

    with torch.random.fork_rng():
        torch.manual_seed(0)
        ResNetModel(ResNetConfig(embedding_size=16, hidden_sizes=[16, 32], depths=[1, 1])).save_pretrained(
            folder
        )
