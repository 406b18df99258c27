"""Progress bars on standard error, shown when the `vdm_bench` logger is at INFO."""

import logging
import sys
from typing import NoReturn

from tqdm import tqdm

SECONDS_BEFORE_SHOWING = 2
SECONDS_BETWEEN_LOGGED_UPDATES = 15


def progress_bar(description: str, total: int | None, unit: str = "item") -> "tqdm[NoReturn]":
    """Use it in a `with` block, and call `update(n)`. Short jobs show nothing."""
    return tqdm(
        desc=description,
        total=total,
        unit=unit,
        unit_scale=unit == "B",
        delay=SECONDS_BEFORE_SHOWING,
        mininterval=0.2 if sys.stderr.isatty() else SECONDS_BETWEEN_LOGGED_UPDATES,
        maxinterval=SECONDS_BETWEEN_LOGGED_UPDATES * 2,
        disable=not logging.getLogger("vdm_bench").isEnabledFor(logging.INFO),
    )
