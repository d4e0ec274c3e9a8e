"""The rest of the package knows a family only by what it declares."""

import ast
import subprocess
import sys

from fitbook.families import FAMILIES
from helpers import ROOT

PACKAGE = ROOT / "scripts/fitbook"
MODEL_CLASSES = {"Design", "Curve", "Shape", "DoseShape", "Freeform", "Normal", "Quasi", "Logit", "Log", "Identity"}
MODEL_CLASSES |= {"MixedFit", "CorrelatedFit", "CensoredFit", "MethodFit", "Probit", "ComplementaryLogLog"}


def asks_what_it_is(node):
    if isinstance(node, ast.Compare):
        return any(isinstance(part, ast.Constant) and part.value in FAMILIES for part in ast.walk(node))
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "isinstance":
        return any(getattr(part, "id", "") in MODEL_CLASSES for part in ast.walk(node.args[1]))
    return False


def test_no_code_outside_families_tests_a_name_or_a_class():
    assert asks_what_it_is(ast.parse('spec.family in ("robust", "poisson")', mode="eval").body)
    outside = [path for path in PACKAGE.rglob("*.py") if path.parent.name != "families"]
    found = [
        (path.name, n.lineno) for path in outside for n in ast.walk(ast.parse(path.read_text())) if asks_what_it_is(n)
    ]
    assert not found


def test_validation_imports_no_heavy_library():
    code = "import sys, fitbook.validation.validate; print(*sys.modules)"
    loaded = set(
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    )
    assert "fitbook.families.hormesis" in loaded
    assert not loaded & {"scipy.special", "scipy.optimize", "pandas", "pyarrow", "statsmodels", "matplotlib"}
