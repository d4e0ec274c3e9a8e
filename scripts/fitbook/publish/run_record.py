"""run.json. It holds times, which no manifest may depend on, so it carries its own checksum."""

import hashlib
import json
from pathlib import Path
from typing import Any

RUN_RECORD = "run.json"
START = b'{\n "fitbook":'
_CHECKSUM = b',\n "checksum": '


def _sealed(body: bytes) -> bytes:
    return body + _CHECKSUM + f'"{hashlib.sha256(body).hexdigest()}"\n}}'.encode()


def encode_run_record(record: dict[str, Any]) -> bytes:
    return _sealed(json.dumps(record, indent=1).encode().removesuffix(b"\n}"))


def read_run_record(path: Path) -> dict[str, Any] | None:
    """None if it is absent, damaged or edited."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    return json.loads(content) if content == _sealed(content.rpartition(_CHECKSUM)[0]) else None
