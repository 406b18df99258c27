import hashlib
import json

import pytest

from tests.helpers import write_lines
from vdm_bench import InvalidInputError
from vdm_bench.formats.gold import read_gold
from vdm_bench.formats.text import normalise


def test_the_digest_is_of_sorted_compact_pairs_whatever_the_files_form(tmp_path):
    expected = hashlib.sha256('[["1","café"],["b","B."]]'.encode()).hexdigest()
    lines = write_lines(
        "g.jsonl", [{"id": "b", "definition": "B.", "group": 3}, {"id": 1, "definition": "café"}]
    )
    annotations = [{"image_id": "b", "id": 9, "caption": "B."}, {"image_id": 1, "id": 8, "caption": "café"}]
    (tmp_path / "g.json").write_text(json.dumps({"annotations": annotations}))
    assert {read_gold(source).digest for source in (lines, "g.json", {"b": "B.", 1: "café"})} == {expected}


def test_the_resampling_unit_is_the_first_of_group_picture_concept_and_definition():
    records = [
        {"id": "img+img.000000000001.1", "definition": "a", "group": "g"},
        {"id": "img+img.000000000001.2", "definition": "b", "concept": "n02012849"},
        {"id": "img+img.000000000001.3", "definition": "c"},
        {"id": "w1", "definition": "d", "group": "g"},
        {"id": "w2", "definition": "e", "concept": "n02012849"},
        {"id": "w3", "definition": "f", "concept": "n02012849"},
        {"id": "w4", "definition": "f"},
        {"id": "w5", "definition": "F."},
    ]
    assert read_gold(write_lines("g.jsonl", records)).groups == [0, 1, 1, 0, 2, 2, 3, 3]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"definition": " . "}, "empty"),
        ({"concept": "dog.n.01"}, "WordNet"),
        ({"group": ["a"]}, "group"),
        ({"slices": {"size": {"a": 1}}}, "slices"),
        ({"id": "a"}, "repeated"),
    ],
)
def test_faulty_gold_is_refused_without_quoting_it(fields, cause):
    records = [{"id": "a", "definition": "hush"}, {"id": "b", "definition": "hush"} | fields]
    with pytest.raises(InvalidInputError, match=f"line 2.*{cause}") as caught:
        read_gold(write_lines("g.jsonl", records))
    assert "hush" not in str(caught.value)


def test_normalisation():
    assert normalise("  Cafe\u0301\u2028AU\n lait . .") == "café au lait"
