# R's answers for the tests of the arithmetic. Run it in this folder to write numerics.json.
# Needs jsonlite, lmerTest, MASS, mcr, nlme and survival.
suppressMessages(library(lmerTest))
designs <- function(name) read.csv(sprintf("../designs/data/%s.csv", name))
families <- function(name) read.csv(sprintf("../families/data/%s.csv", name))
tight <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-11))
some <- c(1, 2, 17, 30, 55)

mixed <- function(formula, d, w = rep(1, nrow(d))) {
  d$w <- w; m <- lmer(formula, d, weights = w, control = tight); s <- coef(summary(m))
  list(reml = REMLcrit(m), ml = deviance(lmer(formula, d, weights = w, REML = FALSE, control = tight)), sigma = sigma(m),
       estimate = s[, 1], std_error = s[, 2], df = s[, 3], joint_df = contest(m, diag(nrow(s)))$DenDF,
       residual = residuals(m)[some], leverage = hatvalues(m)[some], modes = lapply(ranef(m), function(u) unlist(u[2, ])))
}
sleep <- designs("sleepstudy")[-c(3:9, 25, 41:44, 170), ]
oats <- designs("oats")[-c(2, 5:7, 30), ]; plates <- designs("penicillin")[-c(1, 8, 9, 50:53), ]
out <- list(
  slopes = mixed(Reaction ~ Days + (Days | Subject), sleep),
  weighted = mixed(Reaction ~ Days + (Days | Subject), sleep, 1 / (1 + sleep$Days)),
  uncorrelated = mixed(Reaction ~ Days + (Days || Subject), sleep),
  nested = mixed(yield ~ nitro + (1 | Block) + (1 | Block:Variety), oats),
  crossed = mixed(diameter ~ 1 + (1 | plate) + (1 | sample), plates))
out$flat_ml <- deviance(lmer(Reaction ~ 1 + (Days | Subject), sleep, REML = FALSE, control = tight))
whole <- lapply(c(yield ~ Variety + factor(nitro) + (1 | Block), yield ~ Variety + factor(nitro) + (1 | Block/Variety)), lmer, designs("oats"))
out$whole_plot_gain <- REMLcrit(whole[[1]]) - REMLcrit(whole[[2]])
out$profile <- confint(lmer(Reaction ~ Days + (Days | Subject), sleep, REML = FALSE), 1:2)  # the two SDs

m <- nlme::gls(level ~ year, designs("huron"), nlme::corAR1())
out$ar1 <- list(phi = c(nlme::intervals(m)$corStruct), sigma = m$sigma, log_lik = c(logLik(m)), estimate = coef(m),
                std_error = sqrt(diag(vcov(m))), innovation = residuals(m, type = "normalized")[some])

d <- families("residues"); y <- log(as.numeric(sub("[<>]", "", d$residue)))
d$y <- survival::Surv(ifelse(startsWith(d$residue, "<"), NA, y), ifelse(startsWith(d$residue, ">"), NA, y), type = "interval2")
m <- survival::survreg(y ~ day, d, dist = "gaussian", control = list(rel.tolerance = 1e-13))
out$censored <- list(estimate = coef(m), std_error = sqrt(diag(vcov(m)))[1:2], sigma = m$scale, log_lik = c(logLik(m)),
                     ratio = 2 * diff(m$loglik))
d$y[, 1:2] <- exp(d$y[, 1:2])
out$censored$lognormal <- c(logLik(survival::survreg(y ~ day, d, dist = "lognormal")))

m <- glm(cbind(dead, alive) ~ 0 + sex / log(dose), binomial("probit"), families("budworm"), epsilon = 1e-12)
out$ld50 <- t(sapply(1:2, function(i) { e <- MASS::dose.p(m, c(i, i + 2)); exp(c(e)) * c(1, attr(e, "SE")) }))

d <- families("methods")
line <- function(x, y, ...) mcr::mcreg(x, y, ..., slope.measure = "tangent")@para
out$deming <- line(d$old, d$new, error.ratio = 0.44, method.reg = "Deming", method.ci = "jackknife")[, 1:2]
out$passing_bablok <- line(d$old, d$new, method.reg = "PaBa", method.ci = "analytical")[, -2]
out$passing_bablok_tied <- line(round(d$old, 1), round(d$new, 1), method.reg = "PaBa", method.ci = "analytical")[2, -2]

at <- c(-5, 2.4, 15, 32.5, 70)
out$spline <- unclass(predict(splines::ns(families("mcycle")$times, 4), at))[, ]
out$spline_tied <- unclass(predict(suppressWarnings(splines::ns(c(rep(0, 8), 1:10 * 5), 3)), at))[, ]
k <- kruskal.test(count ~ spray, designs("sprays")); out$kruskal_wallis <- c(k$statistic, k$p.value)
writeLines(jsonlite::toJSON(out, digits = 12, auto_unbox = TRUE, pretty = TRUE), "numerics.json")
