import pytest

from tests.vectors.made_up import make_data


@pytest.fixture
def data(tmp_path):
    return make_data(tmp_path / "words")
