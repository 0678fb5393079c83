koshi: 1
kind: fit
title: A decay above a background
data:
  file: decay.csv
  columns: {t: time (s), y: counts}
sigma: sqrt(y)  # counting statistics
model: a * exp(-t / tau) + background
unknowns:
  a: 500
  tau: {start: 1, min: 0}
  background: 0
