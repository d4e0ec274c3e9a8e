"""The errors that users are meant to read."""


class FitbookError(ValueError):
    """A problem with the user's input. The message says what to change."""


class ConfigError(FitbookError):
    """The command or the config is wrong, so nothing can run."""


class ExpressionError(ConfigError):
    """A formula, filter, weight or rule is outside the notation."""


class DataError(FitbookError):
    """A file, or a cell in it, cannot be read without guessing."""


class FitError(FitbookError):
    """A model cannot be fitted to these rows."""


def explain(error: Exception) -> str:
    """The text of a status row. Errors other than ours keep their type, for a bug report."""
    if isinstance(error, FitbookError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There was not enough memory."
    return f"Unexpected {type(error).__name__}: {error}"
