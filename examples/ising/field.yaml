# A sweep over two parameters; the report overlays the curves.
koshi: 1
kind: ising
title: Magnetisation against field, above and below the transition
parameters: {T: 2, h: 0}
sweep:
  T: [2, 2.5, 3]
  h: {from: -0.1, to: 0.1, points: 11}

lattice: {size: [24, 24]}
field: h
temperature: T
algorithm: swendsen_wang
