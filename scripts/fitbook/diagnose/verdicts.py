"""Rows of the checks table."""

from fitbook.tables import Row

ALPHA = 0.05


def skipped(check: str, why: str) -> Row:
    return {"check": check, "result": "skipped", "verdict": f"Not checked: {why}."}


def judged(check: str, statistic: float, failed: object, good: str, bad: str, advice: str = "") -> Row:
    outcome = {"result": "warn", "verdict": bad, "advice": advice} if failed else {"result": "pass", "verdict": good}
    return {"check": check, "statistic": float(statistic), **outcome}


def tested(check: str, statistic: float, p_value: float, sizeable: bool, good: str, bad: str, advice: str) -> Row:
    """With many rows every test rejects, so a warning also needs a departure that is `sizeable`."""
    if p_value != p_value:
        return skipped(check, "the residuals do not vary enough")
    if p_value < ALPHA and not sizeable:
        good = "With this many rows a departure is detectable, but it is too small to matter."
    return judged(check, statistic, p_value < ALPHA and sizeable, good, bad, advice) | {"p_value": float(p_value)}
