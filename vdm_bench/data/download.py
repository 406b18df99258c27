"""Downloads that retry, resume and show progress. pooch cannot resume, so this uses requests."""

import hashlib
import time
from http import HTTPStatus
from pathlib import Path

import requests
from filelock import FileLock

from vdm_bench.errors import MissingRequirementError, invalid
from vdm_bench.support.progress import progress_bar

ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 0.5
TIMEOUT_SECONDS = 30
CHUNK_BYTES = 1 << 16


def download(url: str, path: Path, *, sha256: str | None = None) -> None:
    """Put the file at `path`, unless it is there already. A broken transfer goes on from `.part`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(path.name + ".lock")):
        if path.exists() and sha256 in (None, _sha256(path)):
            return
        partial = path.with_name(path.name + ".part")
        _transfer_with_retries(url, partial)
        if sha256 is not None and (found := _sha256(partial)) != sha256:
            partial.unlink()
            cause = f"the download's SHA-256 is {found}, and the pinned one is {sha256}"
            raise invalid(url, cause, "Try again; if it persists, the address serves another file")
        partial.replace(path)


def _transfer_with_retries(url: str, partial: Path) -> None:
    for attempt in range(ATTEMPTS):
        try:
            _transfer(url, partial)
        except requests.RequestException as error:
            status = None if error.response is None else error.response.status_code
            if status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                partial.unlink(missing_ok=True)
            elif attempt == ATTEMPTS - 1 or _is_final(status):
                reason = type(error).__name__ if status is None else f"HTTP {status}"
                raise MissingRequirementError(
                    f"{url} cannot be downloaded ({reason}). Check the network, and run the command again."
                ) from None
            time.sleep(FIRST_PAUSE_SECONDS * 2**attempt)
        else:
            return
    raise MissingRequirementError(f"{url} cannot be resumed. Run the command again.")


def _is_final(status: int | None) -> bool:
    passing = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
    return status is not None and status < HTTPStatus.INTERNAL_SERVER_ERROR and status not in passing


def _transfer(url: str, partial: Path) -> None:
    held = partial.stat().st_size if partial.exists() else 0
    # A range counts the bytes as sent, so they must not be compressed on the way.
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={held}-"} if held else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        length = response.headers.get("Content-Length", "")
        with (
            partial.open("ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb") as stream,
            progress_bar(partial.stem, int(length) if length.isdecimal() else None, "B") as progress,
        ):
            for chunk in response.iter_content(CHUNK_BYTES):
                progress.update(stream.write(chunk))


def _sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
