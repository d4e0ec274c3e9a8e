"""Keep the user's environment from changing a run."""

import os
from pathlib import Path

# One thread each: workers already fill the cores, and threaded sums would round differently from run to run.
_THREAD_COUNTS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "RAYON_NUM_THREADS",  # Typst's
)


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK | os.X_OK)


def cache_folder() -> Path:
    """The user's own, or for a service account with no home, one among Snakemake's files."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111 - it never raises
    return usual if usual.is_absolute() and _is_writable(usual) else Path(".snakemake/cache").absolute()


def prepare_for_snakemake() -> None:
    os.environ.pop("SNAKEMAKE_PROFILE", None)
    os.environ["XDG_CACHE_HOME"] = str(cache_folder())


def worker_environment() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in ("MPLBACKEND", "MATPLOTLIBRC")}
    # A folder of fitbook's own has matplotlib's list of fonts, and no matplotlibrc.
    own = {"MPLCONFIGDIR": str(cache_folder() / "fitbook/matplotlib")}
    own["ARROW_DEFAULT_MEMORY_POOL"] = "system"  # its own pool takes half as long again over a first large file
    return inherited | own | dict.fromkeys(_THREAD_COUNTS, "1")
