koshi: 1
kind: fit
title: One lifetime from three runs
data:
  file: lifetime.csv
  group: run
  where: t >= 0.5  # past the exciting pulse
response: counts
likelihood: poisson
model: a * exp(-t / tau) + background
unknowns:
  tau: {start: 1, min: 0, shared: true}
  a: counts_max
  background: {start: 1, min: 0}
profile: true
