"""Where vdm-bench keeps things on this machine."""

import os
from pathlib import Path

import platformdirs

StrPath = str | os.PathLike[str]


def home_folder() -> Path:
    """Holds the installed benchmarks, one folder each."""
    return Path(os.environ.get("VDM_BENCH_HOME") or platformdirs.user_data_dir("vdm-bench")).expanduser()


def cache_folder() -> Path:
    """Holds only what can be computed or downloaded again."""
    return Path(os.environ.get("VDM_BENCH_CACHE") or platformdirs.user_cache_dir("vdm-bench")).expanduser()
