"""Reads Visual Genome's `objects.json` and COCO's `instances` files."""

import gzip
import json
import logging
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from reference_systems.grounded.scenes import Scene
from vdm_bench.data.builders.coco import MAX_ANNOTATION_BYTES, read_annotations
from vdm_bench.errors import invalid
from vdm_bench.formats.problems import Problems
from vdm_bench.formats.text import decode
from vdm_bench.vectors.word_vectors import word_key

logger = logging.getLogger(__name__)

MAX_COORDINATE = 1e6
_FORMS = "Give Visual Genome's objects.json, gzipped or not, or a COCO instances file, unpacked"


def read_scenes(paths: Sequence[Path]) -> list[Scene]:
    """A picture that several files describe counts once, with the longest of its lists."""
    scenes: dict[str, Scene] = {}
    for path in paths:
        for scene in _coco_scenes(path) if _is_coco(path) else _visual_genome_scenes(path):
            if len(scene.objects) > len(scenes.get(scene.file_name, Scene("", None, ())).objects):
                scenes[scene.file_name] = scene
    return [scenes[name] for name in sorted(scenes)]


def with_pictures(scenes: Sequence[Scene], folder: Path) -> list[Scene]:
    """The scenes whose picture lies anywhere below `folder`."""
    # `rglob` does not follow links, and COCO's folders are often links.
    files = {file.name: file for each in (folder, *folder.glob("*/")) for file in sorted(each.rglob("*.*"))}
    found = [
        scene._replace(picture=file) for scene in scenes if (file := files.get(Path(scene.file_name).name))
    ]
    if not found:
        raise invalid(folder, "it holds none of the pictures that the annotations name", "Check the folder")
    if len(found) < len(scenes):
        logger.warning("%s holds %d of the %d annotated pictures.", folder, len(found), len(scenes))
    return found


def _start_of(path: Path, size: int) -> bytes:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            return stream.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise invalid(path, f"cannot be read ({error})", "Check the path, or copy it again") from None


def _is_coco(path: Path) -> bool:
    return path.suffix.lower() != ".gz" and _start_of(path, 1024).lstrip(b"\xef\xbb\xbf \t\r\n")[:1] == b"{"


def _coco_scenes(path: Path) -> Iterator[Scene]:
    annotations = read_annotations([path])
    objects = defaultdict(list)
    for _, box in sorted(annotations.boxes.items()):
        if not box.is_crowd and box.category:
            objects[box.image_id].append((word_key(box.category), box.box))
    for image in annotations.images.values():
        yield Scene(image.file_name, image.size, objects[image.id])


def _visual_genome_scenes(path: Path) -> Iterator[Scene]:
    problems = Problems(path)
    for number, record in enumerate(_records(path), start=1):
        match record:
            case {"image_id": int(id), "objects": list(objects)}:
                yield Scene(f"{id}.jpg", None, list(_named_boxes(objects, id, problems)))
            case _:
                cause = f'record {number} lacks a whole-number "image_id" or a list of "objects"'
                problems.add("faulty records", cause, _FORMS)
    problems.raise_any()


def _records(path: Path) -> list[Any]:
    data = _start_of(path, MAX_ANNOTATION_BYTES + 1)
    if len(data) > MAX_ANNOTATION_BYTES:
        raise invalid(path, f"it is larger than {MAX_ANNOTATION_BYTES / 1e9:g} GB", "Split it into parts")
    text = decode(data, path)
    try:
        records = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise invalid(path, f"this is not valid JSON ({error})", _FORMS) from None
    if not isinstance(records, list):
        raise invalid(path, "this is not a list of pictures", _FORMS)
    return records


def _named_boxes(objects: list[Any], image: int, problems: Problems) -> Iterator[tuple[str, list[float]]]:
    for number, record in enumerate(objects, start=1):
        box = [record.get(key) for key in "xywh"] if isinstance(record, dict) else [None]
        is_box = all(isinstance(value, (int, float)) and abs(value) < MAX_COORDINATE for value in box)
        match record:
            case {"names": [str(name), *_]} if is_box:
                if key := word_key(name):
                    yield key, [float(record[each]) for each in "xywh"]
            case {"names": []}:
                continue
            case _:
                cause = f'object {number} of image {image} lacks "names", or a number for x, y, w or h'
                problems.add("faulty objects", cause, "Mend the record")
