"""The sizes past which fitbook refuses. docs/files.md lists them."""

FILE_BYTES = 2 * 10**9
SHEET_CELLS = 50 * 10**6
WELL_SETS = 5_000
CONFIG_BYTES = 10 * 10**6
MODEL_COLUMNS = 2_000
EXPRESSION_LENGTH = 10_000
NESTING_DEPTH = 50
COMPARED_LEVELS = 100
VARIANCE_PARAMETERS = 21  # of a mixed model: those of six correlated effects
CROSSED_EFFECTS = 500
MIXED_CELLS = 50 * 10**6
PASSING_BABLOK_ROWS = 5_000
MAGNITUDE = 1e70  # of a response or a predictor, and its reciprocal. The square of one over the other must be a float
