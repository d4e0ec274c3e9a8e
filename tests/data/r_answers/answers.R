# R's answers for what the reference cases leave out. Run it in this folder to write answers.csv and salba.csv.
# Needs car, drc, emmeans, lmtest, MASS and sandwich.
out <- NULL
keep <- function(case, table, key, column, value) out <<- rbind(out, data.frame(case, table, key, column, value = unname(value)))
test <- function(case, check, h) {
  keep(case, "checks", check, "statistic", h$statistic); keep(case, "checks", check, "p_value", h$p.value)
}
coefs <- function(case, m) {
  s <- coef(summary(m))
  keep(case, "coefficients", rownames(s), "estimate", s[, 1]); keep(case, "coefficients", rownames(s), "std_error", s[, 2])
}
p <- read.csv("../groups/data/penguins.csv", stringsAsFactors = TRUE)
cars <- read.csv("../lines/data/cars.csv"); mpg <- read.csv("../lines/data/mpg.csv")
warp <- read.csv("../lab/data/warpbreaks.csv", stringsAsFactors = TRUE); rot <- read.csv("../lab/data/rotenone.csv")

m <- lm(dist ~ speed, cars)
test("cars", "durbin_watson", lmtest::dwtest(m)); test("cars", "reset", lmtest::resettest(m))
m <- lm(hwy ~ displ + cyl + drv, mpg)
test("mpg", "durbin_watson", lmtest::dwtest(m)); test("mpg", "reset", lmtest::resettest(m))
v <- car::vif(m); keep("mpg", "checks", paste("vif", rownames(v)), "statistic", v[, 1])
e <- summary(emmeans::emmeans(m, "drv"))
keep("mpg", "means", as.character(e$drv), "estimate", e$emmean); keep("mpg", "means", as.character(e$drv), "conf_low", e$lower.CL)
keep("mpg", "checks", "equal_slopes displ:drv", "statistic", anova(m, update(m, . ~ . + displ:drv))$F[2])
a <- car::Anova(m, white.adjust = "hc3"); keep("hc3", "anova", rownames(a)[1:3], "statistic", a$F[1:3])
coefs("poly", lm(hwy ~ poly(displ, 3) + scale(cyl), mpg))
coefs("nested", lm(hwy ~ drv / displ, mpg)); coefs("cells", lm(hwy ~ 0 + drv + drv:I(displ > 3), mpg))
coefs("crossed", lm(hwy ~ (displ + cyl + drv)^2 - cyl:drv, mpg))
coefs("robust", MASS::rlm(dist ~ speed, cars, maxit = 500, acc = 1e-13))
m <- lm(body_mass_g ~ species * flipper_length_mm + sex, p, contrasts = list(species = "contr.sum", sex = "contr.sum"))
a <- car::Anova(m, type = 3)[2:5, ]; keep("type3", "anova", rownames(a), "sum_sq", a[[1]])
a <- anova(m); keep("type1", "anova", rownames(a), "sum_sq", a[[2]])

test("oneway", "welch", oneway.test(bill_length_mm ~ species, p))
l <- car::leveneTest(bill_length_mm ~ species, p); test("oneway", "levene", list(statistic = l$F[1], p.value = l$Pr[1]))
groups <- split(warp$breaks, warp$tension); v <- sapply(groups, function(g) var(g) / length(g))
for (pair in list(c("L", "H"), c("M", "H"), c("M", "L"))) {
  h <- t.test(groups[[pair[1]]], groups[[pair[2]]]); key <- paste(pair, collapse = " - ")
  keep("games_howell", "contrasts", key, "p_value", ptukey(abs(h$statistic) * sqrt(2), 3, h$parameter, lower.tail = FALSE))
  keep("games_howell", "contrasts", key, "conf_low", -diff(h$estimate) - qtukey(0.95, 3, h$parameter) * sqrt(sum(v[pair]) / 2))
}
set.seed(1)
d <- summary(emmeans::contrast(emmeans::emmeans(lm(breaks ~ tension + wool, warp), "tension"), "trt.vs.ctrl"), infer = TRUE, adjust = "mvt")
keep("dunnett", "contrasts", d$contrast, "p_value", d$p.value); keep("dunnett", "contrasts", d$contrast, "conf_high", d$upper.CL)

m <- glm(breaks ~ wool * tension, poisson, warp); a <- car::Anova(m)
keep("poisson", "anova", rownames(a), "statistic", a[[1]]); keep("poisson", "anova", rownames(a), "p_value", a[[3]])
keep("poisson", "checks", "dispersion", "statistic", sum(resid(m, "pearson")^2) / df.residual(m))
keep("poisson", "observations", 1:3, "student_residual", rstudent(m)[1:3]); keep("poisson", "observations", 1:3, "cooks_d", cooks.distance(m)[1:3])
limits <- confint(profile(m, del = 0.05, maxsteps = 200))
keep("poisson", "coefficients", rownames(limits), "conf_low", limits[, 1]); keep("poisson", "coefficients", rownames(limits), "conf_high", limits[, 2])
coefs("quasi", glm(breaks ~ wool + tension, quasipoisson, warp, control = list(epsilon = 1e-13)))
coefs("offset", glm(dist ~ offset(log(speed)) + speed, poisson, cars, control = list(epsilon = 1e-13)))
m <- glm(cbind(affected, total - affected) ~ log(dose), binomial, rot, control = list(epsilon = 1e-13)); ld <- MASS::dose.p(m)
keep("ld50", "quantities", "LD50", "estimate", exp(c(ld))); keep("ld50", "quantities", "LD50", "std_error", exp(c(ld)) * c(attr(ld, "SE")))
lower <- function(dose) with(predict(m, data.frame(dose), se.fit = TRUE), fit + qnorm(0.975) * se.fit)
keep("ld50", "quantities", "LD50", "conf_low", uniroot(lower, c(1, 10), tol = 1e-12)$root)
coefs("logistic", glm(sex ~ body_mass_g + species, binomial, p, control = list(epsilon = 1e-13)))

pur <- subset(read.csv("../curves/data/puromycin.csv"), state == "treated"); dnase <- subset(read.csv("../lab/data/dnase.csv"), Run == 1)
m <- nls(rate ~ SSmicmen(conc, Vm, K), pur); coefs("michaelis_menten", m)
ci <- suppressMessages(confint(m)); keep("michaelis_menten", "coefficients", rownames(ci), "conf_high", ci[, 2])
coefs("growth", nls(density ~ SSlogis(log(conc), Asym, xmid, scal), dnase))
keep("gompertz", "models", "", "rss", deviance(nls(density ~ SSgompertz(log(conc), Asym, b2, b3), dnase)))
keep("exponential", "models", "", "rss", deviance(nls(rate ~ SSasymp(conc, Asym, R0, lrc), pur)))
coefs("power", nls(dist ~ a * speed^b, cars, list(a = 1, b = 1.5), control = list(tol = 1e-7)))
# drm stops short of this optimum, at ED50s of 29.27 and 62.09.
m <- nls(DryMatter ~ c[Herbicide] + (d[Herbicide] - c[Herbicide]) / (1 + ifelse(Dose > 0, (Dose / e[Herbicide])^b[Herbicide], 0)),
         transform(drc::S.alba, Herbicide = factor(Herbicide, c("Bentazone", "Glyphosate"))),
         list(b = c(5, 2.7), c = c(0.7, 0.9), d = c(3.8, 3.9), e = c(29, 62)), control = list(tol = 1e-7))
keep("joint", "quantities", c("ED50:Bentazone", "ED50:Glyphosate"), "estimate", coef(m)[7:8])
keep("joint", "quantities", c("ED50:Bentazone", "ED50:Glyphosate"), "std_error", sqrt(diag(vcov(m)))[7:8])
keep("joint", "quantities", "potency:Glyphosate", "estimate", coef(m)[7] / coef(m)[8])
write.csv(out, "answers.csv", row.names = FALSE)
write.csv(drc::S.alba, "salba.csv", row.names = FALSE)
