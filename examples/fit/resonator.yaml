koshi: 1
kind: fit
title: The quality factors of a notch resonator
units: {frequency: GHz}
data: resonator.s2p  # gives f, s11, s21, s12 and s22
response: s21
define:
  detuning: (f - f0) / f0
model: 1 - q / qc * exp(j * phase) / (1 + 2 * j * q * detuning)
unknowns:
  f0: f_at_min  # where the magnitude is least
  q: 1e4
  qc: 1e4
  phase: 0
derive:
  q_internal: 1 / (1 / q - cos(phase) / qc)
