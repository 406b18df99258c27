"""The check for the `vectors` extra."""

from importlib.util import find_spec

from vdm_bench.errors import MissingRequirementError


def require_extra(module: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise MissingRequirementError(
            f"{purpose} needs the `vectors` extra. In a checkout of vdm-bench, run: "
            'pip install ".[vectors]"\nElsewhere, run: pip install gensim scikit-learn'
        )
