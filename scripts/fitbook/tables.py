"""The tidy tables: their names and columns. docs/outputs.md explains them."""

_MODEL = "dataset group model"
_FIT = f"{_MODEL} fit"
_ESTIMATE = "estimate std_error statistic p_value conf_low conf_high"
_BACK = "back_estimate back_low back_high"
_FIRST_MEASURES = (
    "n n_missing df_residual sigma rss deviance r_squared adj_r_squared statistic p_value log_lik aic aicc bic "
    "df_model null_deviance ss_model ss_total n_flagged residual_min residual_q1 residual_median residual_q3 "
    "residual_max max_leverage max_cooks_d standards_passed qc_passed"
)
_LATER_MEASURES = "equivalent n_signals latest_signals"
MEASURES = (*_FIRST_MEASURES.split(), *_LATER_MEASURES.split())
# The numbers of an unknown that `from` can read.
OF_A_SAMPLE = (
    "estimate",
    "conf_low",
    "conf_high",
    "cv",
    "recovery",
    "point",
    "replicates",
    "response",
    "dilution",
    "nominal",
)
_COLUMNS = {
    "headlines": f"{_MODEL} status result estimate conf_low conf_high unit remark",
    "status": f"{_MODEL} status message",
    "models": f"{_FIT} primary family equation {_FIRST_MEASURES} p_adjusted outcome {_LATER_MEASURES}",
    "coefficients": f"{_FIT} term {_ESTIMATE} flag df p_adjusted",
    "anova": f"{_FIT} term sum_sq df statistic p_value deviance df_denominator p_adjusted",
    "means": f"{_FIT} term level n estimate std_error conf_low conf_high letters df {_BACK} flag per",
    "contrasts": f"{_FIT} term contrast {_ESTIMATE} method df within {_BACK} flag",
    "slopes": f"{_FIT} term level estimate std_error df conf_low conf_high statistic p_value {_BACK} flag",
    "variances": f"{_FIT} component term sd variance share correlation conf_low conf_high flag",
    "checks": f"{_FIT} check term statistic p_value verdict result advice",
    "concerns": f"{_MODEL} severity subject evidence advice",
    "outliers": f"{_MODEL} row method statistic threshold well",
    "observations": f"{_FIT} row fitted residual leverage std_residual student_residual cooks_d well",
    "predictions": f"{_FIT} point estimate std_error conf_low conf_high pred_low pred_high flag at {_BACK}",
    "unknowns": f"{_FIT} point estimate conf_low conf_high flag sample replicates response dilution rows "
    "cv side nominal recovery wells",
    "standards": f"{_FIT} nominal replicates estimate recovery cv flag",
    "quantities": f"{_FIT} quantity estimate std_error conf_low conf_high flag method level",
    "signals": f"{_FIT} row rule z at source",
    "comparisons": f"{_FIT} rank delta_aicc weight press response n aicc nested statistic df p_value reason",
    "scans": f"{_FIT} scan degree r_squared adj_r_squared statistic p_value aicc press recommended reason",
    "correlations": "dataset group x y method n estimate statistic p_value conf_low conf_high covariance",
    "ledger": f"{_MODEL} read filtered excluded missing unknowns zero_weight flagged removed used",
    "dropped": f"{_MODEL} row reason detail well",
    "plates": "dataset plate n_zero mean_zero sd_zero n_hundred mean_hundred sd_hundred z_prime",
}
COLUMNS = {table: tuple(columns.split()) for table, columns in _COLUMNS.items()}
COMBINED = tuple(table for table in COLUMNS if table != "observations")
PREPARED = "data"  # its columns are the dataset's own
HEADLINES = "headlines"
_TEXT_COLUMNS = frozenset(
    [
        "dataset",
        "group",
        "model",
        "fit",
        "status",
        "message",
        "result",
        "unit",
        "remark",
        "family",
        "equation",
        "outcome",
        "term",
        "flag",
        "level",
        "letters",
        "per",
        "contrast",
        "method",
        "within",
        "check",
        "verdict",
        "advice",
        "severity",
        "subject",
        "evidence",
        "well",
        "wells",
        "at",
        "sample",
        "rows",
        "side",
        "quantity",
        "nested",
        "reason",
        "scan",
        "x",
        "y",
        "detail",
        "plate",
        "rule",
        "source",
        "component",
    ]
)


def is_text(table: str, column: str) -> bool:
    """Whether a column holds names and words, even where those look like numbers."""
    return column in _TEXT_COLUMNS or (table, column) == ("comparisons", "response")
