import numpy as np
import pytest

from fitbook.load.well_names import WellNames
from fitbook.pipeline.work_files import WorkFiles, restore, save

GRID = np.arange(12.0).reshape(3, 4)
ARRAYS = [GRID, GRID.T, GRID[:, ::2], GRID[:0], GRID > 4, np.array(2), np.array(["a", None]), np.array(["ab"])]


@pytest.mark.parametrize("array", [*ARRAYS, np.array(["2027-01-04"], "datetime64[D]"), np.arange(9999)])
def test_an_array_comes_back_as_it_was(tmp_path, array):
    save(tmp_path / "file", [array, array])
    found, again = restore(tmp_path / "file")
    np.testing.assert_array_equal(found, array, strict=True)
    assert found is again
    assert found.flags.writeable


def test_the_wells_of_a_whole_table_are_stored_once(tmp_path):
    (tmp_path / "load").mkdir()
    files = WorkFiles(tmp_path, 0)
    wells = WellNames(np.ones(10_000, int), np.zeros(10_000, int), ("1",))
    files.save_wells(wells)
    files.save("load", "part", [wells])
    assert files.path("load", "part").stat().st_size < 1000
    assert files.restore("load", "part")[0].name(10_000) == "A2"
