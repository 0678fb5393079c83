koshi: 1
kind: fit
title: Water as an FDTD material
units: {frequency: GHz}
data:
  file: water.csv
  columns: {frequency: 1, real: 2, imaginary: 3}
material: {name: water}  # koshi chooses the poles; `debye: 1` would say which
