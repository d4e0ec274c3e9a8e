"""The families' names and parameters: all that validation needs to know of them."""

SIGMOIDS = {
    **{"LL.2": "be", "LL.3": "bde", "LL.4": "bcde", "LL.5": "bcdef"},
    **{"W1.2": "be", "W1.3": "bde", "W1.4": "bcde", "W2.2": "be", "W2.3": "bde", "W2.4": "bcde"},
}
SELF_STARTING = {
    "michaelis_menten": ("Vm", "K"),
    "exponential": ("c", "a", "k"),
    "logistic": ("Asym", "xmid", "scal"),
    "gompertz": ("Asym", "xmid", "scal"),
    "power": ("a", "b"),
}
NAMED_CURVES = {**{name: tuple(letters) for name, letters in SIGMOIDS.items()}, **SELF_STARTING}
CURVES = ("nonlinear", *NAMED_CURVES)
COUNTS = ("binomial", "poisson")
WITH_TERMS = ("linear", "polynomial", "robust", *COUNTS)
FAMILIES = (*WITH_TERMS, *CURVES)
