"""Checked regression reports from a config and data files."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fitbook.api import Analysis, analyze

__version__ = "0.1.0"
__all__ = ["Analysis", "analyze"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line starts without the numerical libraries.
    if name not in __all__:
        raise AttributeError(f"module 'fitbook' has no attribute {name!r}")
    from fitbook import api

    return getattr(api, name)
