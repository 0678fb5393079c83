# Finite-size scaling in three dimensions. The accepted beta_c is 0.2216546.
koshi: 1
kind: ising
title: The critical point of the simple cubic lattice
parameters: {L: 8}
sweep: {L: [4, 6, 8, 12, 16, 20]}

lattice: {size: [L, L, L]}
beta: {from: 0.222 - 0.35 / L^1.6, to: 0.222 + 0.35 / L^1.6, points: 9}
algorithm: wolff
run: {warmup: 500, steps: 10000}
