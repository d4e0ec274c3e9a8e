"""What to write for a family that goes by another name elsewhere."""

import re

# In lower case and without punctuation.
_OTHER_NAMES = {
    "4pl 4pll 4parameter fourparameterlogistic hill sigmoid sigmoidal doseresponse emax": "family: LL.4",
    "5pl 5parameter fiveparameterlogistic": "family: LL.5",
    "3pl 3parameter threeparameterlogistic": "family: LL.3",
    "2pl": "family: LL.2",
    "weibull": "family: W1.4 or W2.4",
    "hormesis braincousens": "family: BC.4 or BC.5",
    "lm ols gaussian normal regression anova ancova": "family: linear",
    "lmer lme lmm mixed mixedeffects randomeffects": "family: linear, with a random effect such as + (1 | subject)",
    "gls ar1": "family: linear, with errors: AR1",
    "tobit censored survreg": "family: linear, with censored: true",
    "kruskal kruskalwallis dunn": "family: linear, with contrasts: dunn",
    "spline splines ns": "family: linear, with a term such as ns(x, 4)",
    "logit logisticregression": "family: binomial",
    "probit": "family: binomial, with link: probit",
    "cloglog": "family: binomial, with link: cloglog",
    "quasibinomial": "family: binomial, with errors: quasi",
    "quasipoisson": "family: poisson, with errors: quasi",
    "nb negbin glmnb": "family: negative_binomial",
    "mm": "family: michaelis_menten",
    "nls": "family: nonlinear",
    "rlm huber": "family: robust",
    "quadratic cubic": "family: polynomial, with a degree",
    "orthogonal totalleastsquares": "family: deming",
    "paba": "family: passing_bablok",
    "blandaltman": "family: deming or passing_bablok",
}


def family_hint(typed: str) -> str:
    """A sentence with a space before it, or nothing."""
    key = re.sub(r"[\W_]", "", typed.casefold())
    return next((f" For that, write {advice}." for names, advice in _OTHER_NAMES.items() if key in names.split()), "")
