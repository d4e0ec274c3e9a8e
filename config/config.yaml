# yaml-language-server: $schema=../workflow/schemas/config.schema.json
# The examples that `make demo` runs. README.md in this folder credits their data.
output: results
formats: [html, pdf]

datasets:
  - path: config/data/mpg.csv
    labels: {displ: Engine displacement (L), hwy: Highway economy (mpg)}
    models:
      line: {formula: hwy ~ displ}
      square_only: {formula: hwy ~ I(displ^2)}
      quadratic: {formula: hwy ~ I(displ^2) + displ}
      logarithmic: {formula: hwy ~ log(displ)}
      log2: {formula: "hwy ~ log(displ, 2)"} # inside { }, a comma needs quotes

  - path: config/data/series.csv
    models:
      line: {formula: n ~ m}

  - path: config/data/standards.csv
    outliers: {method: chauvenet, action: exclude}
    models:
      line: {formula: Y ~ X}
      shifted_log: {formula: Y ~ log(X + 1)}

  - path: config/data/pairs.csv
    models:
      line: {formula: y ~ x}
      through_origin: {formula: y ~ 0 + x}

  - path: config/data/cars.csv
    labels: {speed: Speed (mph), dist: Stopping distance (ft)}
    explain: true
    models:
      line: {formula: dist ~ speed, predict: [{speed: 1}, {speed: 4}, {speed: 21}]}

  - path: config/data/penguins.csv
    name: gentoo
    filter: species == "Gentoo"
    labels: &penguins
      bill_length_mm: Bill length (mm)
      bill_depth_mm: Bill depth (mm)
      flipper_length_mm: Flipper length (mm)
      body_mass_g: Body mass (g)
    models:
      line:
        formula: bill_length_mm ~ body_mass_g
        predict: [{body_mass_g: 5000}, {body_mass_g: 7000}]

  - path: config/data/penguins.csv
    labels: *penguins
    correlations:
      columns: [bill_length_mm, bill_depth_mm, flipper_length_mm, body_mass_g]
      methods: [pearson, spearman]
    models:
      two_way: {formula: body_mass_g ~ species * sex}
      ancova: {formula: body_mass_g ~ flipper_length_mm + species}

  - path: config/data/ryegrass.csv
    labels: {conc: Ferulic acid (mM), rootl: Root length (cm)}
    models:
      curve: {family: LL.4, formula: rootl ~ conc}

  - path: config/data/elisa.csv
    by: [plate]
    labels: {conc: Concentration (pg/mL), od: Absorbance (OD)}
    require: [r_squared >= 0.98]
    models:
      curve: {family: LL.4, formula: od ~ conc, weights: 1 / fitted^2, unknowns: true}

  - path: config/data/screen.csv
    by: [compound]
    labels: {dose: Dose (µM), viability: Viability (%)}
    outliers: {method: rout, action: exclude}
    models:
      curve: {family: LL.4, formula: viability ~ dose}
