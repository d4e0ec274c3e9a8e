"""Put each reference case of tests/data into the wheel, for `fitbook validate`."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ReferenceCases(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        for expected in Path(self.root).glob("tests/data/*/expected"):
            case = expected.parent
            build_data["force_include"][str(case)] = f"fitbook/bundled/reference/{case.name}"
