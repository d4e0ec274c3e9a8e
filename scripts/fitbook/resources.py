"""Where the workflow, the templates and the config live."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries them inside the package; a checkout has them at its top level.
_ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
WORKFLOW = _ROOT / "workflow"
TEMPLATES = _ROOT / "templates"
REFERENCE_CASES = _ROOT / ("reference" if _ROOT.parent == PACKAGE else "tests/data")
DEFAULT_CONFIG = Path("config/config.yaml")  # in the working directory
