import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fitbook.load.frame import Column, Frame
from fitbook.prepare.splitting import cut_at

LEVELS = ("d", "a", "c", "b")


@given(st.lists(st.lists(st.integers(-1, 3), min_size=1), min_size=1), st.integers(0, 4))
def test_each_piece_has_its_own_cells_and_only_their_levels(pieces, listed):
    codes = np.concatenate(pieces)
    frame = Frame.of({"f": Column("factor", np.full(len(codes), np.nan), codes, LEVELS, listed)})
    found = cut_at(frame, np.cumsum([0, *map(len, pieces)]))
    assert [row for piece in found for row in piece.rows] == list(frame.rows)
    for piece, own in zip(found, pieces, strict=True):
        used = sorted(set(own) - {-1})
        assert piece.labels("f") == [LEVELS[code] if code >= 0 else "" for code in own]
        assert piece.columns["f"].levels == tuple(LEVELS[code] for code in used)
        assert piece.columns["f"].listed == sum(code < listed for code in used)
