"""The versions on which the results depend."""

import importlib.metadata
import platform
from functools import cache

from fitbook import __version__

_LIBRARIES = (
    "numpy",
    "scipy",
    "pandas",
    "pyarrow",
    "statsmodels",
    "matplotlib",
    "jinja2",
    "typst",
    "python-calamine",
    "snakemake",
)


@cache
def versions() -> dict[str, str]:
    libraries = {name: importlib.metadata.version(name) for name in _LIBRARIES}
    return {"fitbook": __version__, "python": platform.python_version(), **libraries}
