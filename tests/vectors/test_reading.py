import gzip
import pickle
import struct
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

from vdm_bench.errors import InvalidInputError
from vdm_bench.vectors.reading import read_vectors

WANTED = {"cat", "dog", "ice_cream", "café"}


def read(content, name="v.txt"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    found = read_vectors(Path(name), WANTED)
    return {word: row.tolist() for word, row in zip(found.words, found.matrix, strict=True)}


def binary(*records, header=None, ending=b"\n"):
    rows = [word + b" " + struct.pack(f"<{len(row)}f", *row) + ending for word, row in records]
    return (header or b"%d %d\n" % (len(records), len(records[0][1]))) + b"".join(rows)


@pytest.mark.parametrize("suffix", ["", ".gz"])
@pytest.mark.parametrize(("is_binary", "has_header"), [(False, True), (False, False), (True, True)])
def test_what_gensim_writes_is_read_back(is_binary, has_header, suffix):
    # More than one block of the binary reader.
    words = [f"filler{number}" for number in range(1500)] + sorted(WANTED)
    reference = KeyedVectors(200)
    reference.add_vectors(words, np.random.RandomState(0).normal(size=(len(words), 200)).astype("f4"))
    reference.save_word2vec_format(f"v.any{suffix}", binary=is_binary, write_header=has_header)
    found = read_vectors(Path(f"v.any{suffix}"), {*WANTED, *words[::7]})
    assert len(found.words) == len({*WANTED, *words[::7]})
    np.testing.assert_array_equal(found.matrix, reference[found.words])


@pytest.mark.parametrize(
    "content",
    [
        "2 2\ncat 1 2 \ndog 3e0 -4.5 \n",
        "\ufeff2 2\r\ncat 1 2\r\n\r\ndog 3 -4.5\r\n\r\n",
        "\ufeffcat 1 2\ndog 3 -4.5",
        "\n\ncat\t1\t2\n  dog  3   -4.5\n",
        "the 0 1\n. . . 5 5\ncat 1 2\nat name@domain.com 1 1\ndog 3 -4.5\n",
        "Cat 9 9\ncat 1 2\nCAT 8 8\nDog 3 -4.5\nDOG 7 7\n",
        "cat 1 2\ndog 3 -4.5\ncat 1 2\n",
        "cat 1 2\ndog 3 -4.5\ncafé 0 0\n",
        "cat\u00a0x 9 9\ncat 1 2\n\u0085 1 1\ndog 3 -4.5\n",
        b"3 2\ncaf\xc3 1 1\ncat 1 2\ndog 3 -4.5\n",
        binary((b"cat", [1, 2]), (b"dog", [3, -4.5])),
        binary((b"cat", [1, 2]), (b"dog", [3, -4.5]), ending=b""),
        gzip.compress(b"cat 1 2\ndog 3 -4.5\n", mtime=0),
    ],
)
def test_forms_that_users_have(content):
    assert read(content) == {"cat": [1, 2], "dog": [3, -4.5]}


def test_a_phrase_matches_with_a_space_or_an_underscore():
    assert read("a 1 1\nice cream 1 2\n") == read("Ice_Cream 1 2\n") == {"ice_cream": [1, 2]}


def test_binary_numbers_may_hold_the_bytes_of_spaces_and_line_breaks():
    row = list(struct.unpack("<2f", b"\n \n\x3f \n \xbf"))
    assert read(binary((b"cat", row), (b"dog", row))) == {"cat": row, "dog": row}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "line 1: the file holds no vectors"),
        ("cat 1 2\nrare 1\n", "line 2: 'rare' has 1 number, and the first line has 2"),
        ("2 2\ncat 1 2\nrare 1 2 3\n", "line 3: 'rare' has 3 numbers, and the header says 2"),
        ("1 3\ncat 1 2\n", "line 2: 'cat' has 2 numbers, and the header says 3"),
        ("cat 1 2\nrare 1 x\n", "line 2: 'x' is not a number"),
        ("cat 1 2\ndog 1.2.3 1\n", "line 2: '1.2.3' is not a number"),
        ("cat 1 2 3\ndog 1  2\n", "line 2: .*has 2 numbers"),
        ("cat 1 2\nrare nan 1\n", "line 2: 'nan' is not a finite"),
        ("cat 1 2\ndog 1e39 1\n", "line 2: '1e39' is not a finite"),
        ("cat 1,5 2,5\n", "line 1: '1,5' is not a number.*decimal points"),
        ("cat,1,2\n", "line 1: 'cat,1,2' is followed by no numbers"),
        ("My vectors\ncat 1 2\n", "line 1: 'vectors' is not a number.*no title"),
        ("3 2\ncat 1 2\ndog 1 2\n", "line 1: the header promises 3 vectors, and the file holds 2"),
        ("cat 1 2\ndog 1 1\ncat 2 1\n", "line 3: 'cat' has another vector on line 1"),
        ("cat 1 2\rdog 1 2\r", "bare carriage return"),
        ("1 99999\n", "line 1: a vector has 99,999 numbers"),
        pytest.param("cat 1 2\n" + "x" * 1_000_001, "line 2: the line is too long", id="long"),
        ("chat 1 2\n", "none of the 4 words"),
        ("cat 1 2\n".encode("utf-16"), "UTF-16"),
        (pickle.dumps({"cat": [1.0]}), "a pickle, which is never opened"),
        (struct.pack("<ii", 793712314, 12), "fastText model"),
        (gzip.compress(b"cat 1 2\n" * 100, mtime=0)[:-9], "gzip file is cut short"),
        (binary((b"cat", [1, 2]), (b"dog", [1, 2]))[:-3], "line 3: binary vector 2 is cut short"),
        (binary((b"cat", [1, 2]), (b"rare", [np.inf, 2])), "line 3: a value of 'rare' is not a finite"),
        (binary((b"cat", [1, 2]), header=b"2 2\n"), "promises 2 vectors, and the file holds 1"),
    ],
)
def test_bad_input_names_the_line_and_the_cause(content, message):
    with pytest.raises(InvalidInputError, match=message):
        read(content)


@given(st.sampled_from([b"", b"2 2\n", b"2 2\ncat 1 2\n", b"\x1f\x8b"]), st.binary(max_size=60))
def test_any_bytes_give_finite_vectors_or_a_message(start, rest):
    try:
        rows = list(read(start + rest).values())
    except InvalidInputError:
        return
    assert np.isfinite(rows).all()
