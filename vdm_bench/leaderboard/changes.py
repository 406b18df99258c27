"""What a pull request changes, against its base."""

import os
from pathlib import Path, PurePosixPath
from typing import Any

from vdm_bench.errors import UsageError, quoted
from vdm_bench.formats.json_files import parse_json
from vdm_bench.formats.schema import check_document
from vdm_bench.leaderboard.git import CommandFailedError, git, repository_of


class Changes:
    """Commits since the base, and work that is not committed yet."""

    def __init__(self, submissions: Path, base: str) -> None:
        self.root = repository_of(submissions.absolute().parent if submissions.is_symlink() else submissions)
        self.submissions = PurePosixPath(
            (submissions.absolute().parent.resolve() / submissions.name).relative_to(self.root).as_posix()
        )
        try:
            self._base = self._git("rev-parse", "--verify", "--end-of-options", f"{base}^{{commit}}").strip()
            fork = self._git("merge-base", self._base, "HEAD").strip()
        except CommandFailedError:
            raise UsageError(
                f"--base {quoted(base)} is not a commit that shares history with this one. "
                "Fetch it first; a shallow clone needs `git fetch --unshallow`."
            ) from None
        changed = self._git(
            "diff", "--name-only", "--no-renames", "--ignore-submodules=none", "-z", fork, "--"
        )
        added = self._git("ls-files", "--others", "--exclude-standard", "-z", "--", str(self.submissions))
        self.paths = sorted({PurePosixPath(name) for name in (changed + added).split("\0") if name})

    def is_present(self, path: PurePosixPath) -> bool:
        return os.path.lexists(self.root / path)

    def is_at_base(self, path: PurePosixPath) -> bool:
        return bool(self._git("ls-tree", self._base, "--", str(path)))

    def document_at_base(self, path: PurePosixPath, schema: str) -> dict[str, Any] | None:
        if not self.is_at_base(path):
            return None
        source = f"{path} at the base"
        text = self._git("cat-file", "blob", f"{self._base}:{path}").removeprefix("\ufeff")
        document: dict[str, Any] = parse_json(text, source)
        check_document(document, schema, source)
        return document

    def _git(self, *arguments: str) -> str:
        return git(self.root, *arguments)
