# One random-slope model of data.csv (subject, day, y), and its summary.
suppressMessages(library(lmerTest)); d <- read.csv("data.csv")
print(summary(lmer(y ~ day + (day | subject), d)))
