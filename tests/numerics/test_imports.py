import ast
import sys

from helpers import ROOT


def test_numerics_knows_only_arrays():
    imported = set()
    for path in (ROOT / "scripts/fitbook/numerics").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported |= {node.module} if isinstance(node, ast.ImportFrom) else {name.name for name in node.names}
    roots = {".".join(name.split(".")[: 2 if name.startswith("fitbook") else 1]) for name in imported}
    assert roots - sys.stdlib_module_names == {"numpy", "scipy", "fitbook.arrays", "fitbook.numerics"}
