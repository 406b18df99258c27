"""Files and folders that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def _hidden_sibling(path: Path) -> Path:
    """A free name on the same file system, so that a rename is atomic."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")


def write_atomically(path: Path, content: str | bytes, mode: int = 0o666) -> None:
    """Write `content`, text as UTF-8. The umask narrows `mode` as usual."""
    data = content.encode() if isinstance(content, str) else content
    if path.exists() and not path.is_file():
        # A rename would replace a device or a pipe, such as /dev/stdout.
        path.write_bytes(data)
        return
    draft = _hidden_sibling(path)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def staged_folder(destination: Path, *, replace: bool = False) -> Iterator[Path]:
    """Yield an empty folder that becomes `destination` if the block succeeds.

    Without `replace`, a destination that holds anything is an `OSError`.
    """
    destination = destination.resolve()
    draft, retired = _hidden_sibling(destination), _hidden_sibling(destination)
    draft.mkdir()
    try:
        yield draft
        if replace and destination.exists():
            destination.rename(retired)
        draft.replace(destination)
    finally:
        if retired.exists() and not destination.exists():
            retired.rename(destination)
        shutil.rmtree(draft, ignore_errors=True)
        shutil.rmtree(retired, ignore_errors=True)
