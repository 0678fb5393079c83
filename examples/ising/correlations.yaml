koshi: 1
kind: ising
title: Correlations and distributions round the transition
lattice: {size: 48}
temperature: [2.2, 2.27, 2.35, 2.6]
algorithm: swendsen_wang
outputs:
  - {type: correlation, every: 5}
  - {type: histogram}
  - {type: series}   # e and m after every step, as arrays
