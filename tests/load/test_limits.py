"""Files that are too large are refused before they fill the memory."""

import struct
import zlib

import pandas as pd

from fitbook import limits


def test_size_limits_under_a_memory_cap(project):
    with project.write("data/sparse.csv", "x,y\n").open("ab") as file:
        file.truncate(limits.FILE_BYTES + 1)
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(b"1,2\n" * 2**22) + packer.flush(zlib.Z_FULL_FLUSH)
    project.write(
        "data/packed.csv.gz", b"\x1f\x8b\x08" + bytes(7) + block * 125 + packer.flush() + struct.pack("<II", 0, 0)
    )
    project.write("data/ids.csv", pd.DataFrame({"x": [f"id{n}" for n in range(50_000)], "y": range(50_000)}))
    project.configure({"path": "data/*", "models": {"m": "y ~ x"}}, formats=[])
    project.command("-c", "ulimit -d 1500000; exec fitbook run", program="bash", status=1)
    messages = project.table("status").set_index("dataset").message
    assert "over 2 GB," in messages["sparse"] and "over 2 GB unpacked" in messages["packed"]
    assert "the limit is 2,000" in messages["ids"] and "id column" in messages["ids"]
