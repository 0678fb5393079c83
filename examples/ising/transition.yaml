# The report draws the exact solution over these points.
koshi: 1
kind: ising
title: The phase transition of a 32 x 32 lattice
lattice: {size: [32, 32]}
temperature: {from: 1.8, to: 2.8, points: 21}
run: {steps: 100000}
