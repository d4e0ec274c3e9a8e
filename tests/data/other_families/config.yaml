formats: []
defaults: {outliers: {method: none}}
datasets:
  - path: data/stackloss.csv
    models:
      huber: {family: robust, formula: loss ~ air + water + acid}
  - path: data/ryegrass.csv
    models:
      ll5: {family: LL.5, formula: rootl ~ conc}
      w12: {family: W1.2, formula: share ~ conc}
      w13: {family: W1.3, formula: rootl ~ conc}
      w22: {family: W2.2, formula: share ~ conc}
      w23: {family: W2.3, formula: rootl ~ conc}
      w24: {family: W2.4, formula: rootl ~ conc}
  - path: data/puromycin.csv
    models:
      enzyme: {family: michaelis_menten, formula: rate ~ conc}
  - path: data/wtloss.csv
    models:
      decay: {family: exponential, formula: Weight ~ Days}
  - path: data/orange.csv
    models:
      logistic: {family: logistic, formula: circumference ~ age}
      gompertz: {family: gompertz, formula: circumference ~ age}
  - path: data/trees.csv
    models:
      power: {family: power, formula: Volume ~ Girth}
      own: {family: nonlinear, formula: Volume ~ a * Girth^b * Height^h, start: {a: 0.002, b: 2, h: 1}}
