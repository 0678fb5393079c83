koshi: 1
kind: ising
title: The critical point and exponents of the square lattice
parameters: {L: 32}
sweep: {L: [16, 24, 32, 48, 64, 96]}

lattice: {size: [L, L]}
# The critical region narrows as 1 / L, and so do these temperatures.
beta: {from: 0.44 - 0.6 / L, to: 0.44 + 0.6 / L, points: 9}
algorithm: swendsen_wang
run: {warmup: 500, steps: 30000}
