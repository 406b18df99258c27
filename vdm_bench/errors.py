"""The errors that the library raises. The command line maps each to an exit code."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

LONGEST_QUOTE = 80


def quoted(text: str) -> str:
    """A user's text for a message: short, and with control characters spelled out."""
    return repr(text if len(text) <= LONGEST_QUOTE else text[:LONGEST_QUOTE] + "...")


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


@dataclass(frozen=True)
class Problem:
    """One fault in an input: where it is, what is wrong, and how to mend it."""

    file: str
    cause: str
    cure: str
    line: int | None = None
    id: str | None = None

    def __str__(self) -> str:
        place = self.file if self.file.isprintable() else repr(self.file)
        if self.line is not None:
            place += f", line {self.line}"
        if self.id is not None:
            place += f", id {quoted(self.id)}"
        return f"{place}: {self.cause}. {self.cure}."


class VdmBenchError(Exception):
    """The base of every error that a user can mend."""


class InvalidInputError(VdmBenchError, ValueError):
    """A file or mapping is invalid. `problems` lists the faults, with long lists cut."""

    def __init__(self, message: str, problems: Sequence[Problem] = ()) -> None:
        super().__init__(message)
        self.problems = tuple(problems)


class UsageError(VdmBenchError, ValueError):
    """An option or argument is wrong."""


class MissingRequirementError(VdmBenchError, RuntimeError):
    """The machine lacks something: Java, a model, a key, an extra or the network."""


class OutOfTimeError(Exception):
    """A time budget is spent. It stops work at a point from which the work can go on."""


def invalid(file: object, cause: str, cure: str, line: int | None = None) -> InvalidInputError:
    """The error for an input with one fault."""
    problem = Problem(str(file), cause, cure, line)
    return InvalidInputError(str(problem), [problem])


def unknown_name(kind: str, name: str, choices: Iterable[str]) -> UsageError:
    """The error for a name that is not among the choices, with the nearest one."""
    choices = list(choices)
    nearest = get_close_matches(name.lower(), choices, n=1)
    hint = f" Did you mean {nearest[0]}?" if nearest else ""
    return UsageError(f"Unknown {kind} {quoted(name)}.{hint} The choices are: {', '.join(choices)}.")
