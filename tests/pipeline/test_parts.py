from hypothesis import given
from hypothesis import strategies as st

from fitbook.pipeline.parts import page_size, part_ranges
from fitbook.validation.validate import validate


def spec_with(models):
    named = {f"m{index}": {"formula": "y ~ x"} for index in range(models)}
    return validate({"datasets": [{"path": "d.csv", "by": "g", "models": named}]}).datasets[0]


@given(st.integers(1, 3000), st.integers(1, 5000), st.integers(1, 9))
def test_parts_hold_every_group_once_in_whole_pages(groups, rows, models):
    spec = spec_with(models)
    parts = part_ranges([rows] * groups, spec)
    assert [position for part in parts for position in part] == list(range(groups))
    assert all(part.start % page_size(spec) == 0 for part in parts)
    assert all(len(part) <= page_size(spec) or len(part) * rows * models <= 30_000 for part in parts)


def test_a_screen_comes_in_large_parts_and_a_plate_in_one():
    assert {len(part) for part in part_ranges([30] * 20_000, spec_with(1))[:-1]} == {768}
    assert len(part_ranges([30] * 1000, spec_with(1))) == 7
    assert part_ranges([12] * 32, spec_with(1)) == [range(32)]
