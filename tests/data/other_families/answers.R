# Writes this case's data/ and expected/. Run it in this folder. Needs drc, MASS and minpack.lm.
data <- list(
  stackloss = setNames(stackloss, c("air", "water", "acid", "loss")),
  ryegrass = transform(drc::ryegrass, share = rootl / 8),
  puromycin = subset(Puromycin, state == "treated", c(conc, rate)),
  wtloss = MASS::wtloss,
  orange = as.data.frame(Orange)[c("age", "circumference")],
  trees = trees
)
for (name in names(data)) {
  file <- sprintf("data/%s.csv", name)
  write.csv(data[[name]], file, row.names = FALSE, quote = FALSE)
  data[[name]] <- read.csv(file) # R fits the very digits that fitbook reads
}

tables <- list()
keep <- function(table, dataset, model, tolerance, ...) {
  rows <- data.frame(dataset, group = "", model, fit = "all", ..., tolerance)
  tables[[table]] <<- rbind(tables[[table]], rows)
}
keep_coefficients <- function(dataset, model, fit, tolerance) {
  s <- coef(summary(fit))
  keep("coefficients", dataset, model, tolerance, term = rownames(s), estimate = s[, 1], std_error = s[, 2])
}

# nls takes its derivatives by differences, which limits the standard errors to about five digits.
keep_curve <- function(dataset, model, formula, start) {
  control <- minpack.lm::nls.lm.control(ftol = 1e-15, ptol = 1e-15, maxiter = 1000)
  fit <- minpack.lm::nlsLM(formula, data[[dataset]], start, control = control)
  keep_coefficients(dataset, model, fit, 1e-4)
  keep("models", dataset, model, 1e-8, n = nobs(fit), rss = deviance(fit), aic = AIC(fit))
  invisible(fit)
}

# drm gives the start, and nls goes on to the optimum. The ED values are where the curve has fallen by that share.
keep_sigmoid <- function(model, response, shape, curve) {
  first <- drc::drm(reformulate("conc", response), data = data$ryegrass, fct = shape)
  fit <- keep_curve("ryegrass", model, reformulate(curve, response), as.list(setNames(coef(first), shape$names)))
  at <- function(conc) predict(fit, data.frame(conc))
  fallen <- function(conc) (at(0) - at(conc)) / (at(0) - at(Inf))
  doses <- sapply(c(0.1, 0.5, 0.9), function(p) uniroot(function(x) fallen(x) - p, c(0.01, 100), tol = 1e-12)$root)
  keep("quantities", "ryegrass", model, 1e-4, quantity = c("ED10", "ED50", "ED90"), estimate = doses)
}

huber <- MASS::rlm(loss ~ air + water + acid, data$stackloss, maxit = 500, acc = 1e-13)
keep_coefficients("stackloss", "huber", huber, 1e-4)

keep_sigmoid("ll5", "rootl", drc::LL.5(), "c + (d - c) / (1 + (conc / e)^b)^f")
keep_sigmoid("w12", "share", drc::W1.2(), "exp(-(conc / e)^b)")
keep_sigmoid("w13", "rootl", drc::W1.3(), "d * exp(-(conc / e)^b)")
keep_sigmoid("w22", "share", drc::W2.2(), "1 - exp(-(conc / e)^b)")
keep_sigmoid("w23", "rootl", drc::W2.3(), "d * (1 - exp(-(conc / e)^b))")
keep_sigmoid("w24", "rootl", drc::W2.4(), "c + (d - c) * (1 - exp(-(conc / e)^b))")

keep_curve("puromycin", "enzyme", rate ~ Vm * conc / (K + conc), list(Vm = 200, K = 0.05))
keep_curve("wtloss", "decay", Weight ~ c + a * exp(k * Days), list(c = 90, a = 95, k = -0.005))
growth <- list(Asym = 200, xmid = 700, scal = 350)
keep_curve("orange", "logistic", circumference ~ Asym / (1 + exp((xmid - age) / scal)), growth)
keep_curve("orange", "gompertz", circumference ~ Asym * exp(-exp((xmid - age) / scal)), growth)
keep_curve("trees", "power", Volume ~ a * Girth^b, list(a = 0.1, b = 2))
keep_curve("trees", "own", Volume ~ a * Girth^b * Height^h, list(a = 0.002, b = 2, h = 1))

for (name in names(tables)) write.csv(tables[[name]], sprintf("expected/%s.csv", name), row.names = FALSE)
