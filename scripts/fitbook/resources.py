"""Where the workflow, the templates and the config live."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries them inside the package; a checkout has them at its top level.
_ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
WORKFLOW = _ROOT / "workflow"
TEMPLATES = _ROOT / "templates"
DEFAULT_CONFIG = Path("config/config.yaml")  # in the working directory
