# A linear model of y on all other columns of data.csv, with its studentized residuals and diagnostic plots.
m <- lm(y ~ ., read.csv("data.csv")); r <- rstudent(m)
png("m.png"); par(mfrow = c(2, 2)); plot(m); dev.off()
