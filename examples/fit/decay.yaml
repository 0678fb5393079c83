koshi: 1
kind: fit
title: A decay above a background
data:
  file: decay.csv
  columns: {t: time (s), y: counts}
likelihood: poisson  # the data are counts
model: a * exp(-t / tau) + background
unknowns:
  a: 500
  tau: {start: 1, min: 0}
  background: {start: 1, min: 0}
derive:
  half_life: tau * log(2)
