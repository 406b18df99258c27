import json
import shutil
from pathlib import Path

import pytest

from tests.leaderboard.conftest import commit, git
from tests.vectors.made_up import WORDS, make_data

DATA, VECTORS = Path("../words"), Path("../vectors.txt")


@pytest.fixture
def submit(cli):
    make_data(DATA).vectors(VECTORS, noise=1.5)

    def run(name):
        options = ["--data", DATA, "--name", name, "--team", "t", "--owner", "alice"]
        assert cli("vectors", "submit", VECTORS, *options).code == 0
        return Path("submissions/vectors", name)

    return run


def test_from_vectors_to_the_site(cli, submit):
    commit()
    git("switch", "--create", "entry")
    first, _ = submit("first"), submit("twin")
    assert cli("leaderboard", "check", "--base", "main", "--author", "alice").code == 0
    assert cli("leaderboard", "update").code == 3
    assert cli("leaderboard", "update", "--data", DATA).out == "vectors/first: scored\nvectors/twin: scored\n"
    expected = cli("vectors", "score", VECTORS, "--data", DATA, "--json").json["scores"]["men"]
    stored = json.loads((first / "result.json").read_text())["scores"]["men"]
    assert stored == pytest.approx(expected, abs=0.5)
    assert cli("leaderboard", "update", "--data", DATA).out.count("unchanged") == 2
    assert cli("leaderboard", "update").out.count("kept") == 2
    assert cli("site", "build", "--out", "out").code == 0
    page = Path("out/boards/vectors/index.html").read_text()
    for text in ("1 to 2", f"{stored['value']:.1f}", f"{stored['covered']} of {stored['total']}", "reported"):
        assert text in page
    assert "Concreteness" in Path("out/boards/vectors/norms.html").read_text()


def test_a_file_that_is_not_an_entrys_vectors_is_refused(cli, submit):
    shutil.copy(VECTORS, submit("mine") / "vectors.safetensors")
    assert cli("leaderboard", "check").code == 1


def test_a_small_vocabulary_gets_no_rank_and_blunts_no_other(cli, submit):
    submit("noisy")
    data = make_data(Path("../again"))
    for name, words in (("exact", WORDS), ("small", WORDS[: len(WORDS) // 4])):
        data.vectors(VECTORS, words)
        submit(name)
    cli("leaderboard", "update", "--data", DATA)
    standings = json.loads(Path("submissions/vectors/standings.json").read_text())["entries"]
    assert [each["ranks"].get("men") for each in standings.values()] == [[1, 1], [2, 2], None]
