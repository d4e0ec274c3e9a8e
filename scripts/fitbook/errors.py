"""The errors that users are meant to read, and the record that one leaves."""

import errno
import traceback
from dataclasses import dataclass, replace
from typing import Self


class FitbookError(ValueError):
    """A problem with the user's input. The message says what to change.

    The message can end up in a report that is mailed on. Anything that its reader must not see, such as a folder, a
    filtered-out value or an unused column's name, belongs in `hint`, which goes to the terminal and the log alone.
    """

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint.strip()

    @property
    def with_hint(self) -> str:
        return f"{self} {self.hint}".strip()


class ConfigError(FitbookError):
    """The command or the config is wrong, so nothing can run."""


class ExpressionError(ConfigError):
    """A formula, filter, weight or rule is outside the notation."""


class DataError(FitbookError):
    """A file, or a cell in it, cannot be read without guessing."""


class MissingColumnError(DataError):
    """The file lacks a column that the config names."""


class FitError(FitbookError):
    """A model cannot be fitted to these rows."""


def is_full_disk(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


@dataclass(frozen=True)
class Failure:
    """Why a dataset or a model has no result."""

    message: str  # for the report and the tables
    hint: str = ""  # for the terminal and the log
    traceback: str = ""  # of an internal error
    transient: bool = False  # the same inputs may succeed next time
    out_of_memory: bool = False

    @classmethod
    def of(cls, error: Exception) -> Self:
        if isinstance(error, FitbookError):
            return cls(str(error), error.hint)
        if isinstance(error, MemoryError):
            return cls("There was not enough memory.", transient=True, out_of_memory=True)
        if isinstance(error, OSError):
            return cls(f"A file could not be used: {error.strerror}.", str(error), transient=True)
        # A library's own text can quote any path or cell.
        return cls(
            f"fitbook met an internal error ({type(error).__name__}).",
            f"{error}. The log has the traceback, and --strict prints it.",
            "".join(traceback.format_exception(error)),
            transient=True,
        )

    def after(self, context: str) -> Self:
        return replace(self, message=f"{context} {self.message}")

    @property
    def with_hint(self) -> str:
        return f"{self.message} {self.hint}".strip()
